"""Migrates separate pieces of code as one module, and gives each piece its own lines back."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...rewrite.source.errors import SourceError
from ...rewrite.source.lines import Line
from ...rewrite.source.modules import join_blocks
from ...rewrite.source.text import split_lines, try_parse
from ..api.findings import Finding, Migration, Note
from .alignment import Alignment

Migrate = Callable[[str], Migration]

_NEWLINES = ("\r\n", "\n", "\r")


class Block(NamedTuple):
    """Consecutive lines of code. A new line starts with `margin`, and with a prompt if the block has prompts."""

    lines: Sequence[Line]
    margin: str = ""
    has_prompts: bool = False
    findings: Sequence[Finding] = ()
    """After migration: the findings, whose lines count from the start of the block."""

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines)

    @property
    def code(self) -> str:
        return "".join(line.code + "\n" for line in self.lines)


def migrate_blocks(blocks: Sequence[Block], migrate: Migrate) -> tuple[list[Block], tuple[Note, ...]]:
    """Migrate the blocks as if they ran one after another."""
    module, boundary = join_blocks([block.code for block in blocks])
    migration = migrate(module)
    lines = [line.rstrip("\r\n") for line in split_lines(migration.text)]
    ends = [*(index for index, line in enumerate(lines) if line.strip() == boundary), len(lines)]
    if len(ends) != len(blocks):
        raise SourceError("an edit would reach from one cell or example into the next")
    starts = [0, *(end + 1 + (lines[end + 1 : end + 2] == [""]) for end in ends[:-1])]

    findings: list[list[Finding]] = [[] for _ in blocks]
    for finding in migration.findings:
        index = bisect.bisect_right(starts, finding.line - 1) - 1
        findings[index].append(finding._replace(line=finding.line - starts[index]))
    pieces = zip(blocks, starts, ends, findings)
    return [with_code(block, lines[start:end], found) for block, start, end, found in pieces], migration.notes


def with_code(block: Block, code: Sequence[str], findings: Sequence[Finding]) -> Block:
    """The block once it holds the lines `code`. `findings` point into `code`, and come back pointing into the text."""
    old_code, lines = [line.code for line in block.lines], block.lines
    kept: Sequence[int] = range(len(code))
    if list(code) != old_code:
        origins = Alignment(old_code, code).origins
        # New blank lines are noise at the top of a block, and anywhere between prompts.
        top = len(code) if block.has_prompts else next((index for index, text in enumerate(code) if text), 0)
        kept = [index for index in kept if code[index] or origins[index] is not None or index > top]
        lines = _dress(block, [code[index] for index in kept], [origins[index] for index in kept])
    placed = []
    for finding in findings:
        number = max(1, bisect.bisect_right(kept, finding.line - 1))
        shift = len(lines[number - 1].shown) - len(lines[number - 1].seen) if lines else 0
        placed.append(finding._replace(line=number, column=max(1, finding.column + shift)))
    return block._replace(lines=lines, findings=placed)


def _dress(block: Block, code: Sequence[str], origins: Sequence[int | None]) -> list[Line]:
    """Give each line of code the prefix and the line end that it had, or else the block's usual ones."""
    old_code = [line.code for line in block.lines]
    newline = next((end for line in block.lines for end in _NEWLINES if line.end.endswith(end)), "\n")
    old_starts, starts = (_statement_starts(text) if block.has_prompts else set() for text in (old_code, code))
    lines = []
    for index, (text, origin) in enumerate(zip(code, origins)):
        old = None if origin is None else block.lines[origin]
        if old and _fits(old, text) and (origin in old_starts) == (index in starts):
            lines.append(old._replace(rest=text[len(old.seen) :], end=old.end if old.end in _NEWLINES else newline))
        else:
            prompt = (">>> " if index in starts else "... ") if block.has_prompts else ""
            prefix = block.margin + prompt
            lines.append(Line(prefix if text else prefix.rstrip(), text, newline))
    if [line.shown for line in lines if line.is_magic] != [line.shown for line in block.lines if line.is_magic]:
        raise SourceError("an edit does not fit on the line of its magic command: move that code to a line of its own")
    if block.lines and block.lines[-1].end not in _NEWLINES:  # the end of a cell, or the quotes of a docstring
        lines = lines or [Line(block.margin, "", "")]
        lines[-1] = lines[-1]._replace(end=block.lines[-1].end)
    return lines


def _fits(old: Line, code: str) -> bool:
    if code == old.code:
        return True
    return bool(old.rest) and code.startswith(old.seen) and not (old.is_magic and try_parse(code.strip()) is None)


def _statement_starts(code: Sequence[str]) -> set[int]:
    tree = try_parse("\n".join(code))
    statements = tree.body if tree else []
    return {0} | {min(node.lineno for node in [top, *getattr(top, "decorator_list", [])]) - 1 for top in statements}
