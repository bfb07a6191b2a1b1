from __future__ import annotations

import ast

from ....releases import V2_10
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite
from .jit import pass_function_by_position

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
