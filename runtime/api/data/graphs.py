"""A graph that is stored in a MindRecord file, with one row for each node and each edge."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, export
from ...core.arguments import typed
from ...core.registry import member
from ...formats import record_format

_NO_NODE = -1


@export("dataset.GraphData")
class GraphData:
    def __init__(self, dataset_file: str, num_parallel_workers: int | None = None) -> None:
        self._nodes: dict[int, record_format.Row] = {}
        self._neighbours: dict[int, list[int]] = defaultdict(list)
        for shard in record_format.open_shards(typed("dataset_file", dataset_file, str)):
            for row in shard:
                if row["attribute"] == "n":
                    self._nodes[row["first_id"]] = row
                else:
                    self._neighbours[row["second_id"]].append(row["third_id"])

    def __getattr__(self, name: str) -> Any:
        return member("dataset.GraphData", name)

    def _node(self, number: int) -> record_format.Row:
        if number not in self._nodes:
            raise RuntimeError(f"the graph has no node {number}")
        return self._nodes[number]

    def get_all_nodes(self, node_type: int) -> np.ndarray:
        typed("node_type", node_type, int)
        if not (found := [number for number, node in self._nodes.items() if node["type"] == node_type]):
            raise RuntimeError(f"the graph has no node of type {node_type}")
        return np.array(found, np.int32).squeeze()

    def get_all_neighbors(self, node_list: Any, neighbor_type: int, output_format: Any = None) -> np.ndarray:
        """A row for each node: itself, the ends of its edges, and padding."""
        if output_format is not None:
            raise NotImplementedInRuntime("'output_format' of GraphData.get_all_neighbors")
        rows = [
            [self._node(number)["first_id"]]
            + [other for other in self._neighbours[number] if self._node(other)["type"] == neighbor_type]
            for number in typed("node_list", node_list, list, np.ndarray)
        ]
        width = max(map(len, rows))
        return np.array([row + [_NO_NODE] * (width - len(row)) for row in rows], np.int32).squeeze()

    def get_node_feature(self, node_list: Any, feature_types: Any) -> list[np.ndarray]:
        numbers = np.array(typed("node_list", node_list, list, np.ndarray))
        return [self._feature(numbers, kind) for kind in typed("feature_types", feature_types, list, np.ndarray)]

    def _feature(self, numbers: np.ndarray, kind: int) -> np.ndarray:
        """It is zero for the padding, and for a node that lacks it."""
        column = f"node_feature_{kind}"
        known = {number: node[column] for number, node in self._nodes.items() if kind in node["node_feature_index"]}
        if not known:
            raise RuntimeError(f"no node has the feature {kind}")
        zeros = np.zeros_like(next(iter(known.values())))
        return np.array([known.get(number, zeros) for number in numbers.flat]).reshape(*numbers.shape, -1).squeeze()
