from __future__ import annotations

import ast

from ....releases import V2_2
from ....rewrite.analysis.memory.stale_views import Hazard, StaleViews, taken_over
from ....rewrite.analysis.memory.weights import is_parameter
from ....rewrite.analysis.values import TensorValue, is_float
from ....rewrite.editing.node_edits import NodeEdit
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
    return fix(_copy(site, hazard.to_copy), message=f"{cause}; the copy keeps them apart")


@SHARED_VIEWS.on_found(taken_over)
def copy_assigned_value(site: Site) -> Outcome:
    message = "assigning to `[...]` now ties the target to the memory of this Tensor; the copy keeps them apart"
    return fix(_copy(site, site.node), message=message)


def _copy(site: Site, node: ast.expr) -> NodeEdit:
    value = site.value(node)
    if isinstance(value, TensorValue) and (not is_float(value.dtype) or is_parameter(site.resolver, node)):
        # `copy` rounds large integers before 2.10, and cuts a Parameter off from its gradient.
        return site.replace(node, f"{site.spell('ops.Identity')}()({site.code(node)})")
    return site.append(node, ".copy()")


def _write(site: Site, hazard: Hazard) -> str:
    if hazard.was_observed:
        return "in the run one of them was written while the other was still read"
    if not isinstance(hazard.write, ast.expr):
        return "training writes to that"
    code = site.resolver.view.module_of(hazard.write).source.code(hazard.write)
    return f"`{' '.join(code.split())}` writes to one of them"
