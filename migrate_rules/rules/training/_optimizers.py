"""What is known of an optimizer from outside it."""

from __future__ import annotations

import ast
import re

from ....releases import V1_10, surface
from ....rewrite.analysis.names import lineage, name_of
from ....rewrite.analysis.values import DefinedInstance, Instance, Items, Method, Plain
from ...api.site import Site

OPTIMIZER = name_of("mindspore.nn.Optimizer").canonical
_OPTIMIZER_NAME = re.compile(r"(^|_)opt(im\w*)?($|_|\d)", re.IGNORECASE)


def optimizer_class(site: Site, node: ast.expr) -> str | None:
    """MindSpore's class of an optimizer. For an unknown value whose name says that it is one, the base class."""
    value = site.value(node)
    if value is None or isinstance(value, Method) or (isinstance(value, Instance) and value.cls in lineage(OPTIMIZER)):
        return OPTIMIZER if any(map(_is_named_as_optimizer, (node, site.resolver.definition(node)))) else None
    cls = site.resolver.mindspore_class(node)
    return cls if cls and OPTIMIZER in lineage(cls) else None


def _is_named_as_optimizer(node: ast.expr) -> bool:
    key = getattr(node.slice, "value", "") if isinstance(node, ast.Subscript) else ""
    return bool(_OPTIMIZER_NAME.search(getattr(node, "attr", None) or getattr(node, "id", None) or str(key)))


def settings(site: Site, node: ast.expr, parameter: str) -> list[ast.expr | None] | None:
    """What each construction of an optimizer passes for a parameter; None if the constructions are not all seen."""
    value = site.value(node)
    signature = surface(V1_10).signature(value.cls) if isinstance(value, Instance) else None
    if not isinstance(value, Instance) or not value.origins or signature is None:
        return None
    found = []
    for call in value.origins:
        if ast.Starred in map(type, call.args) or any(keyword.arg is None for keyword in call.keywords):
            return None
        passed = {**dict(zip(signature.positional, call.args)), **{it.arg: it.value for it in call.keywords}}
        found.append(passed.get(parameter))
    return found


def has_schedule(site: Site, node: ast.expr) -> bool | None:
    """Whether the learning rate of an optimizer changes from step to step; None if that cannot be told."""
    rates = settings(site, node, "learning_rate")
    verdicts = {_is_schedule(site, rate) for rate in rates or ()}
    if verdicts == {False}:  # a group of parameters, or the weight decay, may have a schedule of its own
        decays, groups = (settings(site, node, name) or () for name in ("weight_decay", "params"))
        is_grouped = any(
            isinstance(item, ast.Dict) for it in groups if it for item in ast.walk(site.resolver.definition(it))
        )
        return None if is_grouped or any(_is_schedule(site, decay) is not False for decay in decays) else False
    return True if verdicts == {True} else None


def _is_schedule(site: Site, rate: ast.expr | None) -> bool | None:
    made = site.resolver.definition(rate) if rate else None
    maker = (site.resolver.canonical(made.func) or "") if isinstance(made, ast.Call) else ""
    if isinstance(made, ast.Call) and maker == "mindspore.Tensor" and made.args:
        return _is_schedule(site, made.args[0])
    value = site.value(rate)
    if rate is None or (isinstance(value, Plain) and value.kind in ("int", "float")):
        return False
    is_array = isinstance(value, Plain) and value.kind == "array"
    is_made_so = maker.startswith("mindspore.") and maker.endswith("_lr")
    return True if is_array or is_made_so or isinstance(value, (Items, Instance, DefinedInstance)) else None
