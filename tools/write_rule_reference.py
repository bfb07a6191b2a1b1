"""Writes docs/rules.md from the registry. Run it after changing a rule; a test fails until you do."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from msrewrite.cli.rules import KINDS, kind_of, sorted_rules

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules.md"


def reference() -> str:
    """The text of the page."""
    rules = sorted_rules()
    lines = [
        "# Rules",
        "",
        "<!-- Written by tools/write_rule_reference.py from the rules themselves. Do not edit. -->",
        "",
        "`msrewrite rules` lists the rules and `msrewrite rules NAME` explains one. The same names go in `--select`,",
        "`--ignore` and `# msrewrite: ignore[NAME]`: see [Migrating](migrating.md). There are two kinds:",
        "",
        *(f"- **{kind}**: {_prose(meaning)}" for kind, meaning in KINDS.items()),
        "",
        "| Rule | Release | Kind |",
        "|---|---|---|",
        *(f"| [`{rule.name}`](#{rule.name.replace('.', '')}) | {rule.release} | {kind_of(rule)} |" for rule in rules),
    ]
    for rule in rules:
        lines += ["", f"## {rule.name}", "", f"MindSpore {rule.release}, {kind_of(rule)}.", ""]
        lines += textwrap.wrap(_prose(rule.reason), 120, break_long_words=False, break_on_hyphens=False)
        if rule.example:
            lines += ["", "```diff", *(line.rstrip() for line in rule.example.strip("\n").splitlines()), "```"]
    return "\n".join(lines) + "\n"


def _prose(text: str) -> str:
    """Escape what Markdown would take for markup, outside `code`."""
    return re.sub(r"`[^`]*`|([*<]|(?<!\w)_)", lambda match: f"\\{match[1]}" if match[1] else match[0], text)


if __name__ == "__main__":
    PAGE.write_bytes(reference().encode())
