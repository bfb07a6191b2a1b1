import os
from pathlib import Path

import pytest

from msrewrite.migrate_rules.batch.discovery import discover
from msrewrite.migrate_rules.batch.patterns import Exclusions
from msrewrite.migrate_rules.batch.settings import Settings
from support.command import git, write_files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


def names(*paths, **settings):
    return [Path(path).as_posix() for path, _ in discover(paths, lambda _: Settings(**settings)).files]


def touch(folder, *paths):
    write_files(folder, dict.fromkeys(paths, ""))


def test_python_files_and_notebooks_are_found_in_order_and_once(project):
    touch(project, "z.py", "a.ipynb", "src/b.py", "weights.py/c.py", "README.md", "run.sh", "src/._b.py")
    assert names("./", "src", "z.py") == ["a.ipynb", "z.py", "src/b.py", "weights.py/c.py"]
    assert "README.md" in names(".", markdown=True)


def test_environments_are_known_by_their_content(project):
    touch(project, "ms110/pyvenv.cfg", "ms110/bin/a.py", "conda/conda-meta/history", "conda/b.py")
    touch(project, "lib/site-packages/c.py", ".ipynb_checkpoints/d.ipynb", "env/walker.py", "build/model.py")
    assert names(".") == ["build/model.py", "env/walker.py"]
    assert names("ms110", "conda/b.py") == ["ms110/bin/a.py", "conda/b.py"]


@pytest.mark.parametrize("start", [".", "src"])
def test_ignored_files_are_those_that_git_ignores(project, start):
    git("init")
    write_files(
        project,
        {
            ".gitignore": "\ufeff# 输出\r\noutput/\r\n/top.py\r\n*_gen.py\r\n!keep_gen.py\r\n输出/\r\nsrc/**/tmp*\r\n",
            "src/.gitignore": "!net_gen.py\n/local.py\n\\\n[z-a]\n!output/kept.py\n",
            ".git/info/exclude": "mine.py\n",
        },
    )
    files = ["top.py", "a_gen.py", "keep_gen.py", "net_gen.py", "local.py", "mine.py", "output/kept.py", "输出/a.py"]
    touch(project, *(f"{folder}{name}" for folder in ("", "src/", "src/deep/") for name in [*files, "tmp1.py"]))
    listed = git("ls-files", "-z", "--others", "--exclude-standard", start).stdout.decode().split("\0")
    assert sorted(names(start)) == sorted(name for name in listed if name.endswith(".py"))


def test_tracked_files_are_taken_whatever_gitignore_says(project):
    git("init")
    touch(project, "data/stats.py", "train.py")
    git("add", ".")
    write_files(project, {".gitignore": "data/\ntrain.py\n", "data/download.py": ""})
    assert names(".") == ["train.py", "data/stats.py"]


@pytest.mark.parametrize("in_work_tree", [True, False])
@pytest.mark.parametrize(
    ("patterns", "taken"),
    [
        ("*\n!*/\n!*.py\n", ["a.py", "src/a.py", "src/old/a.py"]),
        ("/*\n!/src/\n/src/*\n!/src/old\n", ["src/old/a.py"]),
        ("old\n*.ipynb\n!src\n[z-a]\n", ["a.py", "src/a.py"]),
    ],
)
def test_allow_lists(project, in_work_tree, patterns, taken):
    if in_work_tree:
        git("init")
    touch(project, "a.py", "src/a.py", "src/b.ipynb", "src/old/a.py")
    write_files(project, {".gitignore": patterns})
    assert names(".") == taken


def test_outside_a_work_tree_what_gitignore_lists_is_named(project):
    write_files(project, {".gitignore": "data/\n", "data/stats.py": ""})
    assert discover(["."], lambda _: Settings()).ignored == ["data"]


def test_a_repository_inside_another_has_its_own_listing(project, monkeypatch):
    write_files(project, {".gitignore": "b.py\n", "inner/.gitignore": "a.py\n", "inner/a.py": "", "inner/b.py": ""})
    git("init")
    git("init", "inner")
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))  # as in a hook
    assert names(".") == ["inner/b.py"]


def test_what_is_named_is_taken_although_git_ignores_it(project):
    git("init")
    write_files(project, {".gitignore": "vendor/\n", "vendor/a.py": "", "vendor/sub/b.py": ""})
    assert names(".") == []
    assert names("vendor") == ["vendor/a.py", "vendor/sub/b.py"]
    assert names("vendor/sub/b.py") == ["vendor/sub/b.py"]


def test_gitignore_above_the_repository_does_not_count(project):
    write_files(project, {".gitignore": "a.py\n", "repo/src/a.py": ""})
    git("init", "repo")
    assert names("repo/src") == ["repo/src/a.py"]


@pytest.mark.parametrize("pattern", ["old", "old/", "src/old", "./src/old", "src/old/*.py", "**/old/**", "{}/src/old"])
def test_exclusions_hold_for_found_and_named_paths(project, pattern):
    touch(project, "src/old/a.py", "src/older.py")
    exclusions = Exclusions(".", [pattern.format(project)])
    assert names(".", "src/old", "src/old/a.py", exclusions=exclusions) == ["src/older.py"]


def test_exclusions_outside_their_base_count_from_the_argument(project):
    touch(project, "here/x.py", "old/tree/a.py", "old/tree/old/b.py")
    assert names("old/tree", exclusions=Exclusions("here", ["old"])) == ["old/tree/a.py"]


@posix_only
def test_links_are_not_followed_out_of_the_tree_or_round_in_circles(project):
    touch(project, "tree/net.py", "tree/train", "outside/far.py")
    links = {"a_link.py": "net.py", "script.py": "train", "loop": ".", "dangling.py": "gone.py", "self.py": "self.py"}
    for name, target in {**links, "far.py": "../outside/far.py", "shared": "../outside"}.items():
        (project / "tree" / name).symlink_to(target)
    assert names("tree") == ["tree/net.py", "tree/script.py"]
    assert discover(["tree"], lambda _: Settings()).outside_links == ["tree/far.py", "tree/shared"]
    assert names("tree/shared") == ["tree/shared/far.py"]


def test_folder_that_cannot_be_listed_is_reported(project, monkeypatch):
    touch(project, "locked/a.py", "open/b.py")
    scandir = os.scandir

    def guarded(path):
        if path == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    found = discover(["."], lambda _: Settings())
    assert (len(found.files), found.unreadable) == (1, [("locked", "cannot be read: Permission denied")])
