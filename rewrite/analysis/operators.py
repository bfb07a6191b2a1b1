"""What MindSpore's operators give on 1.10, from calling each of them there. The tables go by `operator_key`."""

from __future__ import annotations

from functools import cache

# These give a pair, in an order that depends on the release, where their namesakes give one Tensor.
_OWN_KEYS = {"mindspore.ops.max": "maxpair", "mindspore.ops.min": "minpair"}


@cache
def operator_key(dotted: str) -> str:
    """The last part of a name, in lower case without underscores: one key for `P.ReduceSum` and `reduce_sum`."""
    return _OWN_KEYS.get(dotted) or dotted.rpartition(".")[2].replace("_", "").lower()


def table(**kinds: str) -> dict[str, str]:
    """Each of the words, with the keyword that it is listed under."""
    return {name: kind for kind, names in kinds.items() for name in names.split()}


NOT_TENSORS = table(
    shape="shape",
    int="size rank ndim tuplelen itemsize nbytes",
    array="asnumpy numpy",
    other="dtype typeof item tolist name strides requiresgrad issubclass isinstance print partial constexpr "
    "grad valueandgrad vmap vjp gradoperation hypermap map multitypefuncgraph maketuple scalarcast primitive getgrad",
)
WITH_INDICES = {"topk": 1, "sort": 1, "unique": 1, "argmaxwithvalue": 0, "argminwithvalue": 0}
"""Operators that give the values and their int32 indices, by the position of the indices."""

_ON_EACH_FLOAT = (
    "exp exp2 expm1 tensorexp tensorexpm1 log log1p log2 log10 sqrt rsqrt cbrt sin cos tan sinh cosh tanh asin acos "
    "atan asinh acosh atanh arcsin arccos arctan arcsinh arccosh arctanh deg2rad rad2deg radians erf erfc erfinv ceil "
    "rint fix sigmoid softmax logsoftmax softplus softsign softshrink hardshrink hshrink hswish hardswish mish elu "
    "celu gelu fastgelu relu6 l2normalize asfarray"
)
_ON_EACH = (
    "abs absolute neg negative negtensor positive sign square reciprocal inv invert floor round around trunc frac relu "
    "selu hsigmoid depend clipbyvalue clip copy identity value stopgradient oneslike zeroslike transpose t "
    "swapaxes moveaxis rollaxis flip fliplr flipud rot90 tril triu"
)
_ON_PAIRS = (
    "add tensoradd sub subtract tensorsub mul multiply tensormul mulnonan div realdiv tensordiv floordiv floordivide "
    "truncatediv mod fmod floormod truncatemod remainder pow pows power maximum minimum squareddifference bitwiseand "
    "bitwiseor bitwisexor"
)
_REDUCE_ANY = "sum reducesum nansum prod reduceprod mean reducemean average max amax reducemax min amin reducemin ptp"
_REDUCE_FLOATS = "norm lpnorm std var logsumexp nanmax nanmin nanmean nanstd nanvar"
_LOSSES = "binarycrossentropy crossentropy kldiv sparsesoftmaxcrossentropywithlogits"

_DTYPES = table(
    bool="equal notequal greater greaterequal less lessequal ge gt le ne tensorge tensorgt tensorle tensorlt "
    "logicaland logicalor logicalnot isnan isinf isfinite isclose approximateequal isin in1d intopk signbit all any "
    "reduceall reduceany",
    int32="argmax argmin countnonzero digitize lowerbound upperbound",
    int64="nonzero tensorshape dynamicshape dynshape",
    int="argsort argwhere bincount searchsorted multinomial randperm randint uniformint randomcategorical",
    float=f"{_ON_EACH_FLOAT} {_REDUCE_FLOATS} {_LOSSES} standardnormal conv1d conv2d conv3d conv2dtranspose dense "
    "batchnorm1d batchnorm2d layernorm groupnorm embedding resizebilinear resizebilinearv2 avgpool avgpool2d "
    "softmaxcrossentropywithlogits sigmoidcrossentropywithlogits atan2 arctan2 hypot",
    same=f"{_ON_EACH} {_REDUCE_ANY} reshape view flatten ravel squeeze expanddims expandas atleast1d atleast2d "
    "atleast3d broadcastto tile repeat repeatelements cumsum cumprod diff diag diagonal trace gather gathernd gatherd "
    "gatherelements maskedselect slice stridedslice concat concatenate stack hstack vstack dstack columnstack addn pad "
    "split unstack tensorscatterupdate unsortedsegmentsum unsortedsegmentmax unsortedsegmentmin range",
    promoted=f"{_ON_PAIRS} matmul batchmatmul",
    given="cast astype zeros ones fill full eye scalartotensor",
    data="array asarray arange tupletoarray",
)
_SHAPES = table(
    same=f"{_ON_EACH_FLOAT} {_ON_EACH} tensor parameter fromnumpy array asarray cast astype dropout float32 float16",
    broadcast=_ON_PAIRS,
    reduced=f"{_REDUCE_ANY} {_REDUCE_FLOATS} countnonzero",
    loss=_LOSSES,
    losses="softmaxcrossentropywithlogits bceloss smoothl1loss",  # these are not reduced unless that is asked for
    scalar="scalartotensor scalartoarray trace",
    vector="arange linspace range ravel",
    matrix="conv1d conv2d conv3d conv2dtranspose batchnorm1d batchnorm2d dense embedding maxpool maxpool2d avgpool "
    "avgpool2d adaptiveavgpool2d adaptivemaxpool2d batchmatmul",
)


def dtype_rule(key: str) -> str | None:
    """The dtype that an operator gives. If that depends on its arguments, how: it is the "same" as the first one's,
    "promoted" from two, "given" by one of them, or else that of its "data".
    """
    return _DTYPES.get(key) or ("float" if key.endswith("loss") else None)


def shape_rule(key: str) -> str | None:
    """How the number of axes of a result comes about: one of the keywords of `_SHAPES`."""
    return _SHAPES.get(key) or ("loss" if key.endswith("loss") else None)
