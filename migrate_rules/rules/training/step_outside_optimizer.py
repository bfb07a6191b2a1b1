from __future__ import annotations

import ast

from ....releases import V2_2
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.analysis.values import DefinedInstance
from ...api.rule import Outcome, Rule, review
from ...api.site import Site
from ._optimizers import OPTIMIZER, has_schedule, optimizer_class

OUTSIDE = Rule(
    "step-outside-optimizer",
    V2_2,
    evident=False,
    reason="An optimizer's `global_step` counted the calls of `get_lr()` under a schedule, and now counts the updates.",
    evidence="ran on 2.0 and 2.5; read in v2.2.0 nn/optim/optimizer.py",
    example="""
          optimizer = nn.SGD([ms.Parameter(x, name="weight")], [0.4, 0.3, 0.2])
          result = [optimizer.get_lr().asnumpy().copy() for _ in range(3)]
    """,
)
_ALWAYS_COUNTED = frozenset(f"mindspore.nn.{name}" for name in ("ASGD", "Lamb", "LARS", "Rprop"))
_WRITERS = ("assign_value", "set_data")


@OUTSIDE.on_attribute("get_lr")
def report_get_lr(site: Site) -> Outcome | None:
    receiver, call = site.node.value, site.index.call_of(site.node)
    if call is None or call.args or not optimizer_class(site, receiver) or _is_overridden(site):
        return None
    if (_is_self(site) and site.in_network) or has_schedule(site, receiver) is False:
        return None  # the first is for the rule optimizer-step
    target = stored_in(site.resolver, call)
    if any(map(_is_written, map(site.parent, (reads_of(site.resolver, target) if target else None) or [call]))):
        return None  # only a constant rate is a Parameter that can be written
    return review(
        "if the optimizer has a schedule, each call of `get_lr()` moved it one step on. From 2.2 only an update does, "
        "so the rates differ: check that the schedule has one value for each update"
    )


@OUTSIDE.on_attribute("global_step")
def report_global_step(site: Site) -> Outcome | None:
    receiver = site.node.value
    cls = optimizer_class(site, receiver)
    if cls is None or cls in _ALWAYS_COUNTED or _is_written(site.parent()) or _is_overridden(site):
        return None
    owner = site.value(receiver)
    if isinstance(owner, DefinedInstance) and (cls == OPTIMIZER or not _runs_built_in_update(site, owner.cls)):
        return None
    if has_schedule(site, receiver):
        return None
    return review(
        "with a constant learning rate, the optimizer's `global_step` stayed 0. From 2.2 it counts the updates: "
        "check what depends on it, and remove any code that advances it by hand"
    )


def _is_self(site: Site) -> bool:
    receiver = site.node.value
    is_super = isinstance(receiver, ast.Call) and getattr(receiver.func, "id", None) == "super"
    return is_super or site.resolver.module.class_of_self(receiver) is not None


def _is_overridden(site: Site) -> bool:
    owner = site.value(site.node.value)
    return isinstance(owner, DefinedInstance) and bool(
        site.resolver.storage.attribute_binders(owner.cls, site.node.attr)
    )


def _is_written(holder: ast.AST) -> bool:
    return isinstance(holder, ast.Attribute) and holder.attr in _WRITERS


def _runs_built_in_update(site: Site, cls: ast.ClassDef) -> bool:
    own = site.resolver.classes.members(cls, "construct")
    return not own or any(getattr(node, "attr", None) == "construct" for method in own for node in ast.walk(method))
