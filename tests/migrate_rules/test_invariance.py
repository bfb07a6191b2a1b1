"""The port of a program depends on what the program does, and on nothing else."""

import ast
import os
import re
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from msrewrite.migrate_rules import Status, migrate_paths
from support.projects import FROM_1_10, write_project

IMPORTS = "import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, nn, ops\n"
IMPORTS += "KEPT = np, ms, Tensor, nn, ops\n"
SOURCES = ["Tensor(np.ones((2, 2), np.int32))", "Tensor([[0.5]])", "np.ones((2, 2))", "nn.ReLU()(a)", "unknown()"]
BODIES = [
    "return value",
    "return value.max(1)",
    "return value / 2",
    "return value.repeat(2)",
    "return ops.split(value, 1, 2)[0]",
    "return nn.Dense(2, 2)(value)",
    "return nn.Dropout(0.9)(value)",
    "return np.exp(value)",
    "return value.reshape(-1)",
    "row = value[0]\n    value[0] = 0\n    return row",
    "for _ in range(2):\n        value = value.argmax(0)\n    return value",
]
PROGRAMS = st.tuples(st.sampled_from(SOURCES), st.lists(st.sampled_from(BODIES), min_size=1, max_size=4))
PLACES = st.lists(st.sampled_from(["train", "src.first", "src.deep.second"]), min_size=4, max_size=4)
COMMENTS = st.sampled_from(["licence " * 60, "import torch", "ms.set_context(mode=1)", "x.max(1) / 2", "注释 '"])
few = settings(max_examples=25)


def files_of(program, places=("train",) * 4):
    """A chain of functions, each in the module given for it, and a script that calls them in turn."""
    source, bodies = program
    modules = {"src.deep.second": IMPORTS, "src.first": IMPORTS, "train": IMPORTS}
    calls = f"ms.set_context(mode=ms.PYNATIVE_MODE)\nv0 = {source}\n"
    for number, (body, place) in enumerate(zip(bodies, places)):
        modules[place] += f"def step{number}(value):\n    {body}\n"
        modules["train"] += f"from {place} import step{number}\n" * (place != "train")
        calls += f"v{number + 1} = step{number}(v{number})\n"
    modules["train"] += f"{calls}print(v0, v{len(bodies)})\n"
    return {name.replace(".", "/") + ".py": text for name, text in modules.items()}


def port(files, runs=((".", "."),)):
    """The code of the functions and of the script, and the rules that left a finding. A run is a folder and a path."""
    start, left = os.getcwd(), []
    with tempfile.TemporaryDirectory() as scratch:
        root = write_project(Path(scratch, "outer", "project"), files)
        for folder, path in runs:
            os.chdir(root / folder)
            try:
                report = migrate_paths(os.path.relpath(root / path), FROM_1_10)
            finally:
                os.chdir(start)
            left += [finding.rule for finding in report.findings if finding.status is not Status.FIXED]
        statements = [node for name in files for node in ast.parse((root / name).read_bytes()).body]
    code = {ast.unparse(node) for node in statements if not isinstance(node, (ast.Import, ast.ImportFrom))}
    return sorted(code), sorted(left)


@few
@given(PROGRAMS, PLACES, COMMENTS, COMMENTS)
def test_headers_and_comments_change_nothing(program, places, header, comment):
    files = files_of(program, places)
    commented = {name: f"# {header}\n" * 5 + text.replace("\n", f"  # {comment}\n") for name, text in files.items()}
    assert port(commented) == port(files)


@few
@given(PROGRAMS, PLACES, st.permutations(["torch", "Conv", "array", "layer", "数据"]))
def test_names_and_aliases_change_nothing(program, places, names):
    def respelled(text, table):
        return re.sub(rf"\b({'|'.join(table)})\b(?![=(]\w*=)", lambda match: table[match[0]], text)

    table = dict(zip(["value", "row", "ops", "nn", "step0"], names))
    files = files_of(program, places)
    aliased = IMPORTS.replace("Tensor, nn, ops\nKEPT", "Tensor, @1, @2\nKEPT")
    renamed = {
        name: respelled(text.replace(IMPORTS, aliased), table)
        .replace("@1", f"nn as {table['nn']}")
        .replace("@2", f"ops as {table['ops']}")
        for name, text in files.items()
    }
    code, left = port(renamed)
    assert (sorted(respelled(text, {new: old for old, new in table.items()}) for text in code), left) == port(files)


@few
@given(PROGRAMS, PLACES)
def test_moving_functions_to_other_modules_changes_nothing(program, places):
    assert port(files_of(program, places)) == port(files_of(program))


@few
@given(PROGRAMS, PLACES, st.permutations(range(3)), st.permutations([".", "..", "src/deep"]))
def test_files_one_by_one_from_any_folder_give_the_same_port(program, places, order, folders):
    files = files_of(program, places)
    runs = [(folder, list(files)[number]) for folder, number in zip(folders, order)]
    assert port(files, runs) == port(files)
