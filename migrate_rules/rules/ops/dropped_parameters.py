from __future__ import annotations

from ....releases import V2_0, V2_10
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite

DROPPED = Rule(
    "dropped-parameters",
    V2_0,
    evidence="ran on 1.10 and 2.0",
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


CONTEXT_OPTIONS = DROPPED.also(
    V2_10, reason="`set_context` refuses `precompile_only` and `grad_for_scalar`.", evidence="ran on 2.9 and 2.10"
)
_INSTEAD = {
    "precompile_only": "set the environment variable MS_DEV_PRECOMPILE_ONLY",
    "grad_for_scalar": "pass each number whose gradient is needed as a Tensor",
}


@CONTEXT_OPTIONS.on_call("set_context")
def drop_option(site: CallSite) -> Outcome | None:
    name = next((name for name in _INSTEAD if name in site.passed), None)
    if name is None:
        return None
    if site.constant(site.arg(name)) is not False:
        return manual(f"`{name}` is gone: remove it, and {_INSTEAD[name]}")
    arguments = site.arguments()
    arguments.remove(site.passed[name])
    return fix(arguments.edit(), message=f"`{name}` is gone, and False was its default")
