from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import DefinedInstance
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, manual, review
from ...api.site import Site
from ._optimizers import OPTIMIZER, optimizer_class, settings

VHAT = Rule(
    "adam-vhat",
    V2_0,
    evident=False,
    reason="`nn.Adam` has `vhat`, and saves it in checkpoints, only with `use_amsgrad=True`.",
    evidence="ran on 1.10 and 2.0",
    example="""
          result = nn.Adam([ms.Parameter(x, name="weight")]).vhat[0].name
    """,
)
_ADVICE = 'otherwise it held only zeros: remove this use, or make it with `parameters.clone("vhat", init="zeros")`'


@VHAT.on_attribute("vhat")
def report_vhat(site: Site) -> Outcome | None:
    receiver = site.node.value
    owner = site.value(receiver)
    if optimizer_class(site, receiver) not in ("mindspore.nn.Adam", OPTIMIZER) or _is_under_amsgrad(site):
        return None
    if isinstance(owner, DefinedInstance) and site.resolver.storage.attribute_binders(owner.cls, "vhat"):
        return None
    flags = {literal(flag) if flag else False for flag in settings(site, receiver, "use_amsgrad") or ()}
    if flags == {True}:
        return None
    message = f"Adam has `vhat` only with `use_amsgrad=True`; {_ADVICE}"
    return manual(message, evident=True) if flags == {False} else review(message)


def _is_under_amsgrad(site: Site) -> bool:
    tests = (node.test for node in site.index.ancestors(site.node) if isinstance(node, (ast.If, ast.IfExp)))
    return any("amsgrad" in (code := site.code(test)) or "vhat" in code for test in tests)
