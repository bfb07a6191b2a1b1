from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.flow import stored_in
from ....rewrite.analysis.names import CELL, is_mindspore, lineage
from ....rewrite.analysis.values import Plain
from ...api.porting import one_minus
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

DROPOUT = Rule(
    "dropout-layer",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`nn.Dropout(keep_prob)` is deprecated in favour of `p`, the probability of dropping.",
    example="""
        - layer = nn.Dropout(keep_prob=0.9).set_train()
        + layer = nn.Dropout(p=0.1).set_train()
          result = layer(ops.ones((50, 50), ms.float32)).max()
    """,
)
_DROPOUT = "mindspore.nn.Dropout"

SECOND_PARAMETER = DROPOUT.also(
    V2_0,
    reason="The second parameter of `nn.Dropout` was `dtype`, and is now `p`.",
    evidence="ran on 1.10 and 2.0",
    evident=False,
)


@SECOND_PARAMETER.on_call("nn.Dropout")
def name_the_dtype(site: CallSite) -> Outcome | None:
    dtype = site.passed.get("dtype")
    if not isinstance(dtype, ast.expr) or isinstance(site.value(dtype), Plain):
        return None
    arguments = site.arguments()
    arguments.set_keyword(dtype, "dtype")
    is_dtype = is_mindspore(site.resolver.canonical(dtype) or "")
    return fix(arguments.edit(), message="`dtype` has moved, so it is passed by keyword", evident=is_dtype)


@DROPOUT.on_call("nn.Dropout")
def drop_probability(site: CallSite) -> Outcome | None:
    arguments, keep = site.arguments(), site.arg("keep_prob")
    if len(site.positional) > 1 or site.form != "direct" or site.is_unpacked or _keep_prob_is_read(site):
        return None
    if keep is None:
        arguments.add("0.5", "p")
    else:
        arguments.set_keyword(site.passed["keep_prob"], "p")
        arguments.set_value(site.passed["keep_prob"], one_minus(site, keep))
    return fix(arguments.edit(), message="`keep_prob` is deprecated; `p` is 1 - keep_prob")


def _keep_prob_is_read(site: CallSite) -> bool:
    """With `p=`, the attribute `keep_prob` stays at 0.5, so code that reads it must keep the old spelling."""
    target = stored_in(site.resolver, site.node)
    holder = getattr(target, "attr", None) or getattr(target, "id", None)
    return any(_may_be_layer(site, node.value, holder) for node in site.resolver.view.outside_attributes("keep_prob"))


def _may_be_layer(site: CallSite, owner: ast.expr, holder: str | None) -> bool:
    """An owner of unknown type is a layer if it goes by this layer's name, is an item of a container, or was tested."""
    resolver = site.resolver
    if (cls := resolver.mindspore_class(owner)) not in (None, CELL):
        return _DROPOUT in lineage(cls or "")
    name = getattr(owner, "attr", None) or getattr(owner, "id", None)
    if isinstance(owner, ast.Subscript) or (name and name in (holder, "cell", "layer")):
        return True
    index = resolver.view.module_of(owner).index
    tests = (call for node in index.names.get("isinstance", ()) if (call := index.call_of(node)) and call.args[1:])
    classes = (cls for test in tests if getattr(test.args[0], "id", "") == name for cls in ast.walk(test.args[1]))
    return _DROPOUT in map(resolver.canonical, classes)
