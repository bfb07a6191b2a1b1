from __future__ import annotations

import ast

from ....releases import V2_2
from ....rewrite.analysis.names import lineage, name_of
from ....rewrite.editing.statements import insert_after, insert_before
from ....rewrite.source.syntax import FUNCTIONS
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

_ADVANCE = "self.assignadd(self.global_step, self.global_step_increase_tensor)"
_NEXT_STEP = "self.global_step + self.global_step_increase_tensor"

OPTIMIZER_STEP = Rule(
    "optimizer-step",
    V2_2,
    evidence="read in v2.1.0 and v2.2.0 nn/optim/optimizer.py; ran on 2.0 and 2.5",
    reason="`Optimizer.get_lr` no longer advances `global_step`, so in an optimizer of your own a schedule of learning "
    "rates or weight decay stays at its first value unless `construct` advances it.",
    example="""
          class Descent(nn.Optimizer):
              def construct(self, gradients):
                  lr = self.get_lr()
        +         self.assignadd(self.global_step, self.global_step_increase_tensor)
                  return ops.assign_sub(self.parameters[0], lr * gradients[0])
          weight = ms.Parameter(x, name="weight")
          optimizer = Descent([1.0, 0.5, 0.25], [weight])
          for _ in range(3):
              optimizer((ops.ones_like(x),))
          result = weight
    """,
    evident=False,
)


@OPTIMIZER_STEP.on_method("nn.Optimizer.get_lr")
def advance_global_step(site: CallSite) -> Outcome | None:
    cls = site.index.enclosing(site.node, ast.ClassDef)
    if cls is None or site.receiver is None or not site.in_network or not _is_optimizer(site, cls):
        return None
    function = next(node for node in site.index.ancestors(site.node) if isinstance(node, FUNCTIONS))
    mentioned = {node.attr for node in ast.walk(function) if isinstance(node, ast.Attribute)}
    if "global_step_increase_tensor" in mentioned:
        return None
    statement = site.index.statement(site.node)
    is_mixed = not OPTIMIZER_STEP.is_in(site.target.releases.first)
    if "global_step" in mentioned or not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Expr)):
        advice = f"add `{_ADVANCE}` after the call"
        if is_mixed:
            advice = f"take `{_NEXT_STEP}` before the call, and assign it to `global_step` after"
        return review(
            "with a schedule, `get_lr()` advances `global_step` up to 2.1, and from 2.2 it does not: "
            f"unless this class advances it itself, {advice}"
        )
    if not is_mixed:
        return fix(insert_after(site.source, statement, [_ADVANCE]))
    # Adding one would count twice where `get_lr` still does it. Setting the step is right on both sides.
    name = "next_step"
    while site.resolver.scopes.is_taken(name):
        name += "_"
    assignment = f"{site.spell('ops.assign')}(self.global_step, {name})"
    before = insert_before(site.source, statement, f"{name} = {_NEXT_STEP}")
    return fix(before, insert_after(site.source, statement, [assignment]))


def _is_optimizer(site: CallSite, cls: ast.ClassDef) -> bool:
    """Whether the call is on `self` in an optimizer."""
    if getattr(site.receiver, "id", None) != "self":
        return False
    base = site.resolver.classes.mindspore_base(cls)
    return base is not None and name_of("mindspore.nn.Optimizer").canonical in lineage(base.canonical)
