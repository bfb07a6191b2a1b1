"""The pass that merges batch normalisation into the convolution before it."""

from __future__ import annotations

import importlib
import warnings
from collections import defaultdict
from typing import Any

from ..edit.settings import set_weights
from ..model import objects
from ..model.errors import RewriteError, RewriteWarning
from ..model.layers import Layer
from ..model.members import Members
from .node import Node
from .passes import out_of_reach, some_of
from .patterns import PatternEngine, substitute
from .tree import SymbolTree, check_tree

Pair = tuple[Node, Node]


def fold_conv_bn(tree: SymbolTree) -> int:
    """Merge each BatchNorm2d into the Conv2d that alone feeds it, for inference. Returns how many were merged.

    A RewriteWarning says which ones are left, and why.
    """
    check_tree(tree)
    if tree.get_origin_network() is None:
        raise RewriteError("folding needs the trained weights: make the tree with SymbolTree.create")
    nn = importlib.import_module("mindspore.nn")
    calls: dict[Layer | None, list[Node]] = defaultdict(list)
    for node in tree.find_nodes(nn.Conv2d):
        calls[node._op.layer].append(node)
    pairs: dict[Layer | None, list[Pair]] = defaultdict(list)
    for match in PatternEngine([nn.Conv2d, nn.BatchNorm2d]).find(tree):
        conv, norm = match.values()
        pairs[conv._op.layer].append((conv, norm))
    causes = {norm: _obstacle(found, calls[layer]) for layer, found in pairs.items() for _, norm in found}
    left: dict[str, list[str]] = defaultdict(list)
    for norm in tree.find_nodes(nn.BatchNorm2d):
        if cause := causes[norm] if norm in causes else _why_unpaired(norm):
            left[cause].append(norm.get_path())
    with tree.transaction():
        for found in (found for found in pairs.values() if not causes[found[0][1]]):
            _fold(tree, found)
    count = sum(not cause for cause in causes.values())
    reports = [f"Skipped {len(paths)} ({some_of(paths)}). Reason: {cause}." for cause, paths in left.items()]
    reports += [f"Could not look into {place}." for place in out_of_reach(tree, nn.BatchNorm2d)]
    if reports:
        warnings.warn(" ".join([f"Folded {count} BatchNorm2d.", *reports]), RewriteWarning, stacklevel=2)
    return count


def _why_unpaired(norm: Node) -> str:
    block, before = norm._op.owner, norm._op.prev
    if (
        isinstance(block, Members)
        and block.layer
        and not block.fluid
        and before.layer
        and "Conv2d" in before.layer.lineage
    ):
        return "other code reaches into the container, and may need the two layers apart"
    feeders = [node for node in norm.get_inputs() if node.is_a("Conv2d")]
    if any(not node.is_a("Conv2d", exact=True) for node in feeders) or not norm.is_a("BatchNorm2d", exact=True):
        return "a subclass may compute something else"
    return "the convolution's result has other users, or other paths lead there" if feeders else "no Conv2d feeds it"


def _obstacle(pairs: list[Pair], calls: list[Node]) -> str | None:
    (first, last), tree = pairs[0], pairs[0][0].get_symbol_tree()
    conv, norm = first.get_instance(), last.get_instance()
    if conv is None or norm is None or tree is None:
        return "the layer is made where it is called"
    if tree.is_shared():
        return "the tree stands for all instances of a class, whose weights differ"
    if norm.training if norm.use_batch_statistics is None else norm.use_batch_statistics:
        return "it uses the statistics of each batch; call set_train(False) first"
    if len(pairs) < len(calls) or not all(other.shares_layer_with(last) for _, other in pairs) or _is_read(first):
        return "the convolution is also used without it"
    if getattr(conv, "data_format", "NCHW") != "NCHW":
        return "the convolution is not in NCHW"
    if objects.hooks(norm) or set(objects.hooks(conv)) - {"_forward_pre_hook"}:
        return "a hook needs the value between the two"
    precisions = [
        (node._op.layer and node._op.layer.precision) or objects.precision(node.get_instance()) for node in pairs[0]
    ]
    return "it computes in another precision" if precisions[1] not in (None, precisions[0]) else None


def _is_read(conv: Node) -> bool:
    """Whether a running method takes the weights of the convolution, or reaches it in another way than by a call."""
    model = conv._op.owner.model
    names = [name for name in (*model.attributes, *model.assigned) if model.current(name) is conv._op.layer]
    uses = (use for name in names for use in model.uses_of(name) if use.own and use.method in model.graphs)
    return any(use.field in ("weight", "bias") or (use.depth and not use.field) for use in uses)


def _fold(tree: SymbolTree, pairs: list[Pair]) -> None:
    first, last = pairs[0]
    weights = _folded(first.get_instance(), last.get_instance())
    if not first.get_instance().has_bias:
        first.set_init_arg("has_bias", True)
    set_weights(first._layer(), weights)
    for conv, norm in pairs:
        call = Node.create_call_cell(
            "LAYER", norm.get_targets(), conv.get_args(), conv.get_kwargs(), layers={"LAYER": conv}
        )
        substitute(tree, [conv._op, norm._op], [call])


def _folded(conv: Any, norm: Any) -> dict[str, Any]:
    gamma, beta, mean, variance = (
        parameter.asnumpy().astype("float64")
        for parameter in (norm.gamma, norm.beta, norm.moving_mean, norm.moving_variance)
    )
    scale = gamma / (variance + norm.eps) ** 0.5
    bias = beta + ((conv.bias.asnumpy() if conv.has_bias else 0) - mean) * scale
    return {"weight": conv.weight.asnumpy() * scale[:, None, None, None], "bias": bias}
