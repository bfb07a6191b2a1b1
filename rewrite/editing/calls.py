"""Edits of a call that keep its comments and its layout."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Union

from ..source.text import Source
from .call_changes import Addition, ArgumentChange, CallChanges
from .templates import with_names

if TYPE_CHECKING:
    import libcst

Argument = Union[ast.expr, ast.keyword]


class ArgumentList:
    """Collects changes to the arguments of one call. An argument is named by its node in `call.args` or `.keywords`.

    Without `can_break`, as in an f-string, no line break is added.
    """

    def __init__(self, source: Source, call: ast.Call, *, can_break: bool = True) -> None:
        self.source, self.call, self.can_break = source, call, can_break
        self.values: dict[Argument, str] = {}
        self.keywords: dict[Argument, str | None] = {}
        self.removed: set[Argument] = set()
        self.added: list[Addition] = []
        self.callee: str | None = None
        self.inputs: str | None = None

    def set_value(self, argument: Argument, code: str) -> None:
        self.values[argument] = code

    def set_keyword(self, argument: Argument, keyword: str | None) -> None:
        """Pass the argument by this keyword, or by position for None."""
        self.keywords[argument] = keyword

    def remove(self, argument: Argument) -> None:
        self.removed.add(argument)

    def add(self, code: str, keyword: str | None = None) -> None:
        """Add an argument after the others of its kind; a keyword goes before `**`."""
        self.added.append(Addition(f"{keyword}={code}" if keyword else code))

    def add_first(self, code: str) -> None:
        """Add an argument before all others."""
        self.added.append(Addition(code, is_first=True))

    def set_callee(self, code: str) -> None:
        """Call something else. For a method, this takes the place of the receiver too."""
        self.callee = code

    def call_result(self, inputs: str) -> None:
        """Call what the call gives: `f(settings)` becomes `f(settings)(inputs)`."""
        self.inputs = inputs

    def edit(self) -> CallEdit:
        """All the changes as one edit, which is empty if they change nothing."""
        return CallEdit(self)


class CallEdit(CallChanges):
    """The changes of an ArgumentList, with all code turned into templates."""

    def __init__(self, arguments: ArgumentList) -> None:
        source, call = arguments.source, arguments.call
        super().__init__(source, call)
        self.can_break = arguments.can_break
        self.callee = self._template(arguments.callee) if arguments.callee else self.holes.add(call.func)
        old = sorted([*call.args, *call.keywords], key=lambda argument: source.span(_value(argument)))
        self.template = with_names(source, call, [(call.func, "_"), *((_value(argument), "_") for argument in old)])
        self.changes = [self._change(arguments, argument) for argument in old]
        self.added = [addition._replace(code=self._template(addition.code)) for addition in arguments.added]
        self.inputs = arguments.inputs and self._template(arguments.inputs)
        self._is_empty = not (arguments.removed or self.added or arguments.callee or self.inputs) and all(
            change.keyword == getattr(argument, "arg", None)
            and (argument not in arguments.values or arguments.values[argument] == source.code(_value(argument)))
            for argument, change in zip(old, self.changes)
        )

    @property
    def is_empty(self) -> bool:
        return self._is_empty

    def build(self) -> libcst.CSTNode:
        from .cst.call_nodes import edited_call

        return edited_call(self)

    def _change(self, arguments: ArgumentList, argument: Argument) -> ArgumentChange:
        keyword = arguments.keywords.get(argument, getattr(argument, "arg", None))
        if argument in arguments.removed:
            return ArgumentChange(keyword, None)
        if argument in arguments.values:
            return ArgumentChange(keyword, self._template(arguments.values[argument]))
        return ArgumentChange(keyword, self.holes.add(_value(argument)))

    def _template(self, code: str) -> str:
        self.new_code += code
        parsed = Source(f"[]({code}\n)")
        call = next(ast.iter_child_nodes(parsed.tree.body[0]))
        return self.holes.in_new_code(parsed, call, skipped=getattr(call, "func", None))[3:-2]


def _value(argument: Argument) -> ast.expr:
    return argument.value if isinstance(argument, (ast.keyword, ast.Starred)) else argument
