from __future__ import annotations

import ast
from functools import partial

from ....releases import V2_5, V2_6, V2_8, V2_9
from ....rewrite.analysis.dtypes import INPUT, PossibleDtypes
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.values import Items, TensorValue, is_kind
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site
from ..graph._compiled import is_compiled

SEQUENCE_OPERAND = Rule(
    "sequence-operand",
    V2_8,
    evidence="ran on 2.7 and 2.8",
    reason="Arithmetic on a Tensor converted a list or a tuple to the Tensor's dtype. Most operators now refuse one.",
    example="""
        + import mindspore.numpy as mnp
        - result = x * [640, 480, 640, 480]
        + result = x * mnp.asarray([640, 480, 640, 480], x.dtype)
    """,
)
# The release from which each operator refuses a sequence, and the one on which it was last seen to take it.
_REFUSED = {
    "+= /= ** **=": (V2_5, "ran on 2.0 and 2.5"),
    "*= //= % %=": (V2_6, "ran on 2.5 and 2.7; 2.6 has no wheel, and is taken to have the change"),
    "/": (V2_9, "ran on 2.8 and 2.9"),
}
_OPERATORS = {"+": ast.Add, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow}


def convert_sequence(site: Site, *, is_update: bool) -> Outcome | None:
    node = site.node
    if isinstance(node, ast.AugAssign) != is_update:
        return None
    operands = (node.target, node.value) if is_update else (node.left, node.right)
    orders = [operands] if is_update or isinstance(node.op, ast.Pow) else [operands, operands[::-1]]
    found = next((pair for pair in orders if _is_sequence(site, pair[1]) and _is_tensor(site, *pair)), None)
    is_still_compiled = not isinstance(node.op, ast.Pow)
    if found is None or (is_still_compiled and PYNATIVE not in site.resolver.ask(Modes).modes_at(node)):
        return None
    tensor, sequence = found
    # In a graph, `asarray` takes only constants.
    if not site.is_pure(tensor) or (is_compiled(site) and not _holds_numbers(site, sequence)):
        return review(f"{SEQUENCE_OPERAND.reason} Make `{site.code(sequence)}` a Tensor of the other's dtype.")
    converted = f"{site.spell('numpy.asarray')}({site.code(sequence)}, {site.operand(tensor)}.dtype)"
    return fix(site.replace(sequence, converted), message=SEQUENCE_OPERAND.reason)


def _is_sequence(site: Site, node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        return False
    made = site.resolver.definition(node)
    is_shape = getattr(made, "attr", "") == "shape" or isinstance(getattr(made, "slice", None), ast.Slice)
    return isinstance(site.value(node), Items) or (is_shape and is_kind(site.value(node), "shape"))


def _holds_numbers(site: Site, node: ast.expr) -> bool:
    items = getattr(site.resolver.definition(node), "elts", None)
    if items:
        return all(_holds_numbers(site, item) for item in items)
    value = site.value(node)
    return is_kind(value.item if isinstance(value, Items) else value, "int", "float", "shape")


def _is_tensor(site: Site, node: ast.expr, sequence: ast.expr) -> bool:
    """A network's input may also be a count, as in `(0, 0) * rank`, and its output a tuple, as in `outs += (y,)`."""
    if not isinstance(site.value(node), TensorValue):
        return False
    if isinstance(site.node.op, ast.Add):
        return _holds_numbers(site, sequence) and not is_kind(site.value(sequence), "shape")
    may_repeat = getattr(site.node, "left", None) is sequence or len(getattr(sequence, "elts", ())) == 1
    is_input = isinstance(node, ast.Name) and INPUT in site.resolver.ask(PossibleDtypes).of(node)
    return not (isinstance(site.node.op, ast.Mult) and may_repeat and is_input)


def _register(rule: Rule, symbols: str) -> None:
    for symbol in symbols.split():
        rule.on_node(_OPERATORS[symbol.rstrip("=")])(partial(convert_sequence, is_update=symbol.endswith("=")))


_register(SEQUENCE_OPERAND, "*")
for _symbols, (_release, _evidence) in _REFUSED.items():
    _reason = f"A list or a tuple is refused by {', '.join(f'`{symbol}`' for symbol in _symbols.split())}."
    _register(SEQUENCE_OPERAND.also(_release, reason=_reason, evidence=_evidence), _symbols)
