"""The runtime and the rules share no logic, so each checks the other: a port that reports nothing changes nothing."""

import runpy
import uuid
from pathlib import Path

import numpy as np
import pytest

from msrewrite.migrate_rules.engine.registry import built_in_rules
from msrewrite.releases import V1_10
from msrewrite.runtime import running_as
from support.call_tables import agree, describe
from support.programs import Program, left_to_do, listed_programs, migrate, sides_of

# Examples of code that 1.10 itself no longer takes have no result to compare with.
RULES = [rule for rule in dict.fromkeys(built_in_rules()) if rule.example and rule.release > V1_10]
PROGRAMS = [*(Program(rule.name, sides_of(rule.example)[0]) for rule in RULES), *listed_programs()]


def as_lists(value):
    """Compiled code in 1.10 returns a list as a tuple."""
    return [as_lists(item) for item in value] if isinstance(value, (tuple, list)) else value


def result_of(source, release, mode):
    path = Path(f"program_{uuid.uuid4().hex}.py").resolve()  # compiled code is read from its file
    path.write_text(source, encoding="utf-8")
    with running_as(release) as ms:
        ms.set_context(mode=mode)
        names = {"__name__": "program"}
        exec(compile(source, path, "exec"), names)
        return describe(as_lists(names["result"]))


@pytest.mark.parametrize(
    "program",
    [program for program in PROGRAMS if "dataset" not in program.body],
    ids=lambda program: program.name,
)
def test_a_port_without_reports_gives_the_result_of_the_original(program, tmp_path, monkeypatch):
    if program.name == "numpy-names" and not hasattr(np.ndarray, "ptp"):
        pytest.skip("the runtime cannot give an array back the methods that NumPy 2 removed")
    monkeypatch.chdir(tmp_path)
    compared = False
    for mode, variant in [(1, program), (0, program.compiled())][: 1 + bool(program.compiled())]:
        expected = result_of(variant.source, "1.10", mode)
        for target in program.targets:
            migration = migrate(variant.source, to=target, source="1.10")
            if not left_to_do(migration):
                assert agree(expected, result_of(migration.text, target, mode)), migration.text
                compared = True
    if not compared:
        pytest.skip("every port of this program comes with a report, so none promises the same result")


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("assign-rank", RuntimeError),
        ("input-assignment", RuntimeError),
        ("lazy-initializer", RuntimeError),
        ("lazy-zeros-as-operands", RuntimeError),
        ("masked-fill-number", TypeError),
        ("numpy-dtype", TypeError),
        ("rate-assigned-as-a-vector", ValueError),
        ("sequence-operand", TypeError),
        ("text-columns", AttributeError),
    ],
)
def test_an_example_that_is_not_ported_raises_as_on_real_2_10(name, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error):
        result_of(next(it for it in PROGRAMS if it.name == name).source, "2.10", 1)


@pytest.mark.parametrize(
    ("name", "on_1_10", "on_2_10"),
    [
        ("cast-chain", 1.05, 1.0),
        ("fraction-left-by-a-cast", 0.0, 0.05),
        ("frozen-weights", 0.7, 1.0),
        ("all-weights-given-to-the-optimizer", 0.6, 1.0),
    ],
)
def test_a_reported_program_starts_with_the_numbers_of_the_real_releases(name, on_1_10, on_2_10, tmp_path):
    path = tmp_path / "program.py"
    path.write_text(next(it for it in PROGRAMS if it.name == name).source, encoding="utf-8")
    for release, expected in (("1.10", on_1_10), ("2.10", on_2_10)):
        with running_as(release):
            assert runpy.run_path(str(path))["result"].asnumpy().flat[0] == pytest.approx(expected, abs=1e-6)
