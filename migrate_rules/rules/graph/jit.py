from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

JIT = Rule(
    "jit",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`ms_function` and `ms_class` are deprecated in 2.0 and gone in 2.6; they are now `jit` and `jit_class`.",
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
    """The parameter is `fn` up to 2.5 and `function` from 2.6."""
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
