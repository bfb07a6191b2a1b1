"""Says how two outcomes of one probe differ."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

_NO_KERNEL = re.compile(
    r"Unsupported op|kernel (data )?type|[Ss]elect CPU operator|not (currently )?support(ed)? (on|in) CPU"
    r"|kernel .{0,40}(unregistered|not registered)",
)


class Difference(NamedTuple):
    kind: str
    """One of: raises, no-kernel, structure, shape, dtype, value, distribution."""
    detail: str


def difference(old: dict[str, Any], new: dict[str, Any]) -> Difference | None:
    """The gravest way in which `new` departs from `old`, an outcome with a value."""
    if "error" in new:
        return Difference("no-kernel" if _NO_KERNEL.search(new["error"]) else "raises", new["error"])
    found = _differences(old["value"], new["value"], old["repeats"] and new["repeats"])
    order = ["structure", "shape", "value", "distribution", "dtype"]
    return min(found, key=lambda item: order.index(item.kind), default=None)


def _differences(old: dict[str, Any], new: dict[str, Any], repeats: bool) -> list[Difference]:
    if _structure(old) != _structure(new):
        return [Difference("structure", f"{_structure(old)} -> {_structure(new)}")]
    if "items" in old:
        return [found for pair in zip(old["items"], new["items"]) for found in _differences(*pair, repeats)]
    if "values" not in old:
        return []
    found = [Difference(key, f"{old[key]} -> {new[key]}") for key in ("shape", "dtype") if old[key] != new[key]]
    if old["type"] == "sample":
        # Six standard errors of the mean, which also bound those of the deviation.
        margin = 6 * max(old["values"][1], new["values"][1]) * math.sqrt(2 / math.prod(old["shape"])) + 1e-7
        if any(abs(a - b) > margin for a, b in zip(old["values"], new["values"])):
            detail = "mean {:.3g}, deviation {:.3g} -> {:.3g}, {:.3g}".format(*old["values"], *new["values"])
            found.append(Difference("distribution", detail))
    elif repeats:
        tolerance = 1e-2 if "float16" in (old["dtype"], new["dtype"]) else 2e-4
        unequal = [(a, b) for a, b in zip(old["values"], new["values"]) if not _close(a, b, tolerance)]
        if unequal:
            detail = f"{old['dtype']} {unequal[0][0]} -> {new['dtype']} {unequal[0][1]}"
            found.append(Difference("value", f"{detail} ({len(unequal)} of {len(old['values'])})"))
    return found


def _structure(value: dict[str, Any]) -> str:
    return f"{value['type']}[{len(value['items'])}]" if "items" in value else value["type"]


def _close(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, str) or isinstance(b, str):
        return a == b
    return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 100) or (math.isnan(a) and math.isnan(b))
