from __future__ import annotations

import ast
import re

from ....releases import V2_3
from ....rewrite.analysis.dtypes import COLUMN, INPUT, UNKNOWN, PossibleDtypes, is_fractional, is_whole
from ....rewrite.analysis.results import operator_call
from ....rewrite.analysis.values import Items, TensorValue
from ...api.porting import has_float, is_kind, visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

DIVISION = Rule(
    "integer-division",
    V2_3,
    evidence="read in v2.3.0 ops_func_impl/div.cc; ran on 2.0 and 2.5",
    evident=False,
    reason="Dividing integer Tensors gave a truncated integer, and now gives float32; `RealDiv` still truncates.",
    example="""
        - result = i / 2, ops.Div()(i, i[0])
        + result = ops.RealDiv()(i, 2), ops.RealDiv()(i, i[0])
    """,
)


# An input of a network that goes by such a name is taken to hold whole numbers.
_COUNTS = re.compile(r"(^|_)(labels?|index|indices|idx|inds?|ids?|steps?|epoch|counts?|lens?|lengths?|num)(_|\d|$)")
_INDEXED_BY_SECOND_INPUT = ("gather", "gathernd", "take")


def _may_be_integers(site: Site, operands: list[ast.expr], *, any_input: bool = False) -> bool:
    """Whether the code shows a way for both operands to be whole numbers, and one of them a Tensor."""
    if len(operands) != 2 or has_float(site, operands[::-1]):  # the divisor is usually the quicker to tell
        return False
    tensors = [operand for operand in operands if any_input or isinstance(site.value(operand), TensorValue)]
    if not tensors:
        return False
    possible = {}
    for operand in operands[::-1]:
        possible[operand] = site.resolver.ask(PossibleDtypes).of(operand)
        if (known := possible[operand] - {UNKNOWN}) and all(map(is_fractional, known)):
            return False
    for tensor in tensors:
        if any(map(is_whole, possible[tensor])):
            return True
        others = [each for each in operands if each is not tensor and isinstance(site.value(each), TensorValue)]
        if not any(possible[other] == {UNKNOWN} for other in others):
            if COLUMN in possible[tensor] or (INPUT in possible[tensor] and (any_input or _is_count(site, tensor))):
                return True
    return False


def _is_count(site: Site, operand: ast.expr) -> bool:
    """Whether a variable in the operand is named as a count or an index, or is used as an index."""
    for name in (node for node in ast.walk(operand) if isinstance(node, ast.Name)):
        if isinstance(site.value(name), TensorValue):
            reads = [
                read for it in site.resolver.storage.binders(name) for read in site.resolver.storage.reads(it) or ()
            ]
            if _COUNTS.search(name.id.lower()) or any(_is_index(site, read) for read in reads):
                return True
    return False


def _is_index(site: Site, node: ast.expr) -> bool:
    parent = site.resolver.view.parent(node)
    key, inputs = operator_call(parent, site.value) if isinstance(parent, ast.Call) else ("", [])
    places = [1] if key in _INDEXED_BY_SECOND_INPUT else [0] if key in ("onehot", "embedding") else []
    return getattr(parent, "slice", None) is node or any(inputs[place : place + 1] == [node] for place in places)


@DIVISION.on_call("ops.Div")
def use_real_div(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    if site.form != "direct":
        return None
    if is_handed_on or any(len(it.args) != 2 or _may_be_integers(site, it.args, any_input=True) for it in calls):
        return fix(site.replace(site.node.func, site.spell("ops.RealDiv")))
    return None


@DIVISION.on_call("ops.div", "ops.divide", "ops.true_divide")
def divide_with_real_div(site: CallSite) -> Outcome | None:
    operands = [operand for name in ("input", "other", "dividend", "divisor") if (operand := site.arg(name))]
    if "rounding_mode" in site.passed or site.form != "direct":
        return None
    if not site.is_unpacked and not _may_be_integers(site, operands, any_input=True):
        return None
    if site.node.keywords and len(operands) == 2:
        return fix(site.replace(site.node, f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"))
    return fix(site.replace(site.node.func, f"{site.spell('ops.RealDiv')}()"))


@DIVISION.on_method("Tensor.div", "Tensor.divide", "Tensor.true_divide")
def divide_receiver_with_real_div(site: CallSite) -> Outcome | None:
    operands = [site.receiver, *site.positional] if site.receiver else []
    if site.node.keywords or site.has_star or not site.is_certain or not _may_be_integers(site, operands):
        return None
    return fix(site.replace(site.node, f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"))


@DIVISION.on_node(ast.Div)
def divide_integer_tensors(site: Site) -> Outcome | None:
    """`RealDiv` does what `/` did for every dtype, so it is right even where the Tensors turn out to be floats."""
    node = site.node
    operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.target, node.value]
    if not _may_be_integers(site, operands):
        return None
    if not (isinstance(node, ast.BinOp) or site.is_pure(node.target)):
        return review(f"{DIVISION.reason} Write `a = ops.RealDiv()(a, b)` for `a /= b`.")
    if any(isinstance(site.value(it), Items) or is_kind(site, it, "shape", "array") for it in operands):
        return review(f"{DIVISION.reason} Make both operands Tensors, and divide with `ops.RealDiv()`.")
    quotient = f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"
    return fix(
        site.replace(node, quotient if isinstance(node, ast.BinOp) else f"{site.code(node.target)} = {quotient}")
    )
