"""Features that have left the framework. Nothing can be ported, so each says what to do instead."""

from __future__ import annotations

from ...releases import V2_0, V2_10
from ...rewrite.source.syntax import literal
from ..api.porting import last_name
from ..api.rule import Outcome, Rule, fix, manual
from ..api.site import CallSite

QUANTISATION = Rule(
    "quantisation",
    V2_0,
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

_SERVERS = "parameter-server training is gone; remove that branch and train with data parallelism"
PARAMETER_SERVER = Rule(
    "parameter-server",
    V2_10,
    reason="Parameter-server training and its embedding cache are gone.",
    example="""
        - table = nn.EmbeddingLookup(4, 2, "ones", vocab_cache_size=0)
        + table = nn.EmbeddingLookup(4, 2, "ones")
          result = table(Tensor([1, 3], ms.int32))
    """,
)
PARAMETER_SERVER.gone("set_ps_context get_ps_context reset_ps_context parallel._ps_context", _SERVERS)
PARAMETER_SERVER.gone(
    "nn.Optimizer.ps_parameters nn.Optimizer.cache_enable",
    "it was state of parameter-server training; without one, it was False for every parameter",
)


@PARAMETER_SERVER.on_method(*(f"{cls}.set_param_{kind}" for cls in ("nn.Cell", "Parameter") for kind in ("ps", "fl")))
def report_server_call(site: CallSite) -> Outcome | None:
    is_repeat = site.name.startswith("mindspore.Parameter") and not site.is_certain
    return None if is_repeat else manual(f"`{last_name(site)}` is gone in {site.target}: {_SERVERS}")


@PARAMETER_SERVER.on_call("nn.EmbeddingLookup", "nn.EmbeddingLookupThor")
def drop_empty_cache(site: CallSite) -> Outcome | None:
    size = site.arg("vocab_cache_size")
    if size is None or getattr(site.value(size), "canonical", "").startswith("mindspore."):  # 2.10 has a dtype there
        return None
    if literal(size) != 0:
        return manual("the embedding cache is gone: remove `vocab_cache_size`, which does nothing when it is 0")
    arguments = site.arguments()
    arguments.remove(site.passed["vocab_cache_size"])
    return fix(arguments.edit(), message="`vocab_cache_size` is gone, and 0 meant no cache")


REMOVED_IN_2_10 = Rule(
    "removed-in-2.10",
    V2_10,
    reason="A feature has been removed and has no drop-in successor.",
    example="""
          result = ops.ReLUV2().name
    """,
)
REMOVED_IN_2_10.gone("ops.ReLUV2", "use `ops.ReLU`, which returns the output without the mask")
REMOVED_IN_2_10.gone("nn.TensorArray nn.reinforcement", "collect the Tensors in a list and stack them")
REMOVED_IN_2_10.gone(
    "nn.layer.basic.check_dense_input_shape", "it only checked that the rank is 2 or more; delete the call"
)


@REMOVED_IN_2_10.on_method("nn.Cell.set_auto_parallel")
def report_auto_parallel(site: CallSite) -> Outcome:
    return manual(f"`set_auto_parallel` is gone in {site.target}: delete the call, and choose the mode in the context")
