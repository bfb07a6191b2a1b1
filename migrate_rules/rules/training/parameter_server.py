from __future__ import annotations

from ....releases import V2_7
from ....rewrite.source.syntax import literal
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite

_SERVERS = "parameter-server training is gone; remove that branch and train with data parallelism"
PARAMETER_SERVER = Rule(
    "parameter-server",
    V2_7,
    evidence="read in v2.6.0 nn/cell.py; recorded from 2.7",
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
    return None if is_repeat else manual(f"`{last_name(site)}` is gone from 2.7 on: {_SERVERS}")


@PARAMETER_SERVER.on_call("nn.EmbeddingLookup", "nn.EmbeddingLookupThor")
def drop_empty_cache(site: CallSite) -> Outcome | None:
    size = site.arg("vocab_cache_size")
    if size is None or getattr(site.value(size), "canonical", "").startswith("mindspore."):  # 2.7 has a dtype there
        return None
    if literal(size) != 0:
        return manual("the embedding cache is gone: remove `vocab_cache_size`, which does nothing when it is 0")
    arguments = site.arguments()
    arguments.remove(site.passed["vocab_cache_size"])
    return fix(arguments.edit(), message="`vocab_cache_size` is gone, and 0 meant no cache")
