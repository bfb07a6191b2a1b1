"""The declared dependency, in each form that projects write it."""

import pytest

from msrewrite.migrate_rules.engine.release_inference.dependency import Dependencies


def declared(folder, files, at="."):
    (folder / ".git").mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Dependencies(str(folder)).of(str((folder / at).resolve()))


@pytest.mark.parametrize(
    ("line", "releases"),
    [
        ("mindspore==2.2.14", "2.2"),
        ("MindSpore >= 2.5  # at least", "2.5..2.10"),
        ("mindspore>=2.1,<2.4", "2.1..2.3"),
        ("mindspore~=2.3.0", "2.3"),
        ("mindspore==2.0.0rc1", "2.0"),
        ("mindspore>2.2.10", "2.2..2.10"),
        ("mindspore-dev==2.5.0.dev20250119", "2.5"),
        ("mindspore_gpu==1.5.*", "1.5"),
        ("mindspore-ascend (==1.8.1); platform_machine == 'aarch64'", "1.8"),
        ("mindspore>=1.8", "1.10"),
        ("mindspore>=1.3,<=1.7", "1.7"),
        ("mindspore<2", "1.10"),
        ("mindspore==2.7.1 \\\n    --hash=sha256:00", "2.7"),
        ("https://example.org/2.2.0/mindspore-2.2.0-cp39-cp39-linux_x86_64.whl", "2.2"),
        ("mindspore @ file:///wheels/mindspore_gpu-1.10.0-cp39-cp39-linux_x86_64.whl", "1.10"),
        ("mindspore==1.10.0; python_version<'3.10'\nmindspore==2.4.0; python_version>='3.10'", "1.10..2.4"),
    ],
)
def test_a_line_of_a_requirements_file(tmp_path, line, releases):
    assert str(declared(tmp_path, {"requirements.txt": f"numpy\n{line}\n"}).releases) == releases


@pytest.mark.parametrize(
    "line",
    ["mindspore", "mindspore<=2.3", "# mindspore==1.5", "mindspore-lite==2.1", "mindspore_hub==1.9", "mindcv==0.3"],
)
def test_a_line_that_does_not_tell_1x_from_2x(tmp_path, line):
    assert declared(tmp_path, {"requirements.txt": line}) is None


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "numpy\r\nmindspore==2.2.0\r\n".encode("utf-16")},
        {"requirements.txt": "mindspore==2.2.0\r".encode("utf-8-sig")},
        {"requirements.txt": "# 依赖\nmindspore==2.2.0\n".encode("gbk")},
        {"requirements-gpu.txt": "mindspore==2.2.0"},
        {"requirements/runtime.txt": "mindspore==2.2.0"},
        {"requirements.txt": "-r deps/core.pip", "deps/core.pip": "-r ../requirements.txt\nmindspore==2.2.0"},
        {"pyproject.toml": '[project]\ndependencies = ["mindspore==2.2.0"]\nkeywords = ["mindspore>=1"]'},
        {"pyproject.toml": '[project.optional-dependencies]\nms = ["mindspore==2.2.0"]'},
        {"pyproject.toml": '[dependency-groups]\nms = ["mindspore==2.2.0", {include-group = "a"}]'},
        {"pyproject.toml": '[tool.poetry.dependencies]\nmindspore = "~2.2.1"'},
        {"pyproject.toml": '[tool.poetry.group.ms.dependencies]\nmindspore = {version = "2.2.1"}'},
        {"setup.py": '"""mindspore==1.5"""\nNEEDS = ["mindspore == 2.2.0"]\nsetup("mindspore models", NEEDS)'},
        {"setup.cfg": "[options]\ninstall_requires =\n    numpy\n    mindspore==2.2.0"},
        {"environment.yml": "dependencies:\n  - python=3.9\n  - mindspore::mindspore-cpu=2.2=py39_0"},
        {"environment.yaml": "dependencies:\n  - pip:\n    - mindspore==2.2.0"},
        {"setup.py": 'setup(install_requires=["mindspore>=1.8"])', "requirements.txt": "mindspore==2.2.0"},
    ],
)
def test_each_kind_of_file(tmp_path, files):
    assert str(declared(tmp_path, files).releases) == "2.2"


def test_poetrys_caret_stays_within_the_major_release(tmp_path):
    files = {"pyproject.toml": '[tool.poetry.dependencies]\nmindspore = "^2.4"'}
    assert str(declared(tmp_path, files).releases) == "2.4..2.10"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("requirements.txt", "mindspore=2.2", "`mindspore=2.2` is no valid requirement"),
        ("requirements.txt", "mindspore==3.1", "admits no release from 1.0 to 2.10"),
        ("pyproject.toml", 'dependencies = ["mindspore', "string"),
        ("setup.py", 'setup(install_requires=[f"mindspore=={VERSION}"])', "is no valid requirement"),
        ("environment.yml", "dependencies: [mindspore", "flow sequence"),
    ],
)
def test_a_dependency_that_cannot_be_read_names_the_file_and_the_cause(tmp_path, name, text, cause):
    dependency = declared(tmp_path, {name: text})
    assert dependency.releases is None
    assert f"the dependency in {name} cannot be read" in dependency.statement and cause in dependency.statement


def test_a_broken_file_that_does_not_name_mindspore_is_passed_over(tmp_path):
    assert declared(tmp_path, {"setup.py": "print 'hello'", "pyproject.toml": "["}) is None


@pytest.mark.parametrize(("at", "releases"), [("a/src", "1.5"), ("b", "2.2"), ("vendored", None)])
def test_the_nearest_declaration_within_the_repository_counts(tmp_path, at, releases):
    files = {"requirements.txt": "mindspore==2.2", "a/requirements.txt": "mindspore==1.5", "a/src/m.py": ""}
    dependency = declared(tmp_path, {**files, "b/requirements.txt": "numpy", "vendored/.git": ""}, at)
    assert (dependency and str(dependency.releases)) == releases
