from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Outcome, Rule
from ...api.site import CallSite
from ._pipelines import MAP
from .column_order import port_order, target_takes_it

OPTIONAL_ORDER = Rule(
    "optional-column-order",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="Up to 2.6 `map` takes `column_order` only while it is None, so code for 1.x in which it may be None is "
    "ported as by `column-order`.",
    example="""
          def negated(data, narrow):
        -     data = data.map(np.negative, "a", column_order=["a"] if narrow else None)
        +     data = data.map(np.negative, "a")
        +     if narrow:
        +         data = data.project(["a"])
              return list(data)
          result = [negated(ms.dataset.NumpySlicesDataset({"a": [1], "b": [2]}), narrow) for narrow in (True, False)]
    """,
    evident=False,
)


@OPTIONAL_ORDER.on_method(MAP)
def project_optional_columns(site: CallSite) -> Outcome | None:
    return port_order(site) if target_takes_it(site) else None
