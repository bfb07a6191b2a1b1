from __future__ import annotations

import ast
from functools import partial

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import Site
from ._libraries import moved, ports, renames

ALIASES = Rule(
    "numpy-aliases",
    V2_0,
    reason="A new installation brings a NumPy that has lost `np.int`, `np.float` and other aliases of Python's types.",
    evidence="ran on NumPy 1.23, 1.26 and 2.4",
    example="""
        - result = np.zeros(2, dtype=np.float), x.asnumpy().astype(np.int), i.asnumpy().astype(np.bool)
        + result = np.zeros(2, dtype=float), x.asnumpy().astype(int), i.asnumpy().astype(bool)
    """,
)
renames(
    ALIASES,
    "numpy",
    {
        **{name: f":builtins.{name}" for name in ("int", "float", "complex", "object", "str")},
        "unicode": ":builtins.str",
        "alen": ":builtins.len",
        "loads": ":pickle.loads",
        "typeDict": "sctypeDict",
    },
)


def _as_scalar(site: Site) -> Outcome:
    call = site.index.call_of(site.node)
    if call is None or len(call.args) != 1 or isinstance(call.args[0], ast.Starred):
        return manual("`numpy.asscalar` is gone: call the array's method `item()`")
    return fix(site.replace(call, f"{site.operand(call.args[0])}.item()"), message="`numpy.asscalar(a)` is `a.item()`")


ports(ALIASES, "numpy", {"asscalar": _as_scalar, "MachAr": lambda _: manual("`numpy.MachAr` is gone: use `finfo`")})

# NumPy 2 has `bool` and `long` again, as types of its own. As a dtype, each means the same as Python's type.
_RETURNED = {"bool": "builtins.bool", "long": "builtins.int"}
AS_DTYPES = ALIASES.also(
    V2_0, reason="NumPy 1.24 to 1.26 lack `np.bool` and `np.long`.", evidence=ALIASES.evidence, in_hook=False
)
AS_TYPES = ALIASES.also(
    V2_0,
    reason="`np.bool` and `np.long` were Python's types, and are NumPy's own in NumPy 2.",
    evidence=ALIASES.evidence,
    evident=False,
)


def _is_dtype(site: Site) -> bool:
    holder = site.parent()
    holder = site.parent(holder) if isinstance(holder, ast.Tuple) else holder
    if isinstance(holder, ast.Call):
        return holder.func is not site.node and getattr(holder.func, "id", None) not in ("isinstance", "issubclass")
    return isinstance(holder, ast.keyword)


def _port_dtype(site: Site, new: str, *, as_dtype: bool) -> Outcome | None:
    return moved(site, "numpy", new) if _is_dtype(site) == as_dtype else None


for _rule in (AS_DTYPES, AS_TYPES):
    ports(
        _rule,
        "numpy",
        {old: partial(_port_dtype, new=new, as_dtype=_rule is AS_DTYPES) for old, new in _RETURNED.items()},
    )
