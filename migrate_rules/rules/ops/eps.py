from __future__ import annotations

from ....releases import V2_2
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

EPS = Rule(
    "eps",
    V2_2,
    evidence="read in v2.1.0 and v2.2.0 eps_cpu_kernel.cc; ran on 2.0 and 2.5",
    evident=False,
    reason="`ops.Eps` gave 2**-16 for float32 and 2**-14 for float16; it now gives 2**-23 and 2**-10.",
    example='''
        + def eps_like(x):
        +     """A Tensor like x, filled with what ops.Eps gave in MindSpore 1.x."""
        +     exponent = -14 if x.dtype == ms.float16 else -16 if x.dtype == ms.float32 else -52
        +     return ops.fill(x.dtype, x.shape, 2.0**exponent)
        - result = ops.Eps()(x) * 1000
        + result = eps_like(x) * 1000
    ''',
)
_EPS_LIKE = '''
    def $name(x):
        """A Tensor like x, filled with what ops.Eps gave in MindSpore 1.x."""
        exponent = -14 if x.dtype == ${float16} else -16 if x.dtype == ${float32} else -52
        return ${ops.fill}(x.dtype, x.shape, 2.0**exponent)
'''


@EPS.on_call("ops.Eps")
def keep_epsilon(site: CallSite) -> Outcome | None:
    return fix(site.replace(site.node, site.helper("eps_like", _EPS_LIKE))) if site.form == "direct" else None
