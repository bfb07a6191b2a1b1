from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.editing.import_items import change_imports
from ...api.porting import is_alias, is_cast, is_kind, visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

SCALAR_TO_TENSOR = Rule(
    "scalar-to-tensor",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`scalar_to_array` is deprecated, and later fails. `scalar_to_tensor` needs the dtype to keep an int.",
    example="""
        - result = ops.scalar_to_array(0.5), ops.ScalarToArray()(3)
        + result = ops.scalar_to_tensor(0.5), ops.ScalarToTensor()(3, ms.int32)
    """,
).moves({"ops.scalar_to_array": "ops.scalar_to_tensor", "ops.ScalarToArray": "ops.ScalarToTensor"})

_KEEPS_INT = "an int was int32, and becomes float32 unless the dtype is given"
_BY_TYPE = '''
    def $name(value):
        """A 0-d Tensor: int32 for an int, and float32 for a float."""
        if isinstance(value, int):
            return ${ops.scalar_to_tensor}(value, ${int32})
        return ${ops.scalar_to_tensor}(value)
'''


def _dtype_edit(site: Site, call: ast.Call) -> AnyEdit | None:
    if len(call.args) + len(call.keywords) != 1:
        return None
    scalar = (call.args or [call.keywords[0].value])[0]
    if is_kind(site, scalar, "float") or (is_cast(site, call) and not is_kind(site, scalar, "int")):
        return None
    if isinstance(scalar, ast.Starred) or (call.keywords and call.keywords[0].arg is None):
        return None
    arguments = site.arguments(call)
    for keyword in call.keywords:
        arguments.set_keyword(keyword, None)
    if is_kind(site, scalar, "int"):
        arguments.add(site.spell("int32"))
        return arguments.edit()
    return site.replace(call, f"{site.helper('scalar_tensor', _BY_TYPE)}({site.code(scalar)})")


@SCALAR_TO_TENSOR.on_call("ops.scalar_to_array")
def keep_function_dtype(site: CallSite) -> Outcome | None:
    if site.is_unpacked:
        return fix(site.replace(site.node.func, site.helper("scalar_tensor", _BY_TYPE))) if site.has_star else None
    edit = _dtype_edit(site, site.node)
    return fix(edit, message=_KEEPS_INT) if edit else None


@SCALAR_TO_TENSOR.on_value("ops.scalar_to_array")
def hand_on_helper(site: Site) -> Outcome | None:
    if is_alias(site, site.node):
        return None
    for statement, alias in site.resolver.imports:
        if alias.asname and alias.asname == getattr(site.node, "id", None):  # the author's own name for it stays
            item = (getattr(statement, "module", None), f"scalar_to_tensor as {alias.asname}")
            message = f"`{alias.asname}` is now `scalar_to_tensor`; check what it is called with: {_KEEPS_INT}"
            return review(message, *change_imports(site.resolver, {alias: item}))
    return fix(site.replace(site.node, site.helper("scalar_tensor", _BY_TYPE)), message=_KEEPS_INT)


@SCALAR_TO_TENSOR.on_call("ops.ScalarToArray")
def keep_primitive_dtype(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    scalars = [call.args[0] for call in calls if len(call.args) == 1]
    if site.form != "direct":
        return review(f"`ScalarToArray` is now `ScalarToTensor`: {_KEEPS_INT}")
    if is_handed_on or not all(is_kind(site, scalar, "int", "float") for scalar in scalars):
        return fix(site.replace(site.node, site.helper("scalar_tensor", _BY_TYPE)), message=_KEEPS_INT)
    edits = [edit for call in calls if (edit := _dtype_edit(site, call))]
    return fix(*edits, message=_KEEPS_INT) if edits else None
