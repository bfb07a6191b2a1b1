from __future__ import annotations

from ....releases import V2_3
from ....rewrite.analysis.values import TensorValue
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

LAZY_INITIALIZER = Rule(
    "lazy-initializer",
    V2_3,
    evident=False,
    evidence="read in v2.2.14 and v2.3.1 common/tensor.py; ran on 2.0, 2.5 and 2.10",
    reason="A Tensor from `initializer` drew its values when one of its methods was called. Such a method now gives "
    "zeros, or raises, unless `init_data` was called first.",
    example="""
          from mindspore.common.initializer import initializer
        - result = initializer("ones", (1, 4)).reshape(-1)
        + result = initializer("ones", (1, 4)).init_data().reshape(-1)
    """,
)
_NEED_NO_HELP = frozenset("init_data to_tensor asnumpy shape dtype size ndim init has_init".split())


@LAZY_INITIALIZER.on_call("common.initializer.initializer")
def draw_the_values(site: CallSite) -> Outcome | None:
    view = site.resolver.view
    holders = (view.parent(node) for node, wraps in site.resolver.calls.uses([site.node]) if not wraps)
    attributes = {getattr(holder, "attr", "shape") for holder in holders}
    if site.form != "direct" or "init_data" in attributes or attributes <= _NEED_NO_HELP:
        return None
    is_given = isinstance(site.value(site.arg("init")), TensorValue)  # that Tensor is returned as it is
    return None if is_given else fix(site.append(site.node, ".init_data()"))
