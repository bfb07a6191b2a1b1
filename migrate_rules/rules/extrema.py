"""Maxima, minima and their indices."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ...releases import V2_0, V2_10
from ...rewrite.analysis.flow import reads_of, stored_in
from ...rewrite.editing.edits import Edit
from ...rewrite.editing.statements import insert_after
from ...rewrite.source.syntax import literal
from ..api.porting import (
    as_primitive,
    is_cast,
    last_name,
    on_tensor,
    pin_defaults,
    visible_calls,
    wrap_values,
)
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import CallSite, Site

MAX_MIN = Rule(
    "max-min-pair",
    V2_0,
    evident=False,
    reason="`ops.max`, `ops.min` and `Tensor.arg*_with_value` returned (index, value), and now return (value, index).",
    example="""
        - index, value = ops.max(x, 1)
        + index, value = ops.ArgMaxWithValue(1)(x)
          result = index, value
    """,
)
wrap_values(MAX_MIN, "ops.max", "ops.min")


@MAX_MIN.on_call("ops.max", "ops.min")
@MAX_MIN.on_method("Tensor.argmax_with_value", "Tensor.argmin_with_value")
def keep_order(site: CallSite) -> Outcome | None:
    """The primitives have kept the order. No other library has methods of these names, so any receiver will do."""
    if "axis" in site.passed and site.setting("axis") is None:  # 1.x took only an int
        return None
    return as_primitive(site, "ops.ArgMaxWithValue" if "max" in last_name(site) else "ops.ArgMinWithValue")


ARGMAX = Rule(
    "argmax",
    V2_0,
    evident=False,
    reason="`argmax` gives int64 where it gave int32, and the functions no longer default to the last axis.",
    example="""
        - result = ops.argmax(x), ops.argmin(x), x.argmax(1)
        + result = ops.Argmax()(x), ops.argmin(x, axis=-1), x.argmax(1).astype(ms.int32)
    """,
)
wrap_values(ARGMAX, "ops.argmax", "ops.argmin")


@ARGMAX.on_call("ops.argmax")
def keep_argmax(site: CallSite) -> Outcome | None:
    is_new_form = site.setting("axis") is None or isinstance(site.setting("output_type"), bool)
    return None if is_new_form else as_primitive(site, "ops.Argmax")


@ARGMAX.on_call("ops.argmin")
def keep_last_axis(site: CallSite) -> Outcome | None:
    return as_primitive(site, "ops.Argmin") if site.is_unpacked else pin_defaults(site, {"axis": "-1"})


@ARGMAX.on_call("numpy.argmax")
@ARGMAX.on_method("Tensor.argmax")
def keep_int32(site: CallSite) -> Outcome | None:
    def port() -> Outcome | None:
        if site.form == "partial" or _ignores_dtype(site, site.node):
            return None
        message = "`argmax` now gives int64; the cast keeps int32"
        return fix(site.append(site.node, f".astype({site.spell('int32')})"), message=message)

    return on_tensor(site, port)


def _ignores_dtype(site: Site, node: ast.AST) -> bool:
    parent = site.parent(node)
    is_index = isinstance(parent, ast.Subscript) and parent.slice is node
    return is_index or is_cast(site, node) or isinstance(parent, (ast.Compare, ast.FormattedValue, ast.Expr))


AXIS = Rule(
    "reduction-axis",
    V2_10,
    evident=False,
    reason="`Tensor.max(1)` and `min(1)` now return (values, indices) when run eagerly; with `axis=` they do not.",
    example="""
        - result = x.max(1), x.min(0, True), x.argmax().astype(ms.int32)
        + result = x.max(axis=1), x.min(axis=0, keepdims=True), x.argmax(None).astype(ms.int32)
    """,
)


@AXIS.on_method("Tensor.max", "Tensor.min")
def name_axis(site: CallSite) -> Outcome | None:
    def port() -> Outcome:
        if site.has_star:
            return review(f"{AXIS.reason} Pass the axis by keyword.")
        arguments = site.arguments()
        for name, argument in site.passed.items():
            arguments.set_keyword(argument, name)
        return fix(arguments.edit(), message=AXIS.reason)

    is_one_axis = site.positional and (
        site.has_star or site.setting("axis") is ... or type(site.setting("axis")) is int
    )
    return on_tensor(site, port) if is_one_axis else None


@AXIS.on_method("Tensor.argmax")
def flatten_explicitly(site: CallSite) -> Outcome | None:
    """Only `None` by position means all elements in both modes."""

    def port() -> Outcome:
        arguments = site.arguments()
        arguments.set_keyword(site.passed["axis"], None) if site.passed else arguments.add("None")
        return fix(
            arguments.edit(), message="in graph mode, `argmax()` now takes the last axis instead of all elements"
        )

    return on_tensor(site, port) if not site.positional and site.setting("axis") is None else None


INDEX_DTYPE = Rule(
    "index-dtype",
    V2_10,
    evident=False,
    reason="`ArgMaxWithValue` and `ArgMinWithValue` give an int64 index where they gave int32.",
    example="""
          index, value = ops.ArgMaxWithValue(1)(x)
        + index = index.astype(ms.int32)
          result = index, value
    """,
)
_WITH_INT32_INDEX = '''
    def $name(pair):
        """An (index, value) pair with the index as int32."""
        return pair[0].astype(${int32}), pair[1]
'''


@INDEX_DTYPE.on_call("ops.ArgMaxWithValue", "ops.ArgMinWithValue")
def cast_index(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    if edits := [edit for call in calls if (edit := _index_cast(site, call))]:
        return fix(*edits)
    return review(f"{INDEX_DTYPE.reason} Cast it where this one is called.") if is_handed_on else None


def _index_cast(site: Site, call: ast.Call) -> Edit | None:
    parent, target = site.parent(call), stored_in(site.resolver, call)
    if isinstance(parent, ast.Subscript) and isinstance(item := literal(parent.slice), int):
        is_done = item in (1, -1) or _ignores_dtype(site, parent)
        return None if is_done else site.append(parent, f".astype({site.spell('int32')})")
    if isinstance(target, (ast.Tuple, ast.List)) and isinstance(index := target.elts[0], ast.Name):
        statement = site.index.statement(call)
        block = site.index.block(statement)
        following = "".join(map(site.code, block[block.index(statement) + 1 :][:1]))
        is_cast_next = following.startswith(f"{index.id} = {index.id}.astype(")
        if index.id == "_" or is_cast_next or _every_use(site, index, lambda read: _ignores_dtype(site, read)):
            return None
        return insert_after(site.source, statement, [f"{index.id} = {index.id}.astype({site.spell('int32')})"])
    if target and _every_use(site, target, lambda read: literal(getattr(site.parent(read), "slice", None)) in (1, -1)):
        return None
    if isinstance(parent, ast.Expr) or getattr(getattr(parent, "func", None), "id", "").startswith("with_int32_index"):
        return None
    return site.replace(call, f"{site.helper('with_int32_index', _WITH_INT32_INDEX)}({site.code(call)})")


def _every_use(site: Site, target: ast.expr, test: Callable[[ast.expr], bool]) -> bool:
    """A variable of the module that the file never reads is there for others to read."""
    reads = reads_of(site.resolver, target) if isinstance(target, ast.Name) else None
    return reads is not None and all(map(test, reads)) and bool(reads or site.index.enclosing(target, ast.FunctionDef))
