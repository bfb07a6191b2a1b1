from __future__ import annotations

from ....releases import V2_3, V2_8
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.numpy_scalars import scalar_operands
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site

NUMPY_SCALAR = Rule(
    "numpy-scalar",
    V2_3,
    until=V2_8,
    evident=False,
    evidence="read in v2.3.1 core/ops/ops_def, where operators declare their operands; ran on 2.0, 2.5, 2.7 and 2.8",
    reason="From 2.3 to 2.7, arithmetic and comparisons of a Tensor raise for a NumPy scalar such as `np.float32`.",
    example="""
          scale = np.array([1, 3], np.float32).mean()
        - result = x * scale
        + result = x * scale.item()
    """,
)


@NUMPY_SCALAR.on_found(lambda resolver: resolver.ask(scalar_operands))
def convert_scalar(site: Site) -> Outcome | None:
    if PYNATIVE not in site.resolver.ask(Modes).modes_at(site.node):
        return None
    if site.resolver.ask(scalar_operands)[site.node]:
        return fix(site.append(site.node, ".item()"))
    return review(f"{NUMPY_SCALAR.reason} Where `{site.code(site.node)}` is one, make it a Python number.")
