"""Probes from probes.txt, for what needs arguments of its own.

A line `[TEMPLATE]` opens a section, and several in a row share one. Each other line is put in place of `$` in each
template. `A | B` inside `<...>` makes one probe per choice, `;` parts statements, and a template that starts with
`graph:` is compiled. A probe is filed under `NAME::` if its line starts so, else under the first dotted name in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from .probe import Probe


def listed_probes(text: str | None = None) -> Iterator[Probe]:
    templates: list[str] = []
    in_heading = False
    for line in (text or Path(__file__).with_name("probes.txt").read_text()).splitlines():
        if line.startswith("["):
            templates = [*templates, line[1:-1]] if in_heading else [line[1:-1]]
        elif line and not line.startswith("#"):
            for choice in _choices(line):
                yield from (_probe(template, choice) for template in templates)
        in_heading = line.startswith("[")


def _choices(line: str) -> Iterator[str]:
    group = re.search(r"<([^<>]*\|[^<>]*)>", line)
    if group is None:
        yield line
        return
    for choice in group[1].split("|"):
        yield from _choices(line[: group.start()] + choice.strip() + line[group.end() :])


def _probe(template: str, line: str) -> Probe:
    api, _, code = line.rpartition(":: ")
    api = api or re.findall(r"[A-Za-z]\w*(?:\.\w+)+", code)[0]
    mode = "graph" if template.startswith("graph: ") else "pynative"
    return Probe(api, template.removeprefix("graph: ").replace("$", code).replace("; ", "\n"), mode)
