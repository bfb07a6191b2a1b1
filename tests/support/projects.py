"""Migrates a few files as one project."""

import textwrap

from msrewrite.migrate_rules import Options, Status, migrate_paths
from msrewrite.releases import V1_10, V2_10
from support.command import write_files

FROM_1_10 = Options(V2_10, V1_10)


def write_project(folder, files):
    return write_files(folder, {name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()})


def port_project(folder, files, only="."):
    """The new text of each changed file, and what is left to do as "file status rule". Nothing is written."""
    report = migrate_paths(write_project(folder, files) / only, FROM_1_10, write=False)

    def name(path):
        return (folder / path).relative_to(folder).as_posix()

    left = [f"{name(it.path)} {it.status.value} {it.rule}" for it in report.findings if it.status is not Status.FIXED]
    return {name(file.path): file.new.decode() for file in report.changed}, left
