"""The nodes of import statements, and of lines that hold several statements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import libcst as cst

from .comma_lists import CommaList
from .parsing import code_of, parse_expression, parse_module, parse_statement, with_newline
from .whitespace import NO_SPACE, SPACE


def indented(code: str, indent: str, newline: str) -> str:
    """Statements as lines of a block, each after a line end. The text of their strings does not change."""
    module = parse_module(with_newline(code, newline), newline)
    block = cst.IndentedBlock(module.body, indent=indent) if indent else None
    lines = code_of(block, newline) if block else newline + "".join(code_of(each, newline) for each in module.body)
    return lines.removesuffix(newline)


def on_one_line(statements: Sequence[str]) -> str:
    """Simple statements with semicolons between them."""
    return code_of(cst.SimpleStatementLine([parse_statement(code) for code in statements])).removesuffix("\n")


def new_import(module: str | None, items: Sequence[str]) -> str:
    """`from module import items`, or `import items` for no module."""
    names = [_alias(item) for item in items]
    if module is None:
        return code_of(cst.Import(names))
    return code_of(parse_statement(f"from {module} import *").with_changes(names=_names(names)))


def changed_import(code: str, newline: str, module: str | None, items: Sequence[str | None]) -> str:
    """An import of the same form with another module, and with each item replaced, or dropped for None."""
    statement = parse_statement(code, newline)
    if module is not None:
        home = parse_statement(f"from {module} import *")
        statement = statement.with_changes(module=home.module, relative=home.relative)
        if isinstance(statement.names, cst.ImportStar):
            return code_of(statement, newline)
    opening, closing = getattr(statement, "lpar", None), getattr(statement, "rpar", None)
    names = CommaList(
        opening.whitespace_after if opening else SPACE,
        statement.names,
        closing.whitespace_before if closing else NO_SPACE,
    )
    for index, item in reversed(list(enumerate(items))):
        if item is None:
            names.remove(index)
        else:
            names.items[index] = _changed_alias(names.items[index], _alias(item))
    first, aliases, last = names.finished()
    if opening and closing:
        statement = statement.with_changes(lpar=cst.LeftParen(first), rpar=cst.RightParen(last))
    return code_of(statement.with_changes(names=aliases), newline)


def _alias(item: str) -> Any:
    name, _, local = item.partition(" as ")
    if name == "*":
        return cst.ImportStar()
    return cst.ImportAlias(parse_expression(name), cst.AsName(cst.Name(local)) if local else None)


def _names(aliases: list[Any]) -> Any:
    return aliases[0] if isinstance(aliases[0], cst.ImportStar) else aliases


def _changed_alias(old: cst.ImportAlias, new: cst.ImportAlias) -> cst.ImportAlias:
    local = old.asname.with_changes(name=new.asname.name) if old.asname and new.asname else new.asname
    return old.with_changes(name=new.name, asname=local)
