"""Ready-made passes. They use nothing but the public API, and so also serve as examples."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from .. import Node, PatternEngine, PatternNode, Replacement, RewriteError, SymbolTree

NodeTest = Callable[[Node], object]


def replace_layers(
    tree: SymbolTree, kind: Any, make: str | Callable[[Node], Any], *, where: NodeTest | None = None
) -> list[Node]:
    """Replace each layer of `kind`, at any depth, and return the new nodes.

    `make` is source, or a function from the old node to a Cell or its source. In source, `LAYER` is the old layer.
    """
    successors: dict[Node, Node] = {}  # by the first call of each old layer: its other calls share the new one
    new_nodes = []
    with tree.transaction():
        for node in tree.find_nodes(kind, where=where):
            first = next(filter(node.shares_layer_with, successors), node)
            cell = "LAYER" if first in successors else make if isinstance(make, str) else make(node)
            layers = {"LAYER": successors.get(first, node)} if isinstance(cell, str) and "LAYER" in cell else None
            new = Node.create_call_cell(cell, node.get_targets(), node.get_args(), node.get_kwargs(), layers=layers)
            owner = node.get_symbol_tree()
            assert owner is not None
            new_nodes.append(owner.replace(node, [new]))
            successors.setdefault(first, new)
    return new_nodes


def wrap_layers(
    tree: SymbolTree, kind: Any, wrapper: str | Callable[[Any], Any], *, where: NodeTest | None = None
) -> list[Node]:
    """Put `wrapper(layer)` in place of each layer of `kind`. For a tree made from source, give the wrapper's name."""
    if isinstance(wrapper, str):
        return replace_layers(tree, kind, f"{wrapper}(LAYER)", where=where)
    if tree.get_origin_network() is None:
        raise RewriteError("a tree made from source has no live layers to wrap: give the wrapper's name as a str")

    def wrapped(node: Node) -> Any:
        if node.get_instance() is None:
            raise RewriteError(f"{node.get_name()!r} is made where it is called, so there is no layer to wrap")
        return wrapper(node.get_instance())

    return replace_layers(tree, kind, wrapped, where=where)


def fold_conv_bn(tree: SymbolTree) -> int:
    """Merge each BatchNorm2d into the Conv2d that alone feeds it, for inference. Returns how many were merged."""
    if tree.get_origin_network() is None:
        raise RewriteError("folding needs the trained weights: make the tree with SymbolTree.create")
    nn = importlib.import_module("mindspore.nn")
    fold = _Fold()
    PatternEngine([nn.Conv2d, PatternNode("norm", nn.BatchNorm2d, predicate=_is_frozen)], fold).apply(tree)
    return fold.count


def _is_frozen(node: Node) -> bool:
    norm, owner = node.get_instance(), node.get_symbol_tree()
    if norm is None or owner is None or owner.is_shared():
        return False
    return not (norm.training if norm.use_batch_statistics is None else norm.use_batch_statistics)


class _Fold(Replacement):
    count = 0

    def build(self, pattern: PatternNode, is_chain_pattern: bool, matched: Any) -> list[Node]:
        first, last = matched.values()
        conv, norm = first.get_instance(), last.get_instance()
        if conv is None or getattr(conv, "data_format", "NCHW") != "NCHW":
            return []
        weight = conv.weight.asnumpy()
        gamma, beta, mean, variance = (
            parameter.asnumpy().astype("float64")
            for parameter in (norm.gamma, norm.beta, norm.moving_mean, norm.moving_variance)
        )
        scale = gamma / (variance + norm.eps) ** 0.5
        bias = beta + ((conv.bias.asnumpy() if conv.has_bias else 0) - mean) * scale
        tensor = importlib.import_module("mindspore").Tensor
        settings = ("in_channels", "out_channels", "kernel_size", "stride", "pad_mode", "padding", "dilation", "group")
        folded = type(conv)(
            **{name: getattr(conv, name) for name in settings},
            has_bias=True,
            weight_init=tensor((weight * scale[:, None, None, None]).astype(weight.dtype)),
            bias_init=tensor(bias.astype(weight.dtype)),
        )
        self.count += 1
        return [Node.create_call_cell(folded, last.get_targets(), first.get_args())]
