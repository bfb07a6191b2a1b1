"""Runs a live network as it was and as it is edited, and compares the outputs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.cell import CellModel
from ..model.errors import RewriteError
from .copying import CellCopier, build_network


def output_difference(model: CellModel, inputs: Sequence[Any]) -> float:
    if not model.network.is_live:
        raise RewriteError("a tree made from source has no weights: compare the files with `msrewrite verify`")
    import numpy as np

    # Copies in inference mode, so that no running statistics change and the original keeps its own mode.
    given = model.network.stand_ins.get(id(model.layer.first_instance), model.layer.first_instance)
    networks = CellCopier(model.network, with_edits=False).copy(given), build_network(model)
    before, after = ([np.asarray(leaf) for leaf in _leaves(net.set_train(False)(*inputs))] for net in networks)
    if [each.shape for each in before] != [each.shape for each in after]:
        return math.inf
    largest = 0.0
    for old, new in zip(before, after):
        differs = (old != new) & ((old == old) | (new == new))  # NaN on both sides is no difference
        gaps = np.abs(old[differs].astype(complex) - new[differs])
        largest = max(largest, float(np.nan_to_num(gaps, nan=math.inf, posinf=math.inf).max(initial=0)))
    return largest


def _leaves(output: Any) -> Iterator[Any]:
    if isinstance(output, (tuple, list, dict)):
        for item in output.values() if isinstance(output, dict) else output:
            yield from _leaves(item)
    elif output is not None:
        yield output.asnumpy() if hasattr(output, "asnumpy") else output
