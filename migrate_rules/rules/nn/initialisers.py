from __future__ import annotations

import ast

from ....releases import V2_0, V2_1, surface
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.analysis.names import name_of
from ....rewrite.analysis.usage import Call
from ...api.porting import is_alias, pin_defaults
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite, Site

INITIALISERS = Rule(
    "initialisers",
    V2_1,
    evidence="read in v2.0.0 and v2.1.1 nn/layer/basic.py and conv.py; ran on 2.0 and 2.5",
    evident=False,
    reason="Dense and convolution layers started from N(0, 0.01) weights and zero biases; both are now uniform.",
    example="""
        - dense = nn.Dense(64, 256)
        - conv = nn.Conv2d(16, 64, 3)
        + dense = nn.Dense(64, 256, weight_init="normal", bias_init="zeros")
        + conv = nn.Conv2d(16, 64, 3, weight_init="normal")
          result = [round(float(weights.asnumpy().std()), 2) for weights in (dense.weight, dense.bias, conv.weight)]
    """,
)
_LAYERS = ["nn.Dense", *(f"nn.Conv{rank}d{kind}" for rank in "123" for kind in ("", "Transpose"))]


@INITIALISERS.on_call(*_LAYERS)
def keep_initialisers(site: CallSite) -> Outcome | None:
    return _pin_initialisers(site)


def _pin_initialisers(site: CallSite) -> Outcome | None:
    defaults = {"weight_init": site.string("normal")}
    if site.setting("has_bias") is not False:
        defaults["bias_init"] = site.string("zeros")
    return pin_defaults(site, defaults)


@INITIALISERS.on_value(*_LAYERS)
def port_chosen_layer(site: Site) -> Outcome | None:
    """A variable that holds one of these classes or another, by a condition, is called alike for all of them."""
    holder = site.parent() if isinstance(site.parent(), ast.IfExp) else site.node
    target = stored_in(site.resolver, holder)
    reads = reads_of(site.resolver, target) if isinstance(target, ast.Name) else None
    calls = [call for read in reads or () if (call := site.index.call_of(read)) and _holds_only_layers(site, read)]
    if reads and len(calls) == len(reads):
        name, signature = name_of(site.name), surface(V2_0).signature(site.name)
        outcomes = [_pin_initialisers(CallSite(site.draft, Call(call, name), signature)) for call in calls]
        return next(filter(None, outcomes), None)
    advice = 'Where this class is called, pass weight_init="normal" and bias_init="zeros" unless others are passed.'
    return None if is_alias(site, site.node) else review(f"{INITIALISERS.reason} {advice}")


def _holds_only_layers(site: Site, read: ast.expr) -> bool:
    bindings = site.resolver.scopes.reaching(getattr(read, "id", ""), read)
    values = [getattr(site.parent(binding.node), "value", read) for binding in bindings]
    choices = [choice for v in values for choice in ((v.body, v.orelse) if isinstance(v, ast.IfExp) else (v,))]
    return all((site.resolver.canonical(choice) or "").removeprefix("mindspore.") in _LAYERS for choice in choices)
