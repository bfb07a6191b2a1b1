"""Names that have moved or been renamed, with nothing else changed."""

from __future__ import annotations

from ....releases import V1_10, V2_0, V2_3
from ...api.rule import Rule
from ..dataset._transforms import PY_HOME, TRANSFORMS, VISION

OLD_PRIMITIVES = Rule(
    "old-primitives",
    V2_0,
    evidence="ran on 1.10 and 2.0",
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
    evidence="ran on 1.10 and 2.0",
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
    evidence="ran on 1.10 and 2.0",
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
    evidence="ran on 1.10 and 2.0",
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
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 ops; ran on 2.0 and 2.5",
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
    evidence="recorded from 1.2 to 1.10",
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

OLDER_PATHS = Rule(
    "older-transform-paths",
    V1_10,
    evidence="recorded from 1.2 to 1.10",
    reason="The image transforms moved from `dataset.transforms.vision` to `dataset.vision` before 1.10.",
    example="""
        - from mindspore.dataset.transforms.vision import Inter
        + from mindspore.dataset.vision import Inter
          result = Inter.BICUBIC.name
    """,
).moves(
    {
        f"{TRANSFORMS}.vision": VISION,
        f"{TRANSFORMS}.PyTensorOperation": f"{TRANSFORMS}.transforms.PyTensorOperation",
    }
)
OLDER_PATHS.gone(
    f"{VISION}.ComposeOp {PY_HOME}.ComposeOp",
    "use `dataset.transforms.Compose`, and give `map` the object itself, not the result of calling it",
)
OLDER_PATHS.gone(
    f"{TRANSFORMS}.Normalize {TRANSFORMS}.ToTensor",
    "take it from `dataset.vision`; after `ToTensor`, `Normalize` needs `is_hwc=False`",
)
