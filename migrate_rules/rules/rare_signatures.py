"""Seldom used functions whose parameters changed in a way that no table row describes."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ...releases import V2_0, V2_10
from ...rewrite.analysis.values import Plain
from ..api.porting import as_function, last_name, on_tensor, pin_defaults
from ..api.rule import Outcome, Rule, fix, manual, review
from ..api.site import CallSite

DROPPED = Rule(
    "dropped-parameters",
    V2_0,
    reason="A parameter is gone: the second seed of random functions, the only `data_format` of `BatchNorm3d`, and "
    "the `status` of `amp.all_finite`.",
    example="""
        - result = ops.standard_laplace((2, 3), seed=1, seed2=2).shape
        + result = ops.standard_laplace((2, 3), seed=1).shape
    """,
)
DROPPED.moves({"ops.random_shuffle": "ops.shuffle"})
DROPPED.gone("amp.init_status", "remove the call: `all_finite` needs no status any more")


@DROPPED.on_call("ops.standard_normal", "ops.standard_laplace")
@DROPPED.on_call("ops.random_gamma", "ops.random_shuffle", "nn.BatchNorm3d", "amp.all_finite")
def drop_parameter(site: CallSite) -> Outcome | None:
    name = {"BatchNorm3d": "data_format", "all_finite": "status"}.get(last_name(site), "seed2")
    if name not in site.passed:
        return None
    arguments = site.arguments()
    arguments.remove(site.passed[name])
    if name == "seed2" and site.setting("seed") == 0 and site.setting("seed2") != 0:  # it alone fixed the stream
        seed = site.code(site.arg("seed2") or site.node)
        if "seed" in site.passed:
            arguments.set_value(site.passed["seed"], seed)
        else:
            arguments.add(seed, "seed")
    return fix(arguments.edit(), message=f"`{name}` is gone")


REPLACED = Rule(
    "replaced-parameters",
    V2_0,
    reason="A parameter has been replaced or has lost its default: `SearchSorted(out_int32)`, `JitConfig(task_sink)`, "
    "`export(file_format)`, the names of `swapaxes`, and those of `data_sink`.",
    example="""
        - result = x.swapaxes(axis1=0, axis2=1)
        + result = x.swapaxes(axis0=0, axis1=1)
    """,
)


@REPLACED.on_call("ops.SearchSorted")
def search_dtype(site: CallSite) -> Outcome | None:
    return _switch_to_choice(site, "out_int32", "dtype", lambda on: site.spell("int32" if on else "int64"))


@REPLACED.on_call("JitConfig")
def execution_mode(site: CallSite) -> Outcome | None:
    return _switch_to_choice(site, "task_sink", "exc_mode", lambda on: site.string("auto" if on else "no_sink"))


def _switch_to_choice(site: CallSite, old: str, new: str, choice: Callable[[bool], str]) -> Outcome | None:
    """A boolean has given its place to a parameter of another type. By position, only a boolean is the old one."""
    switch, setting = site.arg(old), site.setting(old)
    is_named = isinstance(site.passed.get(old), ast.keyword)
    if switch is None or not (is_named or isinstance(setting, bool) or site.value(switch) == Plain("bool")):
        return None
    is_known = isinstance(setting, bool)
    code = choice(setting) if is_known else f"{choice(True)} if {site.operand(switch)} else {choice(False)}"
    arguments = site.arguments()
    arguments.set_value(site.passed[old], code)
    if is_named:
        arguments.set_keyword(site.passed[old], new)
    return fix(arguments.edit(), message=f"`{old}` is now `{new}`")


@REPLACED.on_call("export")
def name_the_format(site: CallSite) -> Outcome | None:
    if "file_format" in site.passed or site.double_stars or site.form == "partial":
        return None
    arguments = site.arguments()
    arguments.add(site.string("AIR"), "file_format")
    return fix(arguments.edit(), message="`file_format` has lost its default")


@REPLACED.on_method("Tensor.swapaxes")
def rename_axes(site: CallSite) -> Outcome | None:
    if not isinstance(site.passed.get("axis2"), ast.keyword) or not (site.is_certain or site.in_network):
        return None
    arguments = site.arguments()
    arguments.set_keyword(site.passed["axis2"], "axis1")
    if isinstance(site.passed.get("axis1"), ast.keyword):
        arguments.set_keyword(site.passed["axis1"], "axis0")
    return fix(arguments.edit(), message="`axis1` and `axis2` are now `axis0` and `axis1`")


DATA_SINK = Rule(
    "data-sink",
    V2_0,
    reason="`data_sink(fn, dataset, steps, sink_size, jit)` is now `data_sink(fn, dataset, sink_size, jit_config)`.",
    example="""
          def sink(step, data):
              return ms.data_sink(step, data, 100)
          result = sink.__name__
    """,
    evident=False,
)


@DATA_SINK.on_call("data_sink")
def report_data_sink(site: CallSite) -> Outcome | None:
    if "steps" not in site.passed:
        return None
    advice = "take out `steps`, whose place `sink_size` has taken, and pass `jit_config=JitConfig()` for `jit=True`"
    return review(advice) if len(site.positional) == 3 and not site.node.keywords else manual(advice)


POOL_INDICES = Rule(
    "adaptive-max-pool",
    V2_0,
    reason="`ops.AdaptiveMaxPool2D` has lost `return_indices` and always gives the indices too.",
    example="""
        - result = ops.AdaptiveMaxPool2D((2, 2))(img)
        + result = nn.AdaptiveMaxPool2d((2, 2))(img)
    """,
    evident=False,
)


@POOL_INDICES.on_call("ops.AdaptiveMaxPool2D")
def use_the_layer(site: CallSite) -> Outcome | None:
    """The layer has no weights, takes the same arguments and does as the primitive did."""
    if site.form != "direct":
        return review("on 2.x this always gives (output, indices): use `nn.AdaptiveMaxPool2d`, which does as it did")
    return fix(site.replace(site.node.func, site.spell("nn.AdaptiveMaxPool2d")))


CUSTOM = Rule(
    "custom-operator-type",
    V2_10,
    reason="The default `func_type` of `ops.Custom` went from hybrid to pyfunc.",
    example="""
          def build(kernel):
        -     return ops.Custom(kernel)
        +     return ops.Custom(kernel, func_type="hybrid")
          result = build.__name__
    """,
    evident=False,
)


@CUSTOM.on_call("ops.Custom")
def keep_hybrid(site: CallSite) -> Outcome | None:
    return pin_defaults(site, {"func_type": site.string("hybrid")})


BERNOULLI = Rule(
    "tensor-bernoulli",
    V2_10,
    reason="`Tensor.bernoulli` now takes its probabilities from the Tensor itself; `ops.bernoulli` still takes `p`.",
    example="""
          def draw(t: Tensor):
        -     return t.bernoulli(0.2)
        +     return ops.bernoulli(t, 0.2)
          result = draw.__name__
    """,
    evident=False,
)


@BERNOULLI.on_method("Tensor.bernoulli")
def use_the_function(site: CallSite) -> Outcome | None:
    reason = "call `ops.bernoulli(tensor, p)`, as the method no longer takes `p`"
    return on_tensor(site, lambda: as_function(site, site.spell("ops.bernoulli"), reason))
