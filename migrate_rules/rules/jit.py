"""ms_function and ms_class."""

from __future__ import annotations

import ast

from ...releases import V2_0, V2_10
from ..api.rule import Outcome, Rule, fix, manual
from ..api.site import CallSite

JIT = Rule(
    "jit",
    V2_0,
    reason="`ms_function` and `ms_class` are deprecated in 2.0 and gone in 2.10; they are now `jit` and `jit_class`.",
    example="""
        - @ms.ms_function
        + @ms.jit
          def double(t):
              return t + t
        - result = double(x), ms.ms_function(fn=ops.exp)
        + result = double(x), ms.jit(ops.exp)
          result = result[0]
    """,
).moves({"ms_function": "jit", "ms_class": "jit_class"})


@JIT.on_call("ms_function")
def pass_function_by_position(site: CallSite) -> Outcome | None:
    """The parameter is `fn` in 2.0 and `function` in 2.10."""
    function = site.passed.get("fn")
    if not isinstance(function, ast.keyword):
        return None
    arguments = site.arguments()
    if function is site.node.keywords[0]:
        arguments.set_keyword(function, None)
    else:
        arguments.remove(function)
        arguments.add(site.code(function.value))
    return fix(arguments.edit(), message="the function is passed by position, as its parameter's name varies")


JIT_OPTIONS = Rule(
    "jit-options",
    V2_10,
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
        return manual("`jit` takes no `jit_config` on 2.10: pass its settings as `jit_level=` and `backend=`")
    dropped = [site.passed[name] for name in ("input_signature", "hash_args", "jit_config") if name in site.passed]
    if not dropped:
        return None
    is_decorator = site.node in getattr(site.parent(), "decorator_list", ())
    if is_decorator and len(dropped) == len(site.node.args) + len(site.node.keywords):
        return fix(site.replace(site.node, site.code(site.node.func)))
    arguments = site.arguments()
    for argument in dropped:
        arguments.remove(argument)
    return fix(arguments.edit())
