"""Ways to port a call that several rules share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from decimal import Decimal

from ...releases import V1_10, surface
from ...rewrite.analysis.flow import configured, reads_of, stored_in
from ...rewrite.analysis.names import CELL, lineage
from ...rewrite.analysis.results import dtype_of
from ...rewrite.analysis.values import Instance, Plain, is_float
from ...rewrite.source.syntax import literal
from .rule import Outcome, Rule, fix, review
from .site import CallSite, Site


def last_name(site: Site) -> str:
    return site.name.rpartition(".")[2]


def as_primitive(site: CallSite, primitive: str, message: str = "") -> Outcome:
    """Turn `f(x, a, b=c)` or `x.f(a, b=c)` into `Primitive(a, b=c)(x)`; the primitive takes the same settings."""
    arguments = site.arguments()
    if site.receiver is not None:
        tensor = site.receiver
    else:
        first = site.signature.positional[0] if site.signature else ""
        tensor = site.arg(first)
        if tensor is None or site.form != "direct":
            return through_wrapper(site, message)
        arguments.remove(site.passed[first])
    settings = [node for node in (*site.node.args, *(k.value for k in site.node.keywords)) if node is not tensor]
    if not site.is_pure(tensor) and not all(map(site.is_pure, settings)):
        return through_wrapper(site, message)
    arguments.set_callee(site.spell(primitive))
    arguments.call_result(site.code(tensor))
    return fix(arguments.edit(), message=message)


def as_function(site: CallSite, function: str, message: str = "") -> Outcome:
    """Turn `x.f(a)` into `function(x, a)`."""
    arguments = site.arguments()
    arguments.set_callee(function)
    arguments.add_first(site.code(site.receiver or site.node))
    return fix(arguments.edit(), message=message)


def through_wrapper(site: Site, message: str = "") -> Outcome:
    """Where arguments cannot be seen or moved, call a function with the old signature. The next pass ports its body."""
    name, signature = last_name(site), surface(V1_10).signature(site.name)
    if signature is None:
        return review(f"its arguments cannot be seen here; {message}")
    is_method = isinstance(site, CallSite) and site.receiver is not None
    defaults = {key: _spelled(site, text) for key, text in signature.defaults.items()}
    parameters = [f"{key}={defaults[key]}" if key in defaults else key for key in signature.positional]
    callee = f"tensor.{name}" if is_method else f"${{{site.name}}}"
    wrapper = site.helper(
        f"{'tensor_' * is_method}{name}_1x",
        f"def $name({', '.join(['tensor: ${Tensor}'] * is_method + parameters)}):\n"
        f'    """{site.name.removeprefix("mindspore.")} as it was in MindSpore 1.x."""\n'
        f"    return {callee}({', '.join(signature.positional)})",
    )
    if not isinstance(site, CallSite):
        return fix(site.replace(site.node, wrapper), message=message)
    if is_method:
        return as_function(site, wrapper, message)
    return fix(site.replace(site.callee, wrapper), message=message)


def _spelled(site: Site, default: str) -> str:
    return f"${{{default}}}" if default.startswith("mindspore.") else default.replace("'", site.source.quote)


def wrap_values(rule: Rule, *names: str, port: Callable[[Site], Outcome | None] = through_wrapper) -> None:
    """Also port these names where they are handed on instead of called. A variable that holds one is left alone."""
    rule.on_value(*names)(lambda site: None if is_alias(site, site.node) else port(site))
    rule.on_name(*names)(lambda site: port(site) if _is_stored_for_other_files(site) else None)


def _is_stored_for_other_files(site: Site) -> bool:
    """Their ports may drop the last read of it, after which it would seem to be there for code that is not seen."""
    target = None if is_alias(site, site.node) else stored_in(site.resolver, site.node)
    return target is not None and reads_of(site.resolver, target) is None


def use_helper(site: Site, name: str, definition: str) -> Outcome:
    """Put a helper in place of the function or class that the site calls or hands on."""
    return fix(site.replace(site.callee if isinstance(site, CallSite) else site.node, site.helper(name, definition)))


def is_alias(site: Site, node: ast.expr) -> bool:
    """Whether the expression is a variable that was assigned the name, and not the name itself."""
    return site.resolver.definition(node) is not node


def pin_defaults(site: CallSite, defaults: Mapping[str, str], message: str = "") -> Outcome | None:
    """Pass old defaults, given as code, for those of the parameters that the call leaves out."""
    visible = {key for keyword in site.double_stars for key in _visible_keys(site, keyword.value)}
    wanted = {name: code for name, code in defaults.items() if name not in site.passed and name not in visible}
    if not wanted or site.signature is None:
        return None
    spelled = ", ".join(f"{name}={code}" for name, code in wanted.items())
    # So many arguments are never passed by position; fewer may be, and a keyword would then clash with them.
    if site.has_star and min(map(site.signature.positional.index, wanted)) < 7:
        return review(f"the default has changed: unless `*` supplies it, pass {spelled}")
    arguments = site.arguments()
    if stars := site.double_stars:
        entries = [f"{site.string(name)}: {code}" for name, code in wanted.items()]
        entries += [f"**{site.operand(keyword.value)}" for keyword in stars]
        arguments.set_value(stars[0], f"{{{', '.join(entries)}}}")
        for keyword in stars[1:]:
            arguments.remove(keyword)
    else:
        for name, code in wanted.items():
            arguments.add(code, name)
    return fix(arguments.edit(), message=message or f"passes the old default: {spelled}")


def _visible_keys(site: Site, mapping: ast.expr) -> list[object]:
    mapping = site.resolver.definition(mapping)
    if isinstance(mapping, ast.Dict):
        return [literal(key) for key in mapping.keys]
    is_dict = isinstance(mapping, ast.Call) and site.resolver.canonical(mapping.func) == "builtins.dict"
    return [keyword.arg for keyword in getattr(mapping, "keywords", ())] if is_dict else []


def one_minus(site: Site, node: ast.expr) -> str:
    """Code for `1 - node` as a person would write it: 0.1 for 0.9, and `rate` for `1 - rate`."""
    number = literal(node)
    if isinstance(number, (int, float)):
        return repr(float(1 - Decimal(repr(float(number)))))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and literal(node.left) == 1:
        return site.code(node.right)
    binds_tighter = isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Div, ast.Pow))
    return f"1 - {site.code(node) if binds_tighter else site.operand(node)}"


def is_kind(site: Site, node: ast.AST | None, *kinds: str) -> bool:
    """Whether the expression is evidently a plain "int", "float", "str" and so on."""
    value = site.value(node)
    return isinstance(value, Plain) and value.kind in kinds


def has_float(site: Site, operands: list[ast.expr]) -> bool:
    return any(is_float(dtype_of(site.value(operand))) for operand in operands)


def is_cast(site: Site, node: ast.AST) -> bool:
    """Whether the value goes straight into a conversion, so that its own dtype does not matter."""
    parent = site.parent(node)
    if isinstance(parent, ast.Attribute):
        return parent.attr == "astype"
    if not isinstance(parent, ast.Call) or parent.args[:1] != [node]:
        return False
    callee = site.value(parent.func)
    name = callee.cls if isinstance(callee, Instance) else getattr(callee, "canonical", None)
    return name in ("mindspore.ops.Cast", "mindspore.ops.cast", "builtins.int", "builtins.float")


def is_used_as_one_tensor(site: Site) -> bool:
    """Whether a result that was a pair in 1.x is used as one Tensor, which shows the call to be written for 2.x."""
    target = stored_in(site.resolver, site.node)
    for node in (reads_of(site.resolver, target) if target else None) or [site.node]:
        parent = site.parent(node)
        layer = site.value(parent.func) if isinstance(parent, ast.Call) else None
        is_arithmetic = isinstance(parent, ast.BinOp) and not isinstance(parent.op, ast.Add)
        if (
            is_arithmetic
            or isinstance(parent, ast.Attribute)
            or (isinstance(layer, Instance) and CELL in lineage(layer.cls))
        ):
            return True
    return False


def visible_calls(site: Site) -> tuple[list[ast.Call], bool]:
    """The calls of the primitive or layer that the site makes, and whether it is also used in other ways."""
    holder = configured(site.resolver, site.node)
    if call := site.index.call_of(holder):
        return [call], False
    containers = (ast.List, ast.Tuple, ast.ListComp, ast.IfExp)
    while isinstance(site.parent(holder), containers) and not stored_in(site.resolver, holder):
        holder = site.parent(holder)
    target = stored_in(site.resolver, holder)
    reads = reads_of(site.resolver, target) if target else None
    callees = [site.parent(read) if isinstance(site.parent(read), ast.Subscript) else read for read in reads or ()]
    ours = [node for node in callees if site.node in getattr(site.value(node), "origins", ())]
    calls = [call for node in ours if (call := site.index.call_of(node))]
    return calls, reads is None or len(calls) < len(callees)
