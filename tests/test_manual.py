"""The README and the architecture page: their examples run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

from msrewrite.migrate_rules import Options, migrate_source
from msrewrite.migrate_rules.engine.registry import all_rules
from msrewrite.migrate_rules.engine.rulebook import rulebook
from msrewrite.releases import V2_10
from support import FIXTURES, REPOSITORY, fences
from support.command import msrewrite
from support.programs import sides_of

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def test_the_first_command_verifies_the_preview_that_the_readme_shows(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "project", tmp_path / "fixtures" / "project")
    monkeypatch.chdir(tmp_path)
    command = fences("README.md", "sh")[0].partition("&& msrewrite ")[2]
    run = msrewrite(*shlex.split(command, comments=True))
    assert run.status == 0
    assert "equivalent" in run.err
    shown = [line for line in fences("README.md", "diff")[0].splitlines() if line.startswith(("+", "-"))]
    assert shown
    assert [line for line in shown if line not in run.out.splitlines()] == []


def test_the_readme_edits_a_network(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    exec(fences("README.md", "python")[0], {})
    assert "+        self.act = nn.GELU()" in capsys.readouterr().out


def test_the_rule_of_the_architecture_page_ports_its_example(monkeypatch):
    names = {}
    exec(fences("docs/architecture.md", "python")[0], names)
    rule = names["KEEP_RATE"]
    monkeypatch.setitem(all_rules(), rule.name, rule)
    options = Options(V2_10, select=frozenset({rule.name}))
    before, after = sides_of(rule.example)
    assert migrate_source(before, options).text == after
    rulebook.cache_clear()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
