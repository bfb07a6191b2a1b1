"""`# msrewrite: ignore[rule]` on a line of a site, and `# msrewrite: ignore-file[rule]` anywhere."""

from __future__ import annotations

import re

from ...rewrite.source.text import comments

_DIRECTIVE = re.compile(r"#\s*msrewrite:\s*ignore(-file)?(?![\w-])\s*(?:\[([^\]]*)\])?")
_EVERY_RULE = "*"
_WHOLE_FILE = 0


class Suppressions:
    def __init__(self, text: str) -> None:
        self._rules_by_line: dict[int, set[str]] = {}
        for line, comment in comments(text):
            for whole_file, names in _DIRECTIVE.findall(comment):
                rules = self._rules_by_line.setdefault(_WHOLE_FILE if whole_file else line, set())
                rules.update(names.replace(",", " ").split() or [_EVERY_RULE])

    def cover(self, rule: str, first_line: int, last_line: int) -> bool:
        lines = (_WHOLE_FILE, *range(first_line, last_line + 1)) if self._rules_by_line else ()
        return any(self._rules_by_line.get(line, set()) & {rule, _EVERY_RULE} for line in lines)
