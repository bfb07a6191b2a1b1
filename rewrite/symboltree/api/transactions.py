"""An edit holds, or raises and leaves the tree as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ..emit.in_place import InPlacePlanner
from ..model.errors import NotInPlaceError, RewriteError
from ..model.network import NetworkModel


@contextmanager
def transaction(network: NetworkModel) -> Iterator[None]:
    is_outermost = not network.journal.depth
    try:
        with network.journal.transaction():
            yield
            if is_outermost and network.needs_check:
                _check_source(network)
    finally:
        if is_outermost:
            network.needs_check = False
            network.restore_parameter_names()


def _check_source(network: NetworkModel) -> None:
    try:
        InPlacePlanner(network).plan()
    except NotInPlaceError as error:
        raise RewriteError(
            f"the source cannot single it out: {error}. Edit such layers all alike in one transaction, edit their "
            "class with get_sub_tree(shared=True), or start from a live network"
        ) from None
