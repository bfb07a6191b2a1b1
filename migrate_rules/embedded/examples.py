"""Migrates an example in documentation, which may rely on imports that stand elsewhere."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping, Sequence

from ...rewrite.analysis.scopes import bound_name
from ...rewrite.source.lines import Line
from ...rewrite.source.text import split_lines, try_parse
from ..api.findings import Finding, Migration, Note, Status
from .blocks import Block, Migrate, migrate_blocks, with_code

Imports = Mapping[str, str]
"""For each name, the statement that imports it alone."""

Placed = dict[int, Block]
"""Blocks by the index of their first line in the text that holds them."""

_PROMPT = re.compile(r"[ \t]*(>>>|\.\.\.)(?: |$)")
_IMPORTS_MINDSPORE = re.compile(r"^\s*(?:from|import)\s+mindspore\b", re.MULTILINE)
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


def imports_of(code: str) -> dict[str, str]:
    """What the top level of `code` imports."""
    tree, imports = try_parse(code), {}
    for node in tree.body if tree else []:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"from {'.' * node.level}{node.module or ''} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                statement = f"{prefix}import {ast.unparse(alias)}"
                imports[statement if alias.name == "*" else bound_name(alias)] = statement
    return imports


def prompted_blocks(lines: Sequence[Line], first_index: int) -> Placed:
    """Each run of lines that start with `>>>` or `...`."""
    runs: dict[int, list[Line]] = {}
    margins, run = {}, None
    for index, line in enumerate(lines, first_index):
        prompt = _PROMPT.match(line.rest)
        if prompt is None or (run is None and prompt[1] == "..."):
            run = None
            continue
        if run is None:
            run = runs[index] = []
            margins[index] = line.shown + line.rest[: prompt.start(1)]
        run.append(Line(line.shown + prompt[0], line.rest[prompt.end() :], line.end))
    return {index: Block(run, margins[index], has_prompts=True) for index, run in runs.items()}


def migrate_example(
    example: Placed, migrate: Migrate, before: Imports, after: Imports, comments: Sequence[str] = ()
) -> tuple[Placed, tuple[Note, ...]]:
    """Migrate the blocks of one example. `before` and `after` are the imports around it, old and migrated.

    `comments` are those of the surroundings that hold for the example too.
    """
    result = {index: _unparsed(block, migrate) for index, block in example.items() if try_parse(block.code) is None}
    valid = {index: block for index, block in example.items() if index not in result}
    if not valid:
        return result, ()
    own_code = "".join(block.code for block in valid.values())
    borrowed = _needed(before, own_code, provided=imports_of(own_code))
    context = Block([Line.of(statement + "\n") for statement in [*comments, *borrowed.values()]])
    (context, *blocks), notes = migrate_blocks([context, *valid.values()], migrate)

    # What the migrator put among the borrowed imports moves into the example, unless the surroundings have it too.
    new_code = "".join(block.code for block in blocks)
    missing = [
        statement
        for name, statement in _needed(imports_of(context.code), new_code, provided={}).items()
        if after.get(name) != statement and (new_code != own_code or borrowed.get(name) != statement)
    ]
    missing += _definitions(context.code)
    # The borrowed imports are reported where they really stand, unless their fix is what changed the example.
    told = (Status.ERROR, Status.FIXED) if new_code != own_code else (Status.ERROR,)
    findings = [found for found in context.findings if found.status in told]
    for position, (old, new) in enumerate(zip(valid.values(), blocks)):
        if findings and (old.code != new.code or new_code == own_code):
            blocks[position], findings = _reported_at_first_change(old, new, findings), []
    blocks[0] = _prepend(blocks[0], missing)
    return {**result, **dict(zip(valid, blocks))}, notes


def splice(text: str, old: Placed, new: Placed, notes: Iterable[Note], findings: Sequence[Finding] = ()) -> Migration:
    """Put migrated blocks in the place of the old ones. `findings` point into `text`, and move with their lines."""
    lines, moved, placed, growth = split_lines(text), list(findings), [], 0
    for index in sorted(new):
        start, length = index + growth, len(old[index].lines)
        lines[start : start + length] = [line.text for line in new[index].lines]
        placed += [found._replace(line=start + found.line) for found in new[index].findings]
        if extra := len(new[index].lines) - length:
            moved = [found._replace(line=found.line + extra) if found.line > start else found for found in moved]
            growth += extra
    if errors := [found._replace(line=1, column=1) for found in placed if found.status is Status.ERROR]:
        return Migration(text, tuple(errors[:1]))
    ordered = sorted(moved + placed, key=lambda found: (found.line, found.column))
    return Migration("".join(lines), tuple(ordered), tuple(notes))


def _needed(imports: Imports, code: str, provided: Imports) -> dict[str, str]:
    names = set(_NAME.findall(code)) - provided.keys()
    return {name: statement for name, statement in imports.items() if name in names or statement.endswith("*")}


def _definitions(code: str) -> list[str]:
    """The lines of `code` from its first statement that is not an import."""
    tree = try_parse(code)
    others = [node for node in tree.body if not isinstance(node, (ast.Import, ast.ImportFrom))] if tree else []
    if not others:
        return []
    start = min(node.lineno for node in [others[0], *getattr(others[0], "decorator_list", [])])
    return code.split("\n")[start - 1 : -1]


def _prepend(block: Block, code: list[str]) -> Block:
    longer = with_code(block, code + [line.code for line in block.lines], ())
    added = len(longer.lines) - len(block.lines)
    return longer._replace(findings=[found._replace(line=found.line + added) for found in block.findings])


def _reported_at_first_change(old: Block, new: Block, findings: list[Finding]) -> Block:
    index = next((index for index, line in enumerate(new.lines) if line not in old.lines), 0)
    column = len(new.lines[index].shown) + 1 if new.lines else 1
    return new._replace(
        findings=[*(found._replace(line=index + 1, column=column) for found in findings), *new.findings]
    )


def _unparsed(block: Block, migrate: Migrate) -> Block:
    """Documentation is full of fragments. One is mentioned only if it imports MindSpore and may need work."""
    if not _IMPORTS_MINDSPORE.search(block.code):
        return block
    findings = [
        found._replace(status=Status.REVIEW, message=f"this example was left as it is: {found.message}")
        for found in migrate(block.code).findings
    ]
    return with_code(block, [line.code for line in block.lines], findings)
