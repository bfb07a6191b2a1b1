"""Features that have left the framework. Nothing can be ported, so each says what to do instead."""

from __future__ import annotations

from ....releases import V2_0, V2_1, V2_3, V2_7
from ...api.rule import Outcome, Rule, manual
from ...api.site import CallSite

GRAPH_DATASETS = Rule(
    "graph-datasets",
    V2_1,
    evidence="read in v2.0.0 and v2.1.1 dataset/engine; ran on 2.0 and 2.5",
    reason="The datasets and samplers for graph neural networks have left the framework.",
    example="""
          result = ms.dataset.GraphData.__name__
    """,
).gone(
    "dataset.GraphData dataset.Graph dataset.InMemoryGraphDataset dataset.ArgoverseDataset dataset.SamplingStrategy "
    "dataset.OutputFormat dataset.engine.graphdata",
    "load and sample the graph with NumPy or a graph library, and feed it through `GeneratorDataset`",
)

QUANTISATION = Rule(
    "quantisation",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="The quantisation layers and `mindspore.compression` have left the framework.",
    example="""
          result = nn.DenseQuant(4, 2).cls_name
    """,
).gone(
    "compression nn.layer.quant nn.quant nn.ActQuant nn.Conv2dBnFoldQuant nn.Conv2dBnFoldQuantOneConv "
    "nn.Conv2dBnWithoutFoldQuant nn.Conv2dQuant nn.DenseQuant nn.FakeQuantWithMinMaxObserver nn.MulQuant "
    "nn.TensorAddQuant",
    "quantisation has left the framework; build the float network and quantise it with MindSpore Golden Stick",
)

REMOVED_IN_2_0 = Rule(
    "removed-in-2.0",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="A feature has been removed and has no drop-in successor.",
    example="""
          from mindspore.nn.grad.cell_grad import _VjpInner
          result = _VjpInner().cls_name
    """,
)
REMOVED_IN_2_0.gone("nn.grad.cell_grad._VjpInner", "use `nn.Vjp(fn)(*inputs, v)`, which returns the same pair")
REMOVED_IN_2_0.gone(
    "nn.probability.dpn nn.probability.infer nn.probability.toolbox nn.probability.transforms",
    "only the distributions, bijectors and Bayesian layers are left; write these classes as Cells of your own",
)
REMOVED_IN_2_0.gone("scipy.sparse.linalg", "solve on NumPy arrays with `scipy.sparse.linalg`")
REMOVED_IN_2_0.gone(
    "nn.GlobalBatchNorm",
    "use `nn.SyncBatchNorm`, with `process_groups` (lists of ranks) in place of `device_num_each_group`",
)


REMOVED_IN_2_10 = Rule(
    "removed-in-2.10",
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 ops and nn; ran on 2.0 and 2.5",
    reason="A feature has been removed and has no drop-in successor.",
    example="""
          result = ops.ReLUV2().name
    """,
)
REMOVED_IN_2_10.gone("ops.ReLUV2", "use `ops.ReLU`, which returns the output without the mask")
REMOVED_IN_2_10.gone(
    "nn.layer.basic.check_dense_input_shape", "it only checked that the rank is 2 or more; delete the call"
)


REMOVED_IN_2_7 = REMOVED_IN_2_10.also(
    V2_7,
    reason="`TensorArray` and `Cell.set_auto_parallel` have been removed.",
    evidence="read in v2.6.0 nn; recorded from 2.7",
)
REMOVED_IN_2_7.gone("nn.TensorArray nn.reinforcement", "collect the Tensors in a list and stack them")


@REMOVED_IN_2_7.on_method("nn.Cell.set_auto_parallel")
def report_auto_parallel(site: CallSite) -> Outcome:
    return manual("`set_auto_parallel` is gone from 2.7 on: delete the call, and choose the mode in the context")
