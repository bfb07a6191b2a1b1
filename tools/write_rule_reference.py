"""Writes docs/rules.md from the registry. Run it after changing a rule; a test fails until you do."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from msrewrite.cli.rules import KINDS, changes_of, dates_of, kind_of, sorted_rules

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
        *(f"| [`{rule.name}`](#{rule.name.replace('.', '')}) | {dates_of(rule)} | {kind_of(rule)} |" for rule in rules),
    ]
    for rule in rules:
        lines += ["", f"## {rule.name}", "", *_wrapped(rule.reason)]
        if changes := changes_of(rule):
            lines += ["", *(line for change in changes for line in _wrapped(change, "- "))]
        if rule.example:
            lines += ["", "```diff", *(line.rstrip() for line in rule.example.strip("\n").splitlines()), "```"]
    return "\n".join(lines) + "\n"


def _wrapped(text: str, bullet: str = "") -> list[str]:
    return textwrap.TextWrapper(120, bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False).wrap(
        _prose(text)
    )


def _prose(text: str) -> str:
    """Escape what Markdown would take for markup, outside `code`."""
    return re.sub(r"`[^`]*`|([*<]|(?<!\w)_)", lambda match: f"\\{match[1]}" if match[1] else match[0], text)


if __name__ == "__main__":
    PAGE.write_bytes(reference().encode())
