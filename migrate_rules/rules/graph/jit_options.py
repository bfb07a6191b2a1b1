from __future__ import annotations

import ast

from ....releases import V2_3, V2_6
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind
from ...api.rule import Outcome, Rule, fix, manual, review
from ...api.site import CallSite
from .jit import pass_function_by_position

JIT_OPTIONS = Rule(
    "jit-options",
    V2_6,
    evidence="read in v2.6.0 common/api.py; ran on 2.5 and 2.7",
    reason="`jit` no longer takes `input_signature`, `hash_args` or `jit_config`; it compiles for the inputs it gets.",
    example="""
        - @ms.ms_function(input_signature=(x,))
        + @ms.jit
          def double(t):
              return t + t
          result = double(x)
    """,
)


@JIT_OPTIONS.on_call("ms_function", "jit")
def drop_options(site: CallSite) -> Outcome | None:
    if outcome := pass_function_by_position(site):
        return outcome
    is_computed = isinstance(site.arg("jit_config"), (ast.Call, ast.Name, ast.Attribute))
    if is_computed or site.setting("jit_config") not in (None, ...):
        return manual(
            "`jit` takes `jit_config` up to 2.5, and `jit_level=` and `backend=` in its place from 2.6: "
            "remove it, or narrow --to to one side and write that side's arguments"
        )
    dropped = [site.passed[name] for name in ("input_signature", "hash_args", "jit_config") if name in site.passed]
    if not dropped:
        return None
    is_decorator = site.node in getattr(site.parent(), "decorator_list", ())
    if is_decorator and len(dropped) == len(site.node.args) + len(site.node.keywords):
        edit = site.replace(site.node, site.code(site.node.func))
    else:
        arguments = site.arguments()
        for argument in dropped:
            arguments.remove(argument)
        edit = arguments.edit()
    if _declares_dynamic_shape(site, site.arg("input_signature")):
        return review(
            "`input_signature` is gone from 2.6 and was removed here. The function is now compiled again for each new "
            "shape, and accepts shapes that the signature ruled out; from 2.7.1, `enable_dynamic` declares them",
            edit,
        )
    return fix(edit)


def _declares_dynamic_shape(site: CallSite, signature: ast.expr | None) -> bool:
    pending, seen = [signature] if signature and site.constant(signature) is not None else [], set()
    while pending:
        for node in ast.walk(pending.pop()):
            given = node.value if isinstance(node, ast.keyword) and node.arg == "shape" else None
            shape = given and site.resolver.definition(given)
            if any(literal(length) in (None, -1) for length in getattr(shape, "elts", ())):
                return True
            if isinstance(node, (ast.Name, ast.Attribute)) and (found := site.resolver.definition(node)) not in seen:
                seen.add(found)
                pending.append(found)
    return False


SECOND_PARAMETER = JIT_OPTIONS.also(
    V2_3,
    reason="From 2.3 to 2.5, the second parameter of `jit` is `mode`, where it was `input_signature`.",
    evidence="read in v2.2.14 and v2.3.1 common/api.py",
    evident=False,
    until=V2_6,
)


@SECOND_PARAMETER.on_call("jit")
def name_the_options(site: CallSite) -> Outcome | None:
    moved = list(site.passed.items())[1 : len(site.positional)]
    if not moved or is_kind(site, site.positional[1], "str"):
        return None
    arguments = site.arguments()
    for name, argument in moved:
        arguments.set_keyword(argument, name)
    return fix(arguments.edit())
