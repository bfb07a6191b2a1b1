"""`migrate --run`: what a run shows enters the port, and the same run checks it."""

import pytest

from support.command import msrewrite, write_files
from support.training import PROJECT

HEADER = """\
import json
import pickle

import numpy as np
import mindspore as ms
from mindspore import Tensor, nn, ops

ms.set_context(mode=ms.PYNATIVE_MODE)


def hidden(value):
    return pickle.loads(pickle.dumps(value))


"""
INTEGERS = "Tensor(np.array([1, 2, 7], json.loads('\"int32\"')))"
TABLE = "Tensor(np.arange(6, dtype=np.float32).reshape(3, 2))"


def migrated(project, files, *options):
    write_files(project, files)
    outcome = msrewrite("migrate", ".", "--to", "2.10", "--format", "json", *options)
    assert outcome.stdout, outcome.err
    return outcome


def left_to_do(outcome):
    return [
        (found["rule"], found["path"], found["line"])
        for found in outcome.json["findings"]
        if found["status"] != "fixed"
    ]


# A program that prints what would change, and what the port must hold.
DECIDED_BY_A_RUN = {
    "dtype": (f"print({INTEGERS} / 2)", "RealDiv"),
    "receiver": (f"print(hidden({TABLE}).max(1, True))", "max("),
    "index out of range": (f"print(ops.Gather()({TABLE}, {INTEGERS}, 0))", "gather_or_zero(Tensor"),
    "subscript out of range": (f"table = {TABLE}\nprint(table[{INTEGERS}])", "gather_or_zero(table"),
    "view": (
        f"box = hidden([{TABLE}, None])\nsetattr(hidden, 'row', box[0][1])\nvars()['box'][0][1] = 0\nprint(hidden.row)",
        "box[0][1].copy()",
    ),
}


@pytest.mark.parametrize("name", DECIDED_BY_A_RUN)
def test_what_only_a_run_shows_is_ported(project, name):
    program, port = DECIDED_BY_A_RUN[name]
    outcome = migrated(project, {"main.py": f"{HEADER}{program}\n"}, "--run", "main.py")
    assert (outcome.status, left_to_do(outcome), outcome.json["verification"]["verdict"]) == (0, [], "equivalent")
    assert port in (project / "main.py").read_text()


def test_what_a_run_shows_to_be_harmless_is_left(project):
    program = f"""{HEADER}values = hidden(np.ones((2, 2), json.loads('"float32"')))
table = hidden([{TABLE}])
setattr(hidden, "row", table[0][1])
vars()["table"][0][2] = 0
print(Tensor(values) / 2, values.max(1), hidden.row, ops.gather(table[0], Tensor([2, -3]), 0))
"""
    outcome = migrated(project, {"main.py": program}, "--run", "main.py")
    assert (outcome.status, outcome.json["findings"]) == (0, [])


def test_a_line_that_did_not_run_keeps_its_finding(project):
    program = f"{HEADER}def peak(x):\n    return x.max(1)\n\n\nf = hidden(peak)\nprint(hidden({TABLE}).max(1))\n"
    plain = left_to_do(migrated(project, {"main.py": program}, "--check"))
    assert [line for *_, line in plain] == [16, 20]
    assert left_to_do(migrated(project, {}, "--check", "--run", "main.py")) == plain[:1]


def test_an_index_out_of_range_in_a_layer_is_reported(project):
    program = f"{HEADER}print(nn.Embedding(3, 2)({INTEGERS}))\n"
    outcome = migrated(project, {"main.py": program}, "--run", "main.py")
    assert (outcome.status, left_to_do(outcome)) == (1, [("gather-range", "main.py", 15), ("verify", "main.py", 15)])


def test_a_program_that_fails_is_not_verified_and_still_ported(project):
    files = {**PROJECT, "schedule.py": "import no_such_package\n"}
    outcome = migrated(project, files, "--run", "train.py")
    (result,) = outcome.json["verification"]["results"]
    assert (outcome.status, result["verdict"]) == (0, "not verified")
    assert "no_such_package (schedule.py:1)" in result["reason"]
    assert "p=0.2" in (project / "network.py").read_text()


def test_a_port_that_makes_the_difference_is_held_back(project):
    configuration = (
        '[tool.msrewrite]\nrun = "train.py"\nsteps = 2\nrenames = { "mindspore.nn.ReLU" = "mindspore.nn.Tanh" }\n'
    )
    outcome = migrated(project, {**PROJECT, "pyproject.toml": configuration}, "--verify")
    assert (outcome.status, left_to_do(outcome)) == (1, [("verify", "network.py", 9)])
    assert (project / "network.py").read_text() == PROJECT["network.py"]


def test_the_networks_of_the_run_take_the_place_of_guesses(project):
    results = migrated(project, PROJECT, "--run", "train.py", "--verify").json["verification"]["results"]
    assert [(result["options"], result["verdict"]) for result in results] == [
        (["--run", "train.py"], "equivalent"),
        (["--net", "network:Net(classes=4)", "--input", "8,3,6,6"], "equivalent"),
    ]


def test_a_configured_command_is_not_run_unasked(project):
    files = {"main.py": f"{HEADER}import no_such_package\n", "pyproject.toml": '[tool.msrewrite]\nrun = "main.py"\n'}
    assert "verification" not in migrated(project, files).json


def test_the_command_is_relative_to_the_project_above_the_paths(project):
    write_files(project, {f"repo/{name}": text for name, text in PROJECT.items()})
    outcome = msrewrite("migrate", "repo/network.py", "--to", "2.10", "--run", "train.py", "--steps", "1", "--diff")
    assert (outcome.status, "changed lines that ran: repo/network.py:10" in outcome.err) == (0, True)
