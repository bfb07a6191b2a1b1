from __future__ import annotations

import ast

from ....releases import V2_2
from ....rewrite.analysis.memory.stale_views import Hazard, StaleViews
from ....rewrite.analysis.memory.weights import is_parameter
from ....rewrite.analysis.values import TensorValue, is_float
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site

SHARED_VIEWS = Rule(
    "shared-views",
    V2_2,
    evidence="read in v2.2.0 _compile_utils.py; ran on 2.0, 2.5, 2.7 and 2.10",
    evident=False,
    reason="Outside compiled code, a slice, `reshape`, `transpose`, `astype`, `Tensor(t)` and the like gave a copy, "
    "and now share memory with their input. Where one of the two is written while the other is still read, a copy "
    "is made.",
    example="""
        - first = x[0]
        + first = x[0].copy()
          x[0] = 0
          result = first
    """,
)


@SHARED_VIEWS.on_found(lambda resolver: resolver.ask(StaleViews).hazards)
def copy_view(site: Site) -> Outcome:
    hazard = site.resolver.ask(StaleViews).hazards[site.node]
    shown = " ".join(site.code(site.node).split())
    cause = f"`{shown}` now shares memory with its source, and {_write(site, hazard)}"
    if hazard.to_copy is None:
        return review(f"{cause}. It is also used to write to the source, so copy it where its old value is needed")
    value = site.value(hazard.to_copy)
    if isinstance(value, TensorValue) and (not is_float(value.dtype) or is_parameter(site.resolver, hazard.to_copy)):
        # `copy` rounds large integers before 2.10, and cuts a Parameter off from its gradient.
        edit = site.replace(hazard.to_copy, f"{site.spell('ops.Identity')}()({site.code(hazard.to_copy)})")
    else:
        edit = site.append(hazard.to_copy, ".copy()")
    return fix(edit, message=f"{cause}; the copy keeps them apart")


def _write(site: Site, hazard: Hazard) -> str:
    if hazard.was_observed:
        return "in the run one of them was written while the other was still read"
    if not isinstance(hazard.write, ast.expr):
        return "training writes to that"
    code = site.resolver.view.module_of(hazard.write).source.code(hazard.write)
    return f"`{' '.join(code.split())}` writes to one of them"
