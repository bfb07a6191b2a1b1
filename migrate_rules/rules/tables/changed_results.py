"""Functions and methods that keep their parameters, but whose result has changed for some inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ....releases import V1_5, V1_6, V1_7, V1_8, V2_0, V2_1, V2_3, V2_4, V2_5, V2_6, V2_10, Release
from ....rewrite.analysis.results import dtype_named, dtype_of, tensor_dtype
from ....rewrite.analysis.values import Items, Value, is_float, is_integer, is_kind
from ...api.porting import is_cast, last_name, visible_calls
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

Test = Callable[[CallSite, list["str | None"]], bool]


class Change(NamedTuple):
    """`applies` gets the site and the dtypes of its inputs, as far as the code shows them."""

    names: str
    release: Release
    evidence: str
    applies: Test
    message: str
    dtype: Callable[[Value], str | None] | None = dtype_of
    """None if `applies` needs no dtypes."""
    until: Release | None = None


def _integers(site: CallSite, dtypes: list[str | None]) -> bool:
    return bool(dtypes) and is_integer(dtypes[0])


def narrow_integers(site: CallSite, dtypes: list[str | None]) -> bool:
    return _integers(site, dtypes) and dtypes[0] != "int64"


def _mixed(site: CallSite, dtypes: list[str | None]) -> bool:
    return len({dtype for dtype in dtypes[:2] if dtype and dtype != "float"}) == 2


def _number_of_another_dtype(site: CallSite, dtypes: list[str | None]) -> bool:
    """A Python float becomes float32, and an int becomes int32."""
    kinds = [getattr(site.value(node), "kind", None) for node in site.positional[:2]]
    for kind, other in zip(kinds, dtypes[:2][::-1]):
        if kind in ("int", "float") and other not in (None, kind, f"{kind}32"):
            return True
    return False


def _power_with_a_number(site: CallSite, dtypes: list[str | None]) -> bool:
    operands = site.positional[: 2 if _integers(site, dtypes) else 1]
    return any(is_kind(site.value(node), "int", "float") for node in operands)


def _takes_a_number(site: CallSite, dtypes: list[str | None]) -> bool:
    inputs = (node for call in visible_calls(site)[0] for node in call.args)
    return any(is_kind(site.value(node), "int", "float") for node in inputs)


def _reduces(site: CallSite, dtypes: list[str | None]) -> bool:
    return site.setting("reduction") in ("mean", "sum")


def _negative_axis(site: CallSite, dtypes: list[str | None]) -> bool:
    return isinstance(axis := site.setting("axis"), int) and axis < 0


def _filters_by_open_prefix(site: CallSite, dtypes: list[str | None]) -> bool:
    prefixes = site.setting("filter_prefix")
    prefixes = prefixes if isinstance(prefixes, (list, tuple)) else [prefixes] * (prefixes is not None)
    return "filter_prefix" in site.passed and not all(isinstance(it, str) and it.endswith(".") for it in prefixes)


def _has_python_floats(site: CallSite, dtypes: list[str | None]) -> bool:
    is_tensor = last_name(site) == "Tensor"
    if not site.positional or (is_tensor and (len(site.passed) > 1 or site.is_unpacked)):
        return False
    data = site.value(site.positional[0])
    takes_their_dtype = is_tensor or isinstance(data, Items)
    while isinstance(data, Items):
        data = data.item
    return is_kind(data, "float") and takes_their_dtype and not is_cast(site, site.node)


_NOW_IN_FLOATS = "on integers this was computed in integers, and now in float32: the result is no longer truncated"
_WIDER = "on integers the result is now int64: cast it to the input's dtype if that matters"
_SEEN_IN_2_0 = "ran on 1.10 and 2.0"
_READ_IN_2_3 = "read in v2.2.14 and v2.3.1; ran on 2.0 and 2.5"
CHANGES = (
    Change(
        "ops.ResizeBilinear ops.ResizeBilinearV2",
        V1_5,
        "read in v1.4.0 and v1.5.0 ops/operations/nn_ops.py",
        lambda site, dtypes: dtypes[:1] == ["float16"],
        "the result was float32 for every input, and now has the input's dtype: cast it if that matters",
    ),
    Change(
        "Tensor Parameter",
        V1_6,
        "read in v1.5.2 and v1.6.2 common/tensor.py; ran on 1.5 and 1.10",
        _has_python_floats,
        "Python floats became float64, and so did all that was computed with them. They now become float32: "
        "pass float32 as the dtype to accept that, or float64 to keep the precision, which few Ascend kernels take",
        dtype=None,
    ),
    Change(
        "nn.LSTM",
        V1_6,
        "read in v1.5.2 nn/layer/lstm.py and v1.6.2 nn/layer/rnns.py; ran on 1.5 and 1.10",
        lambda *_: True,
        "its weights are now `weight_ih_l0`, `weight_hh_l0`, `bias_ih_l0` and so on, so an old checkpoint does not "
        "load into it: split and rename the saved weights, or train again",
    ),
    Change(
        "nn.Cell.register_backward_hook",
        V1_7,
        "read in the release notes of v1.7.0",
        lambda *_: True,
        "the hook now always gets its gradients as tuples, and must return a tuple: check one that takes a Tensor",
    ),
    Change(
        "load_checkpoint",
        V1_8,
        "read in v1.7.1 and v1.8.1 train/serialization.py; ran on 1.5 and 1.10",
        _filters_by_open_prefix,
        '`filter_prefix` matched whole parts of a name, and now any start of it: "fc1" also drops "fc10.weight". '
        'End each prefix that names a layer with a dot, as in "fc1."',
    ),
    Change(
        "ops.matmul",
        V2_0,
        _SEEN_IN_2_0,
        _mixed,
        "inputs of two dtypes now raise: cast both to float32, as it used to",
        tensor_dtype,
    ),
    Change(
        "numpy.isclose",
        V2_0,
        _SEEN_IN_2_0,
        lambda site, dtypes: _mixed(site, dtypes) or _number_of_another_dtype(site, dtypes),
        "inputs of two dtypes now raise: cast both to the wider one",
        tensor_dtype,
    ),
    Change(
        "numpy.power",
        V2_0,
        "ran on 1.10, 2.0 and 2.5",
        _power_with_a_number,
        "with a Python number as the base, or as the exponent of integers, this raises on 2.0: use `ops.pow`",
        tensor_dtype,
        until=V2_5,
    ),
    Change(
        "numpy.roll",
        V2_0,
        _SEEN_IN_2_0,
        lambda site, dtypes: _integers(site, dtypes) or dtypes[:1] == ["bool"],
        "integers and bools came back as float32 and now keep their dtype: cast if it matters",
    ),
    Change(
        "ops.TruncateDiv ops.truncate_div",
        V2_0,
        _SEEN_IN_2_0,
        lambda site, dtypes: any(map(is_float, dtypes)),
        "the quotient of floats was not truncated on CPU, and now is: `ops.RealDiv` gives the old numbers",
    ),
    Change(
        "nn.SmoothL1Loss ops.smooth_l1_loss",
        V2_0,
        _SEEN_IN_2_0,
        _reduces,
        "the reduced loss had shape (1,) and now has shape (): add `.reshape(1)` if it is indexed or concatenated",
    ),
    Change(
        "ops.ResizeNearestNeighborV2",
        V2_1,
        "read in v2.0.0 and v2.1.1; ran on 2.0 and 2.5",
        lambda site, dtypes: site.setting("data_format") == "NHWC",
        "it took channels last by default, and now takes them first: transpose its input and its result",
    ),
    Change(
        "ops.repeat_elements",
        V2_3,
        _READ_IN_2_3,
        _negative_axis,
        "with a negative axis, releases before 2.3 put the copies in the wrong order: "
        "the result changes, which matters to weights trained on the old order",
    ),
    Change("ops.Reciprocal", V2_3, _READ_IN_2_3, _integers, _NOW_IN_FLOATS, tensor_dtype),
    Change("numpy.var numpy.std Tensor.var Tensor.std", V2_3, _READ_IN_2_3, _integers, _NOW_IN_FLOATS),
    Change(
        "numpy.correlate",
        V2_3,
        _READ_IN_2_3,
        lambda site, dtypes: _integers(site, dtypes) and not all(map(is_integer, dtypes[:2])),
        "integers with floats now raise, or cut the floats to integers: cast the first input to a float",
    ),
    Change(
        "numpy.sign",
        V2_3,
        _READ_IN_2_3,
        _integers,
        "integers now come back as float32: cast the result to their dtype",
    ),
    Change(
        "ops.ApplyAdagradDA", V2_3, _READ_IN_2_3, lambda *_: True, "it gave three Tensors and now gives only the first"
    ),
    Change(
        "ops.SearchSorted ops.searchsorted",
        V2_3,
        "read in v2.3.1 ops_func_impl/searchsorted.cc; ran on 2.0, 2.5, 2.7, 2.8, 2.9 and 2.10",
        lambda site, dtypes: site.setting("right") is True,
        "from 2.3 to 2.9, a search on CPU can keep the `right` of an earlier one: use one side in a program",
        until=V2_10,
    ),
    Change(
        "ops.SearchSorted",
        V2_3,
        "read in v2.3.1 ops_func_impl/searchsorted.cc; ran on 2.0 and 2.10",
        lambda site, dtypes: dtype_named(site.arg("dtype") or site.node, site.value) == "int32",
        "with int32 as its dtype this can raise on CPU: leave the dtype out, and cast the result to int32",
    ),
    Change("numpy.trace Tensor.trace", V2_4, "read in v2.3.1 and v2.4.10; ran on 2.0 and 2.5", narrow_integers, _WIDER),
    Change(
        "ops.Range ops.range",
        V2_6,
        "ran on 2.5 and 2.7; 2.6 has no wheel, and is taken to have the change",
        lambda site, dtypes: not dtypes or not (is_float(dtypes[0]) or dtypes[0] == "int64"),
        "with int32 bounds the result is now int64: cast it to int32 if that matters",
    ),
    Change(
        "ops.Xlogy",
        V2_6,
        "ran on 2.5 and 2.7; 2.6 has no wheel, and is taken to have the change",
        _takes_a_number,
        "it no longer takes a Python number as an input: call `ops.xlogy`, which does",
        dtype=None,
    ),
    Change("ops.cumprod Tensor.cumprod", V2_10, "ran on 2.9 and 2.10", narrow_integers, _WIDER),
)

CHANGED_RESULTS = Rule(
    "changed-results",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="For some inputs a function gives another dtype, shape or value. It is reported where the code shows "
    "such inputs.",
    example="""
          result = nn.SmoothL1Loss(reduction="mean")(x, x * 2)
    """,
    evident=False,
)
EARLIER_CHANGED_RESULTS = Rule(
    "earlier-changed-results",
    V1_5,
    reason="As `changed-results`, for the changes that came before 1.10.",
    example="""
          result = Tensor([16777217.0])
    """,
    evident=False,
)
LATER_CHANGED_RESULTS = Rule(
    "later-changed-results",
    V2_1,
    reason="As `changed-results`, for the changes that came after 2.0.",
    example="""
          result = ops.repeat_elements(x, 2, axis=-1)
    """,
    evident=False,
)


def _register(change: Change) -> None:
    def report(site: CallSite) -> Outcome | None:
        if change.release <= site.draft.releases.source.first and not change.until:
            return None  # the engine would drop the finding, and telling dtypes takes long
        if site.receiver:
            inputs = [[site.receiver]] if site.is_certain else []
        elif last_name(site)[0].isupper() and change.dtype:
            inputs = [call.args for call in visible_calls(site)[0]] or [[]]
        else:
            inputs = [site.positional]
        dtypes = ([change.dtype(site.value(node)) for node in nodes] if change.dtype else [] for nodes in inputs)
        return review(change.message) if any(change.applies(site, each) for each in dtypes) else None

    reason = f"{', '.join(f'`{name}`' for name in change.names.split())}: {change.message}."
    rule = next(
        it for it in (LATER_CHANGED_RESULTS, CHANGED_RESULTS, EARLIER_CHANGED_RESULTS) if it.release <= change.release
    )
    part = rule.also(change.release, reason=reason, evidence=change.evidence, until=change.until)
    for name in change.names.split():
        (part.on_method if name.startswith(("Tensor.", "nn.Cell.")) else part.on_call)(name)(report)


for _change in CHANGES:
    _register(_change)
