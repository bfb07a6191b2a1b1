"""Source that a caller gives, such as "nn.Dropout(0.5)": what its names mean, and what it makes."""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Callable
from typing import Any

import libcst as cst
from libcst.helpers import get_full_name_for_node

from ...analysis.values import Name
from ...editing.cst import parsing
from ..building.declarations import DeclarationReader
from ..model import library
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph
from ..model.language import dotted_name, is_builtin, own_names, parse_expression
from ..model.layers import Layer
from ..model.markers import BORROWED, CUSTOMARY, MARKER_FUNCTION, marker, markers_in, substitute
from ..model.values import NodeType


class _NameMarker(cst.CSTTransformer):
    """Puts a marker for each dotted name whose first word `meaning(word, name)` translates."""

    def __init__(self, meaning: Callable[[str, str], str | None], local: set[str]) -> None:
        self._meaning, self._skipped, self._local = meaning, set[object](), local

    def visit_FormattedString(self, node: cst.FormattedString) -> bool:
        return False

    def visit_Arg(self, node: cst.Arg) -> None:
        self._skipped.add(node.keyword)

    def visit_Attribute(self, node: cst.Attribute) -> bool:
        self._skipped.add(node.attr)
        return not _is_dotted(node)

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        return updated_node if original_node in self._skipped else self._marked(updated_node)

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        return self._marked(updated_node) if _is_dotted(original_node) else updated_node

    def _marked(self, node: cst.BaseExpression) -> cst.BaseExpression:
        dotted = get_full_name_for_node(node) or ""
        root, dot, rest = dotted.partition(".")
        full = None if root in self._local else self._meaning(root, dotted)
        if full is None:
            return node
        return parsing.parse_expression(marker(full) + dot + rest if full[0] == BORROWED else marker(full + dot + rest))


def _is_dotted(node: cst.BaseExpression) -> bool:
    return _is_dotted(node.value) if isinstance(node, cst.Attribute) else isinstance(node, cst.Name)


def localise(code: str, model: CellModel, borrowed: dict[str, Layer], in_method: Graph | None = None) -> str:
    """`code` with markers for the names that need an import or stand for a borrowed layer."""
    owner = in_method.owner if in_method else model.home
    module, local = owner.module, set() if in_method else owner.constructor_names

    def meaning(root: str, dotted: str) -> str | None:
        if root in borrowed:
            return BORROWED + root
        if not (root in local or model.network.is_live):
            known = module.meaning_of(dotted) if module.binds(root) else None
            full = known.dotted if isinstance(known, Name) else CUSTOMARY.get(root, "") + dotted[len(root) :]
            if not library.may_exist(full):
                raise RewriteError(f"MindSpore has no {dotted}")
        shadowed = in_method is not None and root in in_method.variables
        if not shadowed and (root in local or root == "self" or is_builtin(root) or module.binds(root)):
            return None
        if root in CUSTOMARY:
            return CUSTOMARY[root]
        if root != dotted and (_is_installed(root) or module.sources.analysis.project.find(module.syntax, root)):
            return root
        raise RewriteError(
            f"{root!r} in {code!r} is not defined in {module.label}; to have it imported, name its module too"
        )

    return with_markers(code, meaning)


def with_markers(code: str, meaning: Callable[[str, str], str | None]) -> str:
    bound = {name for node in ast.walk(parse_expression(code)) for name in own_names(node)}
    return parsing.code_of(parsing.parse_expression(code.strip() + "\n").visit(_NameMarker(meaning, bound)))


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ValueError:
        return True


def evaluate(code: str, model: CellModel, borrowed: dict[str, Layer]) -> Any:
    """Run localised `code` for a live Cell."""

    def value_of(key: str) -> Any:
        return borrowed[key[1:]].instance if key[0] == BORROWED else model.network.lookup(key)

    constructor = getattr(type(model.layer.instance).__init__, "__globals__", {})
    names = {**constructor, **model.namespace(model.graph), "self": model.layer.instance, MARKER_FUNCTION: value_of}
    try:
        return eval(f"({code})", names)
    except Exception as error:
        shown = substitute(code, lambda key: key.lstrip(BORROWED))
        raise RewriteError(f"{shown} failed: {type(error).__name__}: {error}") from error


def with_marked_names(recipe: str) -> ast.expr:
    """The recipe with a dotted name for each marker. The name of a borrowed layer starts with `_borrowed_`."""
    return parse_expression(substitute(recipe, lambda key: key.replace(BORROWED, "_borrowed_")))


def outermost_call(recipe: str) -> ast.expr:
    """The call that makes the layer, without settings such as `.to_float(...)` after it."""
    expression = with_marked_names(recipe)
    while isinstance(inner := getattr(getattr(expression, "func", None), "value", None), ast.Call):
        expression = inner
    return expression


def declared_layer(call: ast.expr, recipe: str, model: CellModel) -> Layer:
    """The layer that `call`, a part of `recipe`, will make."""
    name, module = dotted_name(getattr(call, "func", call)) or "", model.home.module
    value = module.imported(name) if name in markers_in(recipe) else module.meaning_of(name)
    layer = DeclarationReader(model.network).instance_of(value) or Layer(NodeType.CallCell, (name.rpartition(".")[2],))
    if isinstance(call, ast.Call):
        layer.literals = library.literal_arguments(layer, call)
    return layer
