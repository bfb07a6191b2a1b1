"""Names that have moved or been renamed, with nothing else changed."""

from __future__ import annotations

import ast

from ...releases import V1_10, V2_0, V2_10
from ...rewrite.source.syntax import literal
from ..api.rule import Outcome, Rule, fix
from ..api.site import CallSite, Site

OLD_PRIMITIVES = Rule(
    "old-primitives",
    V2_0,
    reason="These operators are deprecated under their early names, and some fail when they are called.",
    example="""
        - rows = ops.Unpack()(ops.TensorAdd()(x, x))
        - result = ops.GatherV2()(ops.Pack()(rows), Tensor([2, 0]), 0)
        + rows = ops.Unstack()(ops.Add()(x, x))
        + result = ops.Gather()(ops.Stack()(rows), Tensor([2, 0]), 0)
    """,
).moves(
    {
        "ops.TensorAdd": "ops.Add",
        "ops.GatherV2": "ops.Gather",
        "ops.Pack": "ops.Stack",
        "ops.Unpack": "ops.Unstack",
        "ops.Gelu": "ops.GeLU",
        "ops.FastGelu": "ops.FastGeLU",
        "ops.DynamicShape": "ops.TensorShape",
        "ops.pack": "ops.stack",
    }
)

CHECKPARAM = Rule(
    "checkparam",
    V2_0,
    reason="The methods of `Validator` and the members of `Rel` are now functions and constants of `_checkparam`.",
    example="""
        - from mindspore._checkparam import Rel, Validator as validator
        - result = validator.check_int(3, 1, Rel.GE, "groups")
        + from mindspore import _checkparam as validator
        + result = validator.check_int(3, 1, validator.GE, "groups")
    """,
)
CHECKPARAM.moves({"_checkparam.Validator": "_checkparam"})
CHECKPARAM.moves({"_checkparam.Rel": "_checkparam"}, inline=True)

INNER_OPERATORS = Rule(
    "inner-operators",
    V2_0,
    reason="These operators are no longer public, and are found in `ops.operations._inner_ops`.",
    example="""
        + from mindspore.ops.operations import _inner_ops
        - result = ops.IsSubClass()(x.dtype, ms.float_)
        + result = _inner_ops.IsSubClass()(x.dtype, ms.float_)
    """,
).moves(
    {
        f"ops.{name}": f"ops.operations._inner_ops.{name}"
        for name in "IsSubClass IsInstance SameTypeShape CheckBprop issubclass_ isinstance_".split()
    }
    | {"ops.same_type_shape": "ops.operations._inner_ops.same_type_shape_"}
)

MOVED_IN_2_0 = Rule(
    "moved-in-2.0",
    V2_0,
    reason="A module, class or function has moved.",
    example="""
        - from mindspore.nn.metrics.metric import Metric
        + from mindspore.train.metrics.metric import Metric
          result = issubclass(nn.Accuracy, Metric)
    """,
).moves(
    {
        f"nn.metrics.{module}": f"train.metrics.{module}"
        for module in (
            "accuracy auc bleu_score confusion_matrix cosine_similarity dice error fbeta hausdorff_distance loss "
            "mean_surface_distance metric occlusion_sensitivity perplexity precision recall roc "
            "root_mean_square_surface_distance topk"
        ).split()
    }
    | {"ops.core": "ops.composite.base.core", "ops.ms_hybrid": "ops.kernel", "ops.shard": "shard"}
)

MOVED_IN_2_10 = Rule(
    "moved-in-2.10",
    V2_10,
    reason="A module, class or function has moved.",
    example="""
        - result = ops.neg_tensor(x)
        + result = ops.neg(x)
    """,
).moves(
    {
        "ops.neg_tensor": "ops.neg",
        "ops.BNTrainingReduce": "ops.deprecated.BNTrainingReduce",
        "ops.BNTrainingUpdate": "ops.deprecated.BNTrainingUpdate",
    }
)

BEFORE_1_10 = Rule(
    "before-1.10",
    V1_10,
    reason="A name of an early 1.x release was already gone in 1.10.",
    example="""
        - from mindspore.nn.loss.loss import _Loss
        + from mindspore.nn.loss.loss import LossBase
        - result = _Loss().reduce
        + result = LossBase().reduce
    """,
).moves(
    {
        "nn.loss.loss._Loss": "nn.LossBase",
        "_checkparam.check_integer": "_checkparam.check_int",
    }
)
BEFORE_1_10.gone(
    "ops.ControlDepend ops.operations.ControlDepend ops.functional.control_depend",
    "operators with side effects now run in order by themselves; elsewhere use `ops.depend(value, earlier)`",
)
BEFORE_1_10.gone("_checkparam.check_float_positive", "use `check_positive_float(value, name)`, with the value first")
BEFORE_1_10.gone("_checkparam.check_float_legal_value", "use `check_is_float(value, name)`, with the value first")

TENSOR_TYPE = Rule(
    "tensor-type",
    V2_0,
    reason="The type object `dtype.tensor` is now `tensor_type`, and the class `tensor_type` is now `TensorType`.",
    example="""
        - result = isinstance(ops.typeof(x), type(ms.dtype.tensor)), isinstance(ops.typeof(x), ms.dtype.tensor_type)
        + result = isinstance(ops.typeof(x), type(ms.dtype.tensor_type)), isinstance(ops.typeof(x), ms.dtype.TensorType)
    """,
).moves({"common.dtype.tensor": "common.dtype.tensor_type", "dtype.tensor": "dtype.tensor_type"})


@TENSOR_TYPE.on_name("common.dtype.tensor_type")
def tensor_class(site: Site) -> Outcome | None:
    """Only a class can be called or be the second argument of isinstance, so these uses are evidently of 1.x."""
    node = site.parent() if isinstance(site.parent(), ast.Tuple) else site.node
    call = site.parent(node)
    if not isinstance(call, ast.Call):
        return None
    is_checked = site.resolver.canonical(call.func) == "builtins.isinstance" and call.args[1:] == [node]
    if not is_checked and call.func is not node:
        return None
    if isinstance(site.node, ast.Attribute):
        return fix(site.rename(site.node, "TensorType"))
    return fix(site.replace(site.node, site.spell("common.dtype.TensorType")))


TUPLE_LEN = Rule(
    "tuple-len",
    V2_0,
    reason='There is no primitive named "tuple_len" any more; `len` does the same.',
    example="""
          class Count(nn.Cell):
              def __init__(self):
                  super().__init__()
        -         self.count = ops.Primitive("tuple_len")
        +         self.count = len
              def construct(self, *inputs):
                  return inputs[0] * self.count(inputs)
          result = Count()(x, x)
    """,
)


@TUPLE_LEN.on_call("ops.Primitive")
def use_len(site: CallSite) -> Outcome | None:
    if site.form == "direct" and literal(site.arg("name")) in ("tuple_len", "list_len"):
        return fix(site.replace(site.node, "len"))
    return None
