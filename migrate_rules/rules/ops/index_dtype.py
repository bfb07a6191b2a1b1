from __future__ import annotations

import ast
from collections.abc import Callable

from ....releases import V2_3
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.editing.statements import insert_after
from ....rewrite.source.syntax import literal
from ...api.porting import last_name, visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site
from ._indices import ignores_dtype

INDEX_DTYPE = Rule(
    "index-dtype",
    V2_3,
    evidence="read in v2.3.0 ops_func_impl/argmax_with_value.cc; ran on 2.0 and 2.5",
    evident=False,
    reason="`ArgMaxWithValue`, `ArgMinWithValue`, `ops.max` and `ops.min` give an int64 index where they gave int32.",
    example="""
          index, value = ops.ArgMaxWithValue(1)(x)
        + index = index.astype(ms.int32)
          result = index, value
    """,
)
_WITH_INT32_INDEX = (
    '''
    def $name(pair):
        """An (index, value) pair with the index as int32."""
        return pair[0].astype(${int32}), pair[1]
    ''',
    '''
    def $name(pair):
        """A (value, index) pair with the index as int32."""
        return pair[0], pair[1].astype(${int32})
    ''',
)


@INDEX_DTYPE.on_call("ops.ArgMaxWithValue", "ops.ArgMinWithValue")
def cast_index(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    if edits := [edit for call in calls if (edit := _index_cast(site, call))]:
        return fix(*edits)
    return review(f"{INDEX_DTYPE.reason} Cast it where this one is called.") if is_handed_on else None


@INDEX_DTYPE.on_call("ops.max", "ops.min")
@INDEX_DTYPE.on_method("Tensor.argmax_with_value", "Tensor.argmin_with_value", "Tensor.max", "Tensor.min")
def cast_second_item(site: CallSite) -> Outcome | None:
    """In code for 2.0 to 2.2. Those calls of 1.x have become the primitives by now."""
    is_pair = last_name(site) not in ("max", "min") or not site.receiver or site.setting("return_indices") is True
    edit = _index_cast(site, site.node, place=1) if is_pair and site.form in ("direct", "method") else None
    return fix(edit) if edit else None


def _index_cast(site: Site, call: ast.Call, place: int = 0) -> AnyEdit | None:
    """`place` is that of the index in the pair."""
    of_value = (1 - place, -1 - place)
    parent, target = site.parent(call), stored_in(site.resolver, call)
    if isinstance(parent, ast.Subscript) and isinstance(item := literal(parent.slice), int):
        is_done = item in of_value or ignores_dtype(site, parent)
        return None if is_done else site.append(parent, f".astype({site.spell('int32')})")
    if isinstance(target, (ast.Tuple, ast.List)) and isinstance(index := target.elts[-place], ast.Name):
        statement = site.index.statement(call)
        block = site.index.block(statement)
        following = "".join(map(site.code, block[block.index(statement) + 1 :][:1]))
        is_cast_next = following.startswith(f"{index.id} = {index.id}.astype(")
        if index.id == "_" or is_cast_next or _every_use(site, index, lambda read: ignores_dtype(site, read)):
            return None
        return insert_after(site.source, statement, [f"{index.id} = {index.id}.astype({site.spell('int32')})"])
    if target and _every_use(site, target, lambda read: literal(getattr(site.parent(read), "slice", None)) in of_value):
        return None
    if isinstance(parent, ast.Expr) or getattr(getattr(parent, "func", None), "id", "").startswith("with_int32_index"):
        return None
    return site.replace(call, f"{site.helper('with_int32_index', _WITH_INT32_INDEX[place])}({site.code(call)})")


def _every_use(site: Site, target: ast.expr, test: Callable[[ast.expr], bool]) -> bool:
    """A variable of the module that the file never reads is there for others to read."""
    reads = reads_of(site.resolver, target) if isinstance(target, ast.Name) else None
    return reads is not None and all(map(test, reads)) and bool(reads or site.index.enclosing(target, ast.FunctionDef))
