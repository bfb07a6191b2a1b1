from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
from ._pipelines import is_named_as_dataset, without_call

DATASET_METHODS = Rule(
    "dataset-methods",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="Datasets have lost `close_pool`, which did nothing, and `to_device`, which was `device_que`.",
    example="""
          data = ms.dataset.NumpySlicesDataset([1, 2], shuffle=False)
          result = list(data)
        - data.close_pool()
    """,
).gone(
    "dataset.Dataset.set_dynamic_columns dataset.Dataset.dynamic_min_max_shapes DatasetHelper.dynamic_min_max_shapes",
    "declare the dimensions that vary on the network, with `net.set_inputs(Tensor(shape=[None, ...], dtype=...))`",
)


@DATASET_METHODS.on_method("dataset.Dataset.close_pool")
def drop_close_pool(site: CallSite) -> Outcome | None:
    return without_call(site) if site.is_certain or is_named_as_dataset(site) else None


@DATASET_METHODS.on_method("dataset.Dataset.to_device")
def use_device_que(site: CallSite) -> Outcome | None:
    is_likely = not site.positional and (site.node.keywords or is_named_as_dataset(site))
    if isinstance(site.node.func, ast.Attribute) and (site.is_certain or is_likely):
        return fix(site.rename(site.node.func, "device_que"))
    return None
