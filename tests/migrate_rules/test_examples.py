"""Every rule's example, and the programs in fixtures/programs, without MindSpore."""

import pytest

from msrewrite.migrate_rules import Status
from msrewrite.migrate_rules.engine.registry import built_in_rules
from support.programs import PRELUDE, left_to_do, listed_programs, migrate, sides_of, source_of, target_of

RULES = [rule for rule in dict.fromkeys(built_in_rules()) if rule.example]
PROGRAMS = list(listed_programs())


def lines_of(text):
    """Where an added import or helper goes, and the blank lines around it, is tested elsewhere."""
    return sorted(" ".join(line.split()) for line in text.replace(",\n", ", ").splitlines() if line.strip())


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_example_shows_what_the_rule_does(rule):
    before, after = sides_of(rule.example)
    migration = migrate(PRELUDE + before + "\n", to=target_of(rule), source=source_of(rule))
    assert lines_of(migration.text) == lines_of(PRELUDE + after + "\n")
    statuses = {finding.status for finding in migration.findings if finding.rule == rule.name}
    assert statuses & ({Status.FIXED} if before != after else {Status.MANUAL, Status.REVIEW})


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_program_is_ported_or_reported(program):
    for target in program.targets:
        assert bool(left_to_do(migrate(program.source, to=target))) == program.reported


@pytest.mark.parametrize(
    "source",
    [pytest.param(PRELUDE + sides_of(rule.example)[0] + "\n", id=rule.name) for rule in RULES]
    + [pytest.param(program.source, id=program.name) for program in PROGRAMS],
)
def test_a_second_run_changes_nothing(source):
    for target in ("2.0", "2.10"):
        once = migrate(source, to=target, source="1.10").text
        assert migrate(once, to=target, source="1.10").text == once
        assert migrate(once, to=target, source=target).text == once
