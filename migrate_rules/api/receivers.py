"""Methods whose receiver may or may not be a Tensor."""

from __future__ import annotations

from collections.abc import Callable

from ...rewrite.analysis.tensor_doubt import TensorDoubt
from .rule import Outcome, review
from .site import CallSite


def on_tensor(site: CallSite, port: Callable[[], Outcome | None]) -> Outcome | None:
    """Port a method call whose receiver is known to be a Tensor, and report one whose receiver may be."""
    if site.is_certain:
        return port()
    if site.receiver and site.resolver.ask(TensorDoubt).may_hold_tensor(site.receiver) and (outcome := port()):
        receiver = " ".join(site.code(site.receiver).split())
        return review(f"if `{receiver}` is a MindSpore Tensor, annotate it as one and run again: {outcome.message}")
    return None
