from __future__ import annotations

from ....releases import V2_0
from ...api.porting import is_used_as_one_tensor, last_name, one_minus, through_wrapper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

DROPOUT_FUNCTIONS = Rule(
    "dropout-functions",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.dropout`, `dropout2d` and `dropout3d` returned the output and the mask, and now only the output.",
    example="""
        - output, mask = ops.dropout(ops.ones((2, 500), ms.float32), p=0.2)
        + output, mask = ops.Dropout(keep_prob=0.8)(ops.ones((2, 500), ms.float32))
          result = output.shape, output.max()
    """,
)
_PRIMITIVES = {"dropout": "ops.Dropout", "dropout2d": "ops.Dropout2D", "dropout3d": "ops.Dropout3D"}
wrap_values(DROPOUT_FUNCTIONS, *(f"ops.{name}" for name in _PRIMITIVES))


@DROPOUT_FUNCTIONS.on_call(*(f"ops.{name}" for name in _PRIMITIVES))
def keep_the_pair(site: CallSite) -> Outcome | None:
    if is_used_as_one_tensor(site) or isinstance(site.setting("seed0"), bool):  # 2.x has `training` there
        return None
    tensor, rate = site.arg("x"), site.arg("p")
    if tensor is None or site.is_unpacked or not site.can_reorder(map(site.arg, site.passed)):
        return through_wrapper(site)
    settings = [f"keep_prob={one_minus(site, rate) if rate else 0.5}"]
    settings += [f"{name.title()}={site.code(seed)}" for name in ("seed0", "seed1") if (seed := site.arg(name))]
    primitive = site.spell(_PRIMITIVES[last_name(site)])
    return fix(site.replace(site.node, f"{primitive}({', '.join(settings)})({site.code(tensor)})"))
