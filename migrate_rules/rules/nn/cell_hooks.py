from __future__ import annotations

import ast

from ....releases import V2_3, V2_4, V2_6
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.values import Defined
from ....rewrite.source.syntax import FUNCTIONS
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

CELL_HOOKS = Rule(
    "cell-hooks",
    V2_4,
    evident=False,
    evidence="read in v2.3.1 and v2.4.0 nn/cell.py; ran on 2.0 and 2.5",
    reason="A backward hook got the Cell's id, the gradient of the output and that of the input. It now gets the Cell "
    "itself, and the two gradients in the other order.",
    example='''
        + def backward_hook_1x(hook):
        +     """Calls a hook as MindSpore 1.x did: with the Cell's id, and the gradient of its output first."""
        +     def adapted(cell, first, second):
        +         if isinstance(cell, str):
        +             return hook(cell, first, second)
        +         return hook(f"{cell.cls_name}({id(cell)})", second, first)
        +     return adapted
          ms.set_context(mode=ms.PYNATIVE_MODE)
          result, layer = [], nn.ReLU()
          def keep(cell_id, grad_input, grad_output):
              result.append(grad_input)
        - layer.register_backward_hook(keep)
        + layer.register_backward_hook(backward_hook_1x(keep))
          ops.GradOperation()(layer)(x)
    ''',
)
FORWARD = CELL_HOOKS.also(
    V2_3,
    reason="A forward hook got the Cell's id, which is a string. It now gets the Cell itself.",
    evidence="read in v2.2.14 and v2.3.0 nn/cell.py; ran on 2.0 and 2.5",
)
IN_GRAPHS = CELL_HOOKS.also(
    V2_6,
    reason="Graph mode ignored the hooks of a Cell. It now compiles and runs them.",
    evidence="ran on 2.5 and 2.7; 2.6 has no wheel, and is taken to have the change",
)

_ADAPTERS = {
    "register_backward_hook": '''
    def $name(hook):
        """Calls a hook as MindSpore 1.x did: with the Cell's id, and the gradient of its output first."""
        def adapted(cell, first, second):
            if isinstance(cell, str):
                return hook(cell, first, second)
            return hook(f"{cell.cls_name}({id(cell)})", second, first)
        return adapted
    ''',
    "register_forward_hook": '''
    def $name(hook):
        """Calls a forward hook as MindSpore 1.x did: with the Cell's id."""
        def adapted(cell, inputs, output):
            return hook(cell if isinstance(cell, str) else f"{cell.cls_name}({id(cell)})", inputs, output)
        return adapted
    ''',
    "register_forward_pre_hook": '''
    def $name(hook):
        """Calls a forward pre-hook as MindSpore 1.x did: with the Cell's id."""
        def adapted(cell, inputs):
            return hook(cell if isinstance(cell, str) else f"{cell.cls_name}({id(cell)})", inputs)
        return adapted
    ''',
}


@CELL_HOOKS.on_method("nn.Cell.register_backward_hook")
@FORWARD.on_method("nn.Cell.register_forward_hook", "nn.Cell.register_forward_pre_hook")
def adapt_hook(site: CallSite) -> Outcome | None:
    hook, method = site.arg("hook_fn"), last_name(site)
    if hook is None or _is_never_eager(site) or not _reads_what_changed(site, hook):
        return None
    adapter = site.helper(f"{method.removeprefix('register_')}_1x", _ADAPTERS[method])
    if getattr(getattr(hook, "func", None), "id", None) == adapter:
        return None
    reason = (CELL_HOOKS if "backward" in method else FORWARD).reason
    if not site.is_certain and "torch" in site.source.text:
        return review(f"if `{site.code(site.receiver or site.node)}` is a Cell, adapt the hook. {reason}")
    return fix(site.replace(hook, f"{adapter}({site.code(hook)})"), message=reason)


@IN_GRAPHS.on_method(*(f"nn.Cell.{method}" for method in _ADAPTERS))
def report_hook_in_graph(site: CallSite) -> Outcome | None:
    return review(f"{IN_GRAPHS.reason} Remove this hook to keep the old result.") if _is_never_eager(site) else None


def _is_never_eager(site: CallSite) -> bool:
    return PYNATIVE not in site.resolver.ask(Modes).program_modes


def _reads_what_changed(site: CallSite, hook: ast.expr) -> bool:
    """Whether the hook may read its first parameter or, for a backward hook, any."""
    value = site.value(hook)
    function = value.node if isinstance(value, Defined) else None
    if not isinstance(function, (*FUNCTIONS, ast.Lambda)) or function.args.vararg:
        return True
    module = site.resolver.view.module_of(function)
    parameters = [it for it in (*function.args.posonlyargs, *function.args.args) if not module.class_of_self(it)]
    changed = parameters if "backward" in site.name else parameters[:1]
    return any(site.resolver.storage.reads(parameter) != [] for parameter in changed)
