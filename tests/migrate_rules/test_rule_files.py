"""A rule can be found from its name."""

import re
from pathlib import Path

import msrewrite.migrate_rules.rules
from msrewrite.migrate_rules.engine.registry import built_in_rules

FOLDER = Path(msrewrite.migrate_rules.rules.__file__).parent


def test_a_rule_is_in_the_file_of_its_name_or_among_the_tables():
    homes = {
        name: path
        for path in FOLDER.rglob("*.py")
        for name in re.findall(r'Rule\(\s*"([^"]+)"', path.read_text(encoding="utf-8"))
    }
    assert homes.keys() == {rule.name for rule in built_in_rules()}
    strays = [
        name for name, path in homes.items() if path.parent.name != "tables" and path.stem != re.sub("[-.]", "_", name)
    ]
    assert strays == []
