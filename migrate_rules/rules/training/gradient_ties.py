from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.results import operator_call
from ....rewrite.analysis.values import Instance
from ....rewrite.source.syntax import literal
from ...api.porting import last_name, visible_calls
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite, Site

TIES = Rule(
    "gradient-ties",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="Where the inputs of `maximum` or `minimum` are equal, the first got the whole gradient, and each now gets "
    "half. So does a value that lies on a bound of `clip_by_value`.",
    example="""
          def rectified(t):
              return ops.maximum(t, 0.5)
          result = ops.grad(rectified)(x)
    """,
)
_FILLED = {"zeros": 0, "zero": 0, "zeroslike": 0, "ones": 1, "one": 1, "oneslike": 1}
_DIFFERENTIATORS = frozenset({"grad", "valueandgrad", "gradoperation", "vjp", "forwardvalueandgrad"})


@TIES.on_call("ops.Maximum", "ops.Minimum", "ops.maximum", "ops.minimum", "numpy.maximum", "numpy.minimum")
@TIES.on_call("ops.clip_by_value")
def report_tie(site: CallSite) -> Outcome | None:
    """Computed floats are hardly ever equal, and where a ReLU makes them so, no gradient passes on any release.

    That leaves weights that start on the bound, and given inputs whose own gradient is asked for.
    """
    for call in visible_calls(site)[0] if last_name(site)[0].isupper() else [site.node]:
        for operand in call.args:
            bounds = [_filling(site, other) for other in call.args if other is not operand]
            if _starts_at(site, operand, bounds) or _is_differentiated_input(site, operand):
                advice = "To keep the old gradient, write `ops.select(a >= b, a, b)` for the maximum."
                return review(f"`{site.code(operand)}` may be equal to the other input. {TIES.reason} {advice}")
    return None


@TIES.on_call("nn.LeakyReLU")
def report_kink(site: CallSite) -> Outcome | None:
    """The layer is a maximum of its input and a multiple of it, which are equal at zero."""
    siblings = getattr(site.parent(), "elts", None) or getattr(site.parent(), "args", [])
    layers = [before for before, layer in zip(siblings, siblings[1:]) if layer is site.node]
    inputs = [operand for call in visible_calls(site)[0] for operand in call.args]
    layers += (made.func for made in map(site.resolver.definition, inputs) if isinstance(made, ast.Call))
    if any(_starts_as_zeros(site, it) for it in layers) or any(_is_differentiated_input(site, it) for it in inputs):
        advice = "To keep the old gradient, write `ops.select(x > 0, x, alpha * x)`."
        return review(f"its input may be exactly 0, where its slope was alpha and is now (1 + alpha) / 2. {advice}")
    return None


def _starts_as_zeros(site: Site, layer: ast.expr) -> bool:
    keywords = (keyword for made in getattr(site.value(layer), "origins", ()) for keyword in made.keywords)
    return any(keyword.arg == "weight_init" and _filling(site, keyword.value) == 0 for keyword in keywords)


def _filling(site: Site, node: ast.expr) -> float | None:
    """The one number that a Tensor, or a Parameter at its start, is filled with."""
    for _ in range(4):  # as in Parameter(Tensor(np.zeros(...)))
        node = site.resolver.definition(node)
        constant = literal(node)
        if isinstance(constant, (int, float, str)):
            return _FILLED.get(constant.lower()) if isinstance(constant, str) else constant
        if isinstance(constant, (list, tuple)) and constant and constant.count(constant[0]) == len(constant):
            return constant[0] if isinstance(constant[0], (int, float)) else None
        key, inputs = operator_call(node, site.value) if isinstance(node, ast.Call) else ("", [])
        if key not in ("parameter", "tensor", "array", "initializer", "constant", "cast", "astype") or not inputs:
            return _FILLED.get(key)
        node = inputs[0]
    return None


def _starts_at(site: Site, operand: ast.expr, bounds: list[float | None]) -> bool:
    made = site.resolver.definition(operand)
    if not isinstance(made, ast.Call) or site.resolver.canonical(made.func) != "mindspore.Parameter":
        return False
    is_frozen = any(keyword.arg == "requires_grad" and literal(keyword.value) is False for keyword in made.keywords)
    start = _filling(site, made)
    return not is_frozen and start is not None and start in bounds


def _is_differentiated_input(site: Site, operand: ast.expr) -> bool:
    made = site.resolver.definition(operand)
    parts = [made.left, made.right] if isinstance(made, ast.BinOp) else [operand]
    is_input = any(isinstance(binder, ast.arg) for part in parts for binder in site.resolver.storage.binders(part))
    function = site.index.enclosing(operand, ast.FunctionDef)
    if not is_input or function is None:
        return False
    holder = site.parent(function)
    if isinstance(holder, ast.ClassDef) and function.name == "construct":
        starts = [call for call, _ in site.resolver.calls.constructions(holder).invocations]
    else:
        starts = [] if isinstance(holder, ast.ClassDef) else site.resolver.symbols.mentions(function)[0]
    return any(_differentiates_inputs(site, use.node) for use in site.resolver.calls.uses(starts))


def _differentiates_inputs(site: Site, function: ast.expr) -> bool:
    call = site.resolver.view.parent(function)
    if not isinstance(call, ast.Call) or call.args[:1] != [function]:
        return False
    if operator_call(call, site.value)[0] not in _DIFFERENTIATORS:
        return False
    if not isinstance(site.value(call.func), Instance):
        positions = [*call.args[1:2], *(it.value for it in call.keywords if it.arg == "grad_position")]
        return not positions or literal(positions[0]) is not None
    made = (origin.node for origin in origins(site.resolver, call.func) if isinstance(origin.node, ast.Call))
    settings = [{keyword.arg: literal(keyword.value) for keyword in each.keywords} for each in made]
    return any(each.get("get_all") or not each.get("get_by_list") for each in settings)
