"""Migrates a Jupyter notebook. Its cells form one module, so that names carry from each to the next."""

from __future__ import annotations

from ...rewrite.source.errors import SourceError
from ...rewrite.source.modules import parse_notebook
from ...rewrite.source.notebook_json import Cell, source_json
from ..api.findings import Finding, Migration, Note, Status
from .blocks import Block, Migrate, migrate_blocks


def migrate_notebook(text: str, migrate: Migrate) -> Migration:
    """Migrate the JSON text of a notebook. Only the sources of code cells change."""
    notebook = parse_notebook(text)
    modules = [notebook.shared, *({cell: code} for cell, code in notebook.separate.items())]
    migrated: dict[Cell, Block] = {}
    notes: list[Note] = []
    for module in filter(None, modules):
        blocks, module_notes = migrate_blocks([Block(code.lines, code.margin) for code in module.values()], migrate)
        migrated.update(zip(module, blocks))
        notes += module_notes

    findings = [_skipped(cell, error) for cell, error in notebook.unreadable.items()]
    pieces, position = [], 0
    for cell, block in sorted(migrated.items()):
        block = _magic_first(block) if cell.source.lstrip().startswith("%%") else block
        findings += [finding._replace(cell=cell.number) for finding in block.findings]
        if block.text != cell.source:
            pieces += [text[position : cell.start], source_json(text, cell, block.text)]
            position = cell.end
    if errors := [finding for finding in findings if finding.status is Status.ERROR]:
        return Migration(text, tuple(errors))
    findings.sort(key=lambda finding: finding.cell or 0)
    return Migration("".join(pieces) + text[position:], tuple(findings), tuple(notes))


def _skipped(cell: Cell, error: SourceError) -> Finding:
    message = f"this cell was left as it is, and any MindSpore code in it is not ported: {error.cause}"
    return Finding("<string>", error.line, error.column, "skipped-cell", message, Status.REVIEW, cell.number)


def _magic_first(block: Block) -> Block:
    """A cell magic works only on the first line, so lines that were added above it go below it."""
    lines = list(block.lines)
    index = next((i for i, line in enumerate(lines) if line.is_magic and line.shown.lstrip().startswith("%%")), 0)
    if not any(line.rest.strip() for line in lines[:index]):
        return block
    magic = lines.pop(index)
    lines[index - 1] = lines[index - 1]._replace(end=magic.end)
    findings = [found._replace(line=found.line + (found.line <= index)) for found in block.findings]
    return block._replace(lines=[magic._replace(end=magic.end or "\n"), *lines], findings=findings)
