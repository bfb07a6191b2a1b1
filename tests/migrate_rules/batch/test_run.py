import pytest

from msrewrite.migrate_rules import migrate_paths
from msrewrite.migrate_rules.api.findings import Status
from msrewrite.migrate_rules.batch import documents
from msrewrite.migrate_rules.batch.run import plan, save
from msrewrite.migrate_rules.batch.settings import Settings
from support.command import NEW, OLD, write_files


def errors(report):
    return [(found.path, found.rule) for found in report.findings if found.status is Status.ERROR]


def test_paths_are_migrated_in_place(project):
    write_files(project, {"src/a.py": OLD, "src/old/b.py": OLD, "c.py": NEW})
    report = migrate_paths([project / "src", "c.py"], exclude=["old"])
    assert [file.changed for file in report.files] == [True, False]
    assert ((project / "src/a.py").read_text(), (project / "src/old/b.py").read_text()) == (NEW, OLD)


def test_preview_gives_the_new_bytes_and_writes_nothing(project):
    write_files(project, {"a.py": OLD})
    report = migrate_paths("a.py", write=False)
    assert [(file.old.decode(), file.new.decode()) for file in report.changed] == [(OLD, NEW)]
    assert (project / "a.py").read_text() == OLD


def test_missing_path_raises_before_anything_is_written(project):
    write_files(project, {"a.py": OLD})
    with pytest.raises(FileNotFoundError):
        migrate_paths(["a.py", "missing"])
    assert (project / "a.py").read_text() == OLD


def test_file_edited_during_the_run_keeps_that_edit(project):
    write_files(project, {"a.py": OLD, "b.py": OLD})
    planned = plan(["."], lambda _: Settings(), preview=False)
    write_files(project, {"a.py": OLD + "# mine\n"})
    assert errors(save(planned)) == [("a.py", "unwritable")]
    assert ((project / "a.py").read_text(), (project / "b.py").read_text()) == (OLD + "# mine\n", NEW)


def test_crash_on_one_file_does_not_stop_the_others(project, monkeypatch):
    write_files(project, {"a.py": OLD, "b.py": OLD})
    migrate_source = documents.migrate_source

    def faulty(text, options, *, path, project):
        return 1 / 0 if path == "a.py" else migrate_source(text, options, path=path, project=project)

    monkeypatch.setattr(documents, "migrate_source", faulty)
    assert errors(migrate_paths(".")) == [("a.py", "internal-error")]
    assert ((project / "a.py").read_text(), (project / "b.py").read_text()) == (OLD, NEW)
