from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.analysis.values import Items, TensorValue
from ...api.porting import use_helper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site

VJP = Rule(
    "vjp",
    V2_0,
    evidence="ran on 1.10 and 2.0",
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
