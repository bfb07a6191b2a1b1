from __future__ import annotations

import ast

from ....releases import V2_3
from ....rewrite.analysis.flow import calls_of, configured, stored_in
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.editing.statements import insert_after
from ....rewrite.source.syntax import literal
from ...api.porting import is_alias
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site
from ._resizing import replace_class, stand_in

RESIZE_PRIMITIVE = Rule(
    "resize-primitive",
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 ops/operations/nn_ops.py; ran on 2.0 and 2.5",
    reason="`ops.ResizeBilinear` is gone; `ResizeBilinearV2` samples alike and takes the size at each call.",
    example="""
        - resize = ops.ResizeBilinear((6, 7), align_corners=True)
        - result = resize(img)
        + resize = ops.ResizeBilinearV2(align_corners=True)
        + result = resize(img, (6, 7))
    """,
)
RESIZE_PRIMITIVE.on_name("ops.ResizeBilinear")(replace_class)


@RESIZE_PRIMITIVE.on_call("ops.ResizeBilinear")
def move_size_to_calls(site: CallSite) -> Outcome | None:
    if site.form != "direct" or is_alias(site, site.node.func):
        return None
    size, calls = site.arg("size"), calls_of(site.resolver, site.node)
    target = stored_in(site.resolver, configured(site.resolver, site.node))
    if size is None or site.is_unpacked or not calls or not all(_has_one_input_and_origin(site, c) for c in calls):
        return stand_in(site)
    arguments = site.arguments()
    arguments.remove(site.passed["size"])
    arguments.set_callee(site.spell("ops.ResizeBilinearV2"))
    edits: list[AnyEdit] = [arguments.edit()]
    size_code = site.code(size)
    if target is None and not site.can_reorder([size, calls[0].args[0]]):
        return stand_in(site)
    if target is not None and literal(size) is ... and not _still_holds(site, size, calls):
        name = f"{getattr(target, 'attr', None) or getattr(target, 'id', '')}_size"
        is_free = not site.resolver.scopes.is_taken(name) and name not in site.index.attributes
        owners = {site.code(getattr(node, "value", node)) for node in (target, *(call.func for call in calls))}
        if not is_free or len(owners) > 1 or not site.can_reorder(map(site.arg, site.passed)):
            return stand_in(site)
        edits.append(
            insert_after(site.source, site.index.statement(target), [f"{site.code(target)}_size = {size_code}"])
        )
        size_code = f"{site.code(target)}_size"
    for call in calls:
        inputs = site.arguments(call)
        inputs.add(size_code)
        edits.append(inputs.edit())
    return fix(*edits)


def _has_one_input_and_origin(site: Site, call: ast.Call) -> bool:
    has_one_input = len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred)
    return has_one_input and len(getattr(site.value(call.func), "origins", ())) == 1


def _still_holds(site: Site, expression: ast.expr, calls: list[ast.Call]) -> bool:
    """Whether an expression of plain variables has the same value at the calls as where it stands."""
    scopes, nodes = site.resolver.scopes, list(ast.walk(expression))
    if any(isinstance(node, (ast.Call, ast.Attribute, ast.Subscript)) for node in nodes):
        return False
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return all(
        scopes.scope_of(call) is scopes.scope_of(name)
        and scopes.reaching(name.id, call) == scopes.reaching(name.id, name)
        for name in names
        for call in calls
    )
