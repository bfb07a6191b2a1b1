"""Methods whose receiver may or may not be a Tensor."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ...rewrite.analysis.values import TensorValue
from .rule import Outcome, review
from .site import CallSite, Site


def on_tensor(site: CallSite, port: Callable[[], Outcome | None], *, suggestive: bool = False) -> Outcome | None:
    """Port a method call whose receiver is evidently a Tensor, and report one whose place or arguments suggest so."""
    if site.is_certain:
        return port()
    if (
        site.receiver
        and (site.in_network or suggestive or _is_made_from_tensor(site, site.receiver))
        and (outcome := port())
    ):
        receiver = " ".join(site.code(site.receiver).split())
        return review(f"if `{receiver}` is a MindSpore Tensor, annotate it as one and run again: {outcome.message}")
    return None


def _is_made_from_tensor(site: Site, node: ast.expr) -> bool:
    made = site.resolver.definition(node)
    return isinstance(made, ast.Call) and any(isinstance(site.value(argument), TensorValue) for argument in made.args)
