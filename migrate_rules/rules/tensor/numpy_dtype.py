from __future__ import annotations

from ....releases import V2_3
from ....rewrite.analysis.results import dtype_named
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

NUMPY_DTYPE = Rule(
    "numpy-dtype",
    V2_3,
    evidence="read in v2.3.1 core/ops/ops_def, where operators declare their arguments; ran on 2.0 and 2.5",
    in_hook=False,
    reason="`sum`, `cumsum` and `trace` took the name of a dtype, or NumPy's or Python's type. They now take only "
    "MindSpore's.",
    example="""
        - result = x.sum(dtype=np.float16), x.cumsum(0, "int32")
        + result = x.sum(dtype=ms.float16), x.cumsum(0, ms.int32)
    """,
)
_MINDSPORE_NAMES = {"float": "float64", "int": "int64", "bool": "bool_"}


@NUMPY_DTYPE.on_call("numpy.sum", "numpy.cumsum", "numpy.nancumsum", "numpy.trace")
@NUMPY_DTYPE.on_method("Tensor.sum", "Tensor.cumsum", "Tensor.trace")
def name_the_dtype(site: CallSite) -> Outcome | None:
    dtype = site.arg("dtype")
    if dtype is None or not site.is_certain or (site.resolver.canonical(dtype) or "").startswith("mindspore."):
        return None
    text = site.constant(dtype)
    name = text if text in tuple(_MINDSPORE_NAMES) else dtype_named(site.resolver.definition(dtype), site.value)
    return fix(site.replace(dtype, site.spell(_MINDSPORE_NAMES.get(name, name)))) if name else None
