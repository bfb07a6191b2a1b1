from __future__ import annotations

import ast

from ....releases import V2_1
from ....rewrite.analysis.memory.weights import SETTERS, TiedWeights
from ....rewrite.analysis.values import Method, TensorValue
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

SHARED_WEIGHTS = Rule(
    "shared-weights",
    V2_1,
    evidence="ran on 2.0, 2.5, 2.7 and 2.10",
    evident=False,
    reason="`set_data` and `load_param_into_net` now keep the memory that they are given, so training one network also "
    "changes another that got the same weights, or the checkpoint itself. Such weights are copied.",
    example="""
          student, teacher = nn.Dense(4, 1, "ones", "ones"), nn.Dense(4, 1, "zeros", "ones")
        - teacher.weight.set_data(student.weight.data)
        + teacher.weight.set_data(student.weight.data.copy())
          ops.AssignAdd()(student.weight, ops.ones_like(student.weight))
          result = teacher.weight
    """,
)


@SHARED_WEIGHTS.on_attribute(*SETTERS)
def copy_tensor(site: Site) -> Outcome | None:
    call, receiver = site.index.call_of(site.node), site.value(site.node.value)
    is_parameter = receiver is None or isinstance(receiver, (TensorValue, Method))
    if not (call and is_parameter and (given := _held_elsewhere(site, call))):
        return None
    message = "the Parameter would now share this Tensor's memory, so that training either changes both"
    if isinstance(site.value(given), TensorValue) or getattr(given, "attr", None) in ("data", "weight", "bias"):
        return fix(site.append(given, ".copy()"), message=message)
    return review(f"if `{site.code(given)}` is a Tensor that is used again, pass a `.copy()` of it: {message}")


@SHARED_WEIGHTS.on_call("load_param_into_net")
def copy_checkpoint(site: CallSite) -> Outcome | None:
    if (given := _held_elsewhere(site, site.node)) is None:
        return None
    message = "these weights are used again, and training would now change them; the network gets a copy"
    return fix(site.replace(given, f"{site.spell(':copy.deepcopy')}({site.code(given)})"), message=message)


def _held_elsewhere(site: Site, call: ast.Call) -> ast.expr | None:
    weights = site.resolver.ask(TiedWeights)
    given = weights.given(call)
    return given if given and not isinstance(given, ast.Starred) and weights.is_held_elsewhere(call, given) else None
