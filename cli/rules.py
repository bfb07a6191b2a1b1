"""List the migration rules, or explain one of them."""

from __future__ import annotations

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .config import known_rules, rule_names
from .errors import UsageError
from .terminal import StyledLine, print_lines

if TYPE_CHECKING:
    from ..migrate_rules.api.rule import Rule

KINDS = {
    "evident": "The old spelling is gone or deprecated, so the rule is safe on any code.",
    "source-dependent": "The spelling is valid on both sides and changed its meaning, "
    "so the rule runs only on code written for an earlier release (see --from).",
}
_EXAMPLE_STYLES = {"-": "red", "+": "green"}
_WIDEST_PROSE = 100
_DATES_WIDTH = 9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")


def run(args: argparse.Namespace) -> int:
    if args.name is None:
        print_lines(_listing(), sys.stdout)
        return 0
    try:
        rule_names([args.name])
    except ValueError as error:
        raise UsageError(str(error)) from error
    print_lines(_explanation(known_rules()[args.name]), sys.stdout)
    return 0


def sorted_rules() -> list[Rule]:
    """All rules, by release and name."""
    return sorted(known_rules().values(), key=lambda rule: (rule.release, rule.name))


def kind_of(rule: Rule) -> str:
    """The key of the rule in KINDS."""
    return "evident" if rule.evident else "source-dependent"


def dates_of(rule: Rule) -> str:
    """The releases in which the rule's changes happened."""
    return ", ".join(map(str, sorted({part.release for part in rule.parts})))


def changes_of(rule: Rule) -> list[str]:
    """A sentence or two for each change of the rule: when it happened, what it is, and how that is known."""
    lines = []
    for part in sorted(rule.parts, key=lambda part: part.release):
        if part.evidence:
            undone = f", and undone in {part.until}" if part.until else ""
            what = "" if part is rule else f" {part.reason}"
            lines.append(f"Changed in {part.release}{undone} ({kind_of(part)}).{what} Evidence: {part.evidence}.")
    return lines


def _listing() -> Iterator[StyledLine]:
    rules = sorted_rules()
    name_width, kind_width = max(len(rule.name) for rule in rules), max(map(len, KINDS))
    yield [(f"{'rule':<{name_width}}  {'release':<{_DATES_WIDTH}}  {'kind':<{kind_width}}  reason", "bold")]
    for rule in rules:
        dates = textwrap.shorten(dates_of(rule), _DATES_WIDTH, placeholder=" ...")
        facts = f"  {dates:<{_DATES_WIDTH}}  {kind_of(rule):<{kind_width}}  "
        room = shutil.get_terminal_size().columns - name_width - len(facts) if sys.stdout.isatty() else sys.maxsize
        reason = textwrap.shorten(rule.reason, max(room, 20), placeholder="...")
        yield [(f"{rule.name:<{name_width}}", "cyan"), (facts, "dim"), (reason, "")]


def _explanation(rule: Rule) -> Iterator[StyledLine]:
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    yield [(rule.name, "bold"), (f" (MindSpore {rule.release}, {kind_of(rule)})", "")]
    for paragraph in (rule.reason, KINDS[kind_of(rule)], *changes_of(rule)):
        yield []
        yield from ([(line, "")] for line in wrapper.wrap(" ".join(paragraph.split())))
    yield []
    for line in rule.example.strip("\n").splitlines():
        yield [(f"    {line}".rstrip(), _EXAMPLE_STYLES.get(line[:1], ""))]
