import os

import pytest

from msrewrite.rewrite.analysis import project as project_module
from msrewrite.rewrite.analysis.project import Project
from msrewrite.rewrite.source.errors import SourceError
from support.command import notebook, write_files

# Each layout lists its projects, and each project its files.
LAYOUTS = {
    "scripts above a folder that is no package": [{"train.py": "import src.net", "src/net.py": "", "tools/a.py": ""}],
    "src layout": [{"pyproject.toml": "", "src/pkg/__init__.py": "", "src/pkg/a.py": "", "scripts/b.py": "import pkg"}],
    "src layout with no manifest": [{"src/pkg/a.py": "", "tests/unit/b.py": "from pkg import a"}],
    "siblings": [{"models/net.py": "", "training/train.py": "from models.net import Net"}],
    "siblings by sys.path": [{"lib/net.py": "", "bin/train.py": "import sys\nsys.path.append('../lib')\nimport net"}],
    "subpackages": [{"p/__init__.py": "", "p/a/x.py": "", "p/b/y.py": "from ..a import x"}],
    "a notebook": [{"train.ipynb": notebook("from nets import net"), "nets/net.py": ""}],
    "a collection": [
        {"cv/a/train.py": "import src", "cv/a/src/net.py": ""},
        {"cv/b/train.py": "import src", "cv/b/src/net.py": "", "cv/b/infer/sdk/main.py": ""},
        {"cv/c/train.py": "import net", "cv/c/net.py": ""},
    ],
    "a stray script": [
        {"scratch.py": "print(1)"},
        {"one/train.py": "import src", "one/src/a.py": ""},
        {"two/b.py": ""},
    ],
    "a project within a project": [
        {
            "setup.py": "",
            "lib/__init__.py": "",
            "examples/uses/requirements.txt": "",
            "examples/uses/a.py": "import lib",
        },
        {"examples/apart/requirements.txt": "", "examples/apart/a.py": ""},
    ],
    "an environment": [{"setup.py": "", "a.py": ""}, {"env/pyvenv.cfg": "", "env/b.py": ""}],
}


@pytest.mark.parametrize("projects", LAYOUTS.values(), ids=LAYOUTS)
def test_every_file_of_a_project_finds_the_same_files(tmp_path, projects):
    for files in projects:
        write_files(tmp_path / "top", files)
    for files in projects:
        modules = sorted(str(tmp_path / "top" / name) for name in files if name.endswith((".py", ".ipynb")))
        assert [Project.of(path).paths for path in modules] == [modules] * len(modules)


def found(folder, files, importer, name):
    project = Project.of(write_files(folder, {"setup.py": "", **files}) / importer)
    return [os.path.relpath(path, folder) for path in project.find(project.module(str(folder / importer)), name)]


def test_a_package_does_not_see_its_own_modules_by_a_top_level_name(tmp_path):
    files = {"config.py": "", "src/__init__.py": "", "src/config.py": "", "src/net.py": ""}
    assert found(tmp_path, files, "src/net.py", "config") == ["config"]


def test_a_script_sees_its_own_folder_first(tmp_path):
    files = {"config.py": "", "tools/config.py": "", "tools/run.py": "if __name__ == '__main__': pass"}
    assert found(tmp_path, files, "tools/run.py", "config") == ["tools/config"]


def test_two_modules_of_one_name_are_both_possible(tmp_path):
    files = {"config.py": "", "tools/config.py": "", "tools/helper.py": ""}
    assert found(tmp_path, files, "tools/helper.py", "config") == ["tools/config", "config"]


def test_a_project_past_the_limit_is_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(project_module, "MAX_FILES", 2)
    with pytest.raises(SourceError, match="more than 2 files"):
        Project.of(write_files(tmp_path, dict.fromkeys(["a.py", "b.py", "c.py"], "")) / "a.py")
