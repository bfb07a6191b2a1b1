"""The READMEs, the walkthrough and the architecture page: their examples run, and their links lead somewhere."""

import re
import sys
import venv

import pytest

from support import REPOSITORY, real_python
from support.command import git, write_files
from support.pages import Block, Reader, as_installed, blocks_of, copy_repository, is_shown
from support.programs import sides_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted(REPOSITORY.glob("docs/**/*.md"))]
README, CHINESE_README = "README.md", "README.zh-CN.md"
ARCHITECTURE = "docs/architecture.md"
HOOK = "6. Add the pre-commit hook"


@pytest.fixture
def clone(tmp_path):
    return copy_repository(tmp_path / "msrewrite")


@pytest.fixture
def developer(clone, tmp_path):
    """A reader whose edits of the clone change the msrewrite that runs."""
    return Reader(clone, PYTHONPATH=as_installed(clone, tmp_path / "site"))


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def blocks_in(page, language):
    return [block for block in blocks_of(page) if block.language == language]


def section(page, heading):
    return [block for block in blocks_of(page) if block.heading == heading]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.M | re.S)


def assert_previews_as_shown(reader, command):
    status, output = reader.run(command)
    assert status == 0, output
    assert is_shown(f"...{blocks_in(README, 'diff')[0].text}".replace(" ...", "..."), output), output


def test_the_first_command_gives_the_result_that_the_readme_shows(clone):
    assert_previews_as_shown(Reader(clone), blocks_in(README, "sh")[0].text.partition("&& ")[2])


def test_the_readme_checks_a_training_run(clone):
    Reader(clone).follow(blocks_in(README, "console"))


@pytest.mark.parametrize("command", re.findall(r"\| `(msrewrite .*)` \|", text_of(README)))
def test_a_command_in_the_table_of_the_readme(clone, command):
    status, output = Reader(clone).run(command)
    assert (status, bool(output)) == (0, True), output


def test_the_readme_edits_a_network(monkeypatch, capsys):
    monkeypatch.chdir(REPOSITORY)
    (example,) = blocks_in(README, "python")
    exec(example.text, {})
    assert "+        self.act = nn.GELU()" in capsys.readouterr().out


@pytest.mark.install
def test_the_readme_works_in_a_new_environment(clone, tmp_path):
    """The tests are only collected: this is one of them."""
    venv.create(tmp_path / "env", with_pip=True)
    reader = Reader(clone, tmp_path / "env" / "bin", PYTEST_ADDOPTS="--collect-only --quiet")
    first, tests = blocks_in(README, "sh")
    assert_previews_as_shown(reader, first.text)
    reader.follow([*blocks_in(README, "console"), tests])


def test_both_readmes_show_the_same_commands_figures_and_links():
    assert [block[1:] for block in blocks_of(CHINESE_README)] == [block[1:] for block in blocks_of(README)]
    for pattern in (r"`[^`\n]+`", r"\d+(?:[.,]\d+)*", r"\]\((?!README)[^)]*\)", r"(?m)^(?:#+|-|\|) "):
        english, chinese = (sorted(re.findall(pattern, prose_of(page))) for page in (README, CHINESE_README))
        assert english
        assert chinese == english


def test_the_figures_of_the_readme_are_those_of_the_measurements():
    measured = "".join(page.read_text(encoding="utf-8") for page in REPOSITORY.glob("docs/measurements/*.md"))
    figures = re.findall(r"[\d,]+ → [\d,]+", text_of(README))
    assert figures
    assert [figure for figure in figures if not re.search(rf"(?<![\d,]){figure}(?!\d)", measured)] == []


def test_the_walkthrough_up_to_the_commit(clone):
    Reader(clone).follow([block for block in blocks_of("docs/walkthrough.md") if block.heading != HOOK])


@pytest.mark.install
def test_the_whole_walkthrough(clone, tmp_path):
    for command in (["init"], ["add", "."], ["commit", "-m", "all"]):
        git(*command, cwd=clone)
    Reader(clone, PRE_COMMIT_HOME=tmp_path / "pre-commit").follow(blocks_of("docs/walkthrough.md"))


def test_the_recipe_adds_a_rule_to_a_copy_that_lacks_it(clone, developer):
    (clone / "migrate_rules/rules/ops/tuple_len.py").unlink()
    for name, entry in [("released.txt", r"rule tuple-len\n"), ("look_alikes/ops.txt", r"### tuple-len\n([^#].*\n)*")]:
        file = clone / "fixtures" / name
        text, count = re.subn(entry, "", file.read_text(encoding="utf-8"))
        assert count == 1
        file.write_text(text, encoding="utf-8")
    assert developer.run("msrewrite rules tuple-len")[0] == 2
    developer.follow(section(ARCHITECTURE, "A rule with code"))


def test_the_rule_in_a_package_ports_its_example(tmp_path):
    module, manifest = section(ARCHITECTURE, "A rule in your own package")
    ((group, points),) = tomllib.loads(manifest.text)["project"]["entry-points"].items()
    names = {}
    exec(module.text, names)
    before, after = sides_of(names["KEEP_RATE"].example)
    files = {
        f"site/{module.path}": module.text,
        "site/team-1.dist-info/METADATA": "Name: team\nVersion: 1\n",
        "site/team-1.dist-info/entry_points.txt": f"[{group}]\nteam = {points['team']}\n",
        "app/net.py": before,
    }
    write_files(tmp_path, files)
    assert Reader(tmp_path, PYTHONPATH=tmp_path / "site").run("msrewrite migrate app")[0] == 0
    assert (tmp_path / "app/net.py").read_text() == after


@pytest.mark.mindspore
def test_the_recipe_adds_an_operator(developer):
    real_python("1.10")
    call = "msrewrite run --as 2.0 -c 'import mindspore as ms; print(ms.ops.ldexp(ms.Tensor([3.0]), ms.Tensor([2.0])))'"
    assert "not implemented" in developer.run(call)[1], "the page needs an operator that the runtime lacks"
    developer.follow(section(ARCHITECTURE, "How to add an operator"))
    assert developer.run(call) == (0, "[12.]\n")


@pytest.mark.mindspore
def test_the_recipe_for_a_release_records_the_newest_one_as_it_is(clone, developer):
    real_python("2.10")
    recorded = clone / "releases" / "recorded.tsv"
    recorded.write_text(recorded.read_text().replace("2.10.0\twheel", "2.10.0\tnowhere"))
    developer.follow(section(ARCHITECTURE, "How to add a release"))
    for name in ("recorded.tsv", "surfaces.tsv"):
        assert (clone / "releases" / name).read_bytes() == (REPOSITORY / "releases" / name).read_bytes()


@pytest.mark.parametrize("session", ["$ echo one\ntwo\n", "$ false\n", "$ true\n$ echo $?\n1\n", "$ echo a b\nb...\n"])
def test_a_page_that_shows_another_result_fails(tmp_path, session):
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow([Block("", "console", "", session)])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
