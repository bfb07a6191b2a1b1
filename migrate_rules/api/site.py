"""What a rule is shown of a site, and the means to write its fix."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ...releases import Signature
from ...rewrite.analysis.names import COMPILERS, TENSOR
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import Value
from ...rewrite.editing.calls import Argument, ArgumentList
from ...rewrite.editing.edits import Edit
from ...rewrite.editing.node_edits import NodeEdit, Renaming, Replacement
from ...rewrite.editing.precedence import Precedence, needs_brackets, precedence
from ...rewrite.editing.statements import remove_statements
from ...rewrite.source.syntax import FUNCTIONS, literal
from .draft import Draft
from .short_names import full_name

_PURE_FUNCTIONS = frozenset(f"builtins.{name}" for name in "len int float bool tuple list range min max abs".split())


class Site:
    """A syntax node in its file. `name` is the canonical name that the handler asked for, if it asked by name."""

    def __init__(self, draft: Draft, node: Any, name: str = "") -> None:
        self.draft, self.node, self.name = draft, node, name
        self.resolver, self.source, self.target = draft.resolver, draft.source, draft.target
        self.index = self.resolver.index

    # Reading

    def value(self, node: ast.AST | None) -> Value:
        """What an expression stands for; None if that cannot be told."""
        return self.resolver.value(node) if node else None

    def constant(self, node: ast.expr | None) -> Any:
        """The value of a literal, or of a variable that is only ever given one; else `...`."""
        return literal(self.resolver.definition(node)) if node else ...

    def parent(self, node: ast.AST | None = None) -> ast.AST:
        return self.index.parents[node or self.node]

    @property
    def in_network(self) -> bool:
        """Whether the site is in a `construct` method or in a function that is compiled."""
        for function in (node for node in self.index.ancestors(self.node) if isinstance(node, FUNCTIONS)):
            decorators = (getattr(decorator, "func", decorator) for decorator in function.decorator_list)
            if function.name == "construct" or any(self.resolver.canonical(node) in COMPILERS for node in decorators):
                return True
        return False

    def is_pure(self, node: ast.AST) -> bool:
        """Whether the expression can be evaluated twice, or out of turn, without anyone noticing."""
        for inner in ast.walk(node):
            if isinstance(inner, (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)):
                return False
            if isinstance(inner, ast.Call) and self.resolver.canonical(inner.func) not in _PURE_FUNCTIONS:
                if getattr(self.value(inner), "kind", None) != "shape":
                    return False
        return True

    def can_reorder(self, nodes: Iterable[ast.AST | None]) -> bool:
        return sum(not self.is_pure(node) for node in nodes if node) <= 1

    # Writing

    def span(self, node: ast.AST) -> tuple[int, int]:
        self.draft.locate(node)
        return self.source.span(node)

    def code(self, node: ast.AST) -> str:
        """The expression's text, fit to be an argument."""
        self.draft.locate(node)
        text = self.source.code(node)
        return f"({text})" if precedence(self.source, node) < Precedence.LAMBDA else text

    def operand(self, node: ast.AST) -> str:
        """The expression's text, fit to be followed by `.name` or `[0]`, or to stand beside an operator."""
        self.draft.locate(node)
        text = self.source.code(node)
        return f"({text})" if precedence(self.source, node) < Precedence.INTEGER or needs_brackets(text) else text

    def spell(self, name: str) -> str:
        """Code for a name such as "ops.Split", in the file's own style. The import is added if the fix is made."""
        return self.draft.imports.reference(full_name(name), self.node)

    def string(self, text: str) -> str:
        """A string literal in the file's own quotes."""
        quote = self.source.quote
        if outer := self.index.enclosing(self.node, ast.JoinedStr):
            quote = "'" if self.source.code(outer).endswith('"') else '"'
        return f"{quote}{text}{quote}"

    def helper(self, name: str, definition: str) -> str:
        """Add a function or class to the file, once, and give its name there.

        In `definition`, `$name` is its own name and `${ops.Split}` is a name to spell. It needs a docstring, by which
        a later run knows it again.
        """
        return self.draft.helper(name, definition, self.node)

    def replace(self, node: ast.AST, code: str) -> NodeEdit:
        """Put code in place of an expression or a simple statement, in parentheses if its place needs them.

        Comments inside the node that the code lacks are kept. Among arguments or items, the code may be several.
        """
        self.draft.locate(node)
        return Replacement(self.source, self.parent(node), node, code)

    def append(self, node: ast.AST, code: str) -> NodeEdit:
        """Put code, such as `[0]`, right after an expression."""
        self.draft.locate(node)
        fits = code.startswith(",") or precedence(self.source, node) is Precedence.ATOM
        return self.replace(node, (self.code(node) if fits else self.operand(node)) + code)

    def rename(self, node: ast.Attribute, attribute: str) -> NodeEdit:
        self.draft.locate(node)
        return Renaming(self.source, node, attribute)

    def delete(self, statement: ast.stmt) -> Edit:
        """Remove a simple statement; its comments stay."""
        return remove_statements(self.source, self.index, [statement])[0]

    def arguments(self, call: ast.Call | None = None) -> ArgumentList:
        """An editor for the arguments of the site's call, or of another."""
        self.draft.locate(call or self.node)
        in_string = self.index.enclosing(call or self.node, ast.JoinedStr) is not None
        return ArgumentList(self.source, call or self.node, can_break=not in_string)


class CallSite(Site):
    """A call, with its arguments bound to the signature of the release before the rule's."""

    node: ast.Call

    def __init__(self, draft: Draft, call: Call, signature: Signature | None) -> None:
        super().__init__(draft, call.node, call.name.canonical)
        self.call, self.form, self.signature = call, call.form, signature
        self.positional: list[ast.expr] = call.node.args[call.skipped :]
        self.callee: ast.expr = call.node.args[0] if call.form == "partial" else call.node.func
        self.receiver: ast.expr | None = getattr(call.node.func, "value", None) if call.form == "method" else None

    @cached_property
    def passed(self) -> dict[str, Argument]:
        """Each parameter's argument, as an ArgumentList takes it. Those behind `*` or `**` are not among them."""
        passed: dict[str, Argument] = {}
        for name, argument in zip(self.signature.positional if self.signature else (), self.positional):
            if isinstance(argument, ast.Starred):
                break
            passed[name] = argument
        return {**passed, **{keyword.arg: keyword for keyword in self.node.keywords if keyword.arg}}

    def arg(self, parameter: str) -> ast.expr | None:
        """The expression passed for a parameter."""
        argument = self.passed.get(parameter)
        return argument.value if isinstance(argument, ast.keyword) else argument

    def setting(self, parameter: str) -> Any:
        """The constant passed for a parameter, or its default; `...` if it is not known."""
        if parameter in self.passed:
            return self.constant(self.arg(parameter))
        if self.is_unpacked or self.signature is None or parameter not in self.signature.defaults:
            return ...
        return literal(ast.parse(self.signature.defaults[parameter], mode="eval").body)

    @property
    def has_star(self) -> bool:
        return any(isinstance(argument, ast.Starred) for argument in self.positional)

    @property
    def double_stars(self) -> list[ast.keyword]:
        return [keyword for keyword in self.node.keywords if keyword.arg is None]

    @property
    def is_unpacked(self) -> bool:
        """Whether some arguments cannot be seen: they come through `*` or `**`, or later, after `partial`."""
        return self.has_star or bool(self.double_stars) or self.form == "partial"

    @property
    def is_certain(self) -> bool:
        """For a method: whether the receiver is evidently of the class. If not, nothing is known of it."""
        if self.receiver is None or self.resolver.mindspore_class(self.receiver) is not None:
            return True
        # Only a Tensor has `asnumpy`, and only a Tensor's methods give one.
        same = self.index.names.get(self.receiver.id, []) if isinstance(self.receiver, ast.Name) else []
        converted = [node for node in (self.node, *same) if getattr(self.parent(node), "attr", None) == "asnumpy"]
        definition = self.resolver.definition(self.receiver)
        is_tensor_method = self.name.startswith(f"{TENSOR}.")
        return is_tensor_method and any(
            node is self.node or (definition is not self.receiver and self.resolver.definition(node) is definition)
            for node in converted
        )
