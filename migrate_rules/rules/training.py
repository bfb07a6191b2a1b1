"""Checkpoints, gradients, and training behaviour that no edit can keep."""

from __future__ import annotations

import ast

from ...releases import V2_0
from ...rewrite.analysis.flow import reads_of, stored_in
from ...rewrite.analysis.values import Items, TensorValue
from ...rewrite.source.syntax import literal
from ..api.porting import use_helper, wrap_values
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import CallSite, Site

LOAD_PARAMS = Rule(
    "load-params",
    V2_0,
    evident=False,
    reason="`load_param_into_net` returned the names that it did not load; it now returns a pair of lists.",
    example="""
        - result = ms.load_param_into_net(nn.BatchNorm1d(2), {})
        + result = ms.load_param_into_net(nn.BatchNorm1d(2), {})[0]
    """,
)
wrap_values(LOAD_PARAMS, "load_param_into_net")


@LOAD_PARAMS.on_call("load_param_into_net")
def take_first_list(site: CallSite) -> Outcome | None:
    parent, target = site.parent(), stored_in(site.resolver, site.node)
    takes_one_list = isinstance(parent, ast.Subscript) and literal(parent.slice) in (0, 1)
    if takes_one_list or isinstance(parent, ast.Expr) or isinstance(target, (ast.Tuple, ast.List)):
        return None
    if site.form == "partial":
        return review(f"{LOAD_PARAMS.reason} Take [0] where the result is used.")
    is_local = isinstance(target, ast.Name) and site.index.enclosing(target, ast.FunctionDef) is not None
    is_unused = target is not None and is_local and not reads_of(site.resolver, target)
    return None if is_unused else fix(site.append(site.node, "[0]"))


VJP = Rule(
    "vjp",
    V2_0,
    evident=False,
    reason="`ops.vjp` took the vector and returned the gradient; it now returns a function. `nn.Vjp` is as it was.",
    example="""
        - result = ops.vjp(nn.ReLU(), x, x)
        + result = nn.Vjp(nn.ReLU())(x, x)
    """,
)
_VJP = '''
    def $name(fn, inputs, v):
        """The output of fn, and the product of v with its Jacobian."""
        inputs = inputs if isinstance(inputs, (tuple, list)) else (inputs,)
        return ${nn.Vjp}(fn)(*inputs, v)
'''
# Graph mode cannot make an nn.Vjp.
_COMPILED_VJP = '''
    def $name(fn, inputs, v):
        """The output of fn, and the product of v with its Jacobian, for use inside a network."""
        inputs = inputs if isinstance(inputs, (tuple, list)) else (inputs,)
        gradient = ${ops.GradOperation}(get_all=len(inputs) > 1, sens_param=True)
        return fn(*inputs), gradient(fn)(*inputs, v)
'''


def _use_vjp_helper(site: Site) -> Outcome:
    return use_helper(site, "network_vjp", _COMPILED_VJP) if site.in_network else use_helper(site, "vjp_product", _VJP)


wrap_values(VJP, "ops.vjp", port=_use_vjp_helper)


@VJP.on_call("ops.vjp")
def use_vjp_cell(site: CallSite) -> Outcome | None:
    target = stored_in(site.resolver, site.node)
    if isinstance(target, ast.Tuple) and any(map(site.index.call_of, reads_of(site.resolver, target.elts[-1]) or ())):
        return None  # the second result is called, as in 2.x
    function, inputs, vector = (site.arg(name) for name in ("fn", "inputs", "v"))
    value = None if site.in_network else site.value(inputs)
    if not (function and inputs and vector) or site.node.keywords or not isinstance(value, (Items, TensorValue)):
        return _use_vjp_helper(site)
    spread = f"*{site.operand(inputs)}" if isinstance(value, Items) else site.code(inputs)
    if isinstance(inputs, (ast.Tuple, ast.List)):
        spread = ", ".join(map(site.code, inputs.elts))
    return fix(site.replace(site.node, f"{site.spell('nn.Vjp')}({site.code(function)})({spread}, {site.code(vector)})"))


SGD_GROUPS = Rule(
    "sgd-group-decay",
    V2_0,
    evident=False,
    reason="`nn.SGD` ignored the `weight_decay` of a parameter group; it now applies it.",
    example="""
          weight = ms.Parameter(x, name="weight")
          nn.SGD([{"params": [weight], "weight_decay": 0.5}], learning_rate=0.1)((x,))
          result = weight
    """,
)


@SGD_GROUPS.on_call("nn.SGD")
def report_group_decay(site: CallSite) -> Outcome | None:
    groups = site.arg("params")
    made = site.resolver.definition(groups) if groups else None
    if isinstance(made, ast.Call) and getattr(made.func, "attr", "") in ("trainable_params", "get_parameters"):
        return None
    # Groups are often built step by step or in another function, so the key may be anywhere in the file.
    is_written_out = isinstance(made, ast.List) and made.elts and made is groups
    nodes = ast.walk(made) if made and is_written_out else site.index.nodes(ast.Dict)
    keys = (key for node in nodes if isinstance(node, ast.Dict) for key in node.keys)
    comes_from_elsewhere = isinstance(made, ast.Call) and "group" in site.code(made.func).lower()
    if not comes_from_elsewhere and not any(literal(key) == "weight_decay" for key in keys):
        return None
    return review(f"{SGD_GROUPS.reason} If a group sets one, training changes; remove the key to keep the old numbers.")


SMOOTHING = Rule(
    "weighted-smoothing",
    V2_0,
    evident=False,
    reason="With class weights and label smoothing together, cross entropy now weights the smoothing term too.",
    example="""
          loss = nn.CrossEntropyLoss(weight=Tensor([1.0, 2.0, 0.5, 3.0], ms.float32), label_smoothing=0.1)
          result = loss(x, Tensor([3, 0, 1], ms.int32))
    """,
)


@SMOOTHING.on_call("nn.CrossEntropyLoss", "ops.cross_entropy")
def report_weighted_smoothing(site: CallSite) -> Outcome | None:
    if site.setting("weight") is None or site.setting("label_smoothing") == 0:
        return None
    return review(f"{SMOOTHING.reason} The loss differs unless all weights are equal; no setting restores it.")
