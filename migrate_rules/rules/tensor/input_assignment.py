from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_7
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import TensorValue
from ...api.rule import Outcome, Rule, review
from ...api.site import Site

INPUT_ASSIGNMENT = Rule(
    "input-assignment",
    V2_7,
    evident=False,
    reason="In PyNative mode, a network whose gradient is taken may no longer assign to items of its own input.",
    evidence="ran on 2.5 and 2.7",
    example="""
          class Masked(nn.Cell):
              def construct(self, t):
                  t[0] = 0
                  return t * 2
          ms.set_context(mode=ms.PYNATIVE_MODE)
          result = ops.GradOperation()(Masked())(x)
    """,
)
_DIFFERENTIATORS = "GradOperation grad value_and_grad TrainOneStepCell TrainOneStepWithLossScaleCell Model".split()


def _written_parameters(resolver: Resolver) -> Iterator[ast.AST]:
    """The first item assignment to each parameter."""
    first: dict[ast.AST, ast.AST] = {}
    for node in resolver.index.item_stores:
        if isinstance(node.value, ast.Name):
            for binder in resolver.storage.binders(node.value):
                if isinstance(binder, ast.arg) and node.lineno < getattr(first.get(binder), "lineno", node.lineno + 1):
                    first[binder] = node
    return iter(dict.fromkeys(first.values()))


@INPUT_ASSIGNMENT.on_found(_written_parameters)
def report_written_input(site: Site) -> Outcome | None:
    resolver, name = site.resolver, site.node.value
    if not site.in_network or not isinstance(site.value(name), TensorValue) or not _may_be_input(resolver, name):
        return None
    if PYNATIVE not in resolver.ask(Modes).modes_at(site.node):
        return None
    if not any(word in module.source.text for word in _DIFFERENTIATORS for module in resolver.view.mentioning(word)):
        return None
    return review(
        f"from 2.7 in PyNative mode, this raises if `{name.id}` is an input of the network whose gradient is taken: "
        f"put `{name.id} = {name.id}.copy()` before it, unless the caller relies on the change"
    )


def _may_be_input(resolver: Resolver, name: ast.Name) -> bool:
    """Whether the value may come unchanged from a call of a Cell that the framework makes."""
    pending: list[ast.expr] = [name]
    for node in pending:
        for binder in resolver.storage.binders(node) if isinstance(node, ast.Name) else ():
            if isinstance(binder, ast.arg):
                arguments, callers = resolver.calls.arguments(binder)
                function = resolver.view.enclosing(binder, ast.FunctionDef)
                if function and function.name == "construct" and not (callers.is_complete and callers.invocations):
                    return True
                pending += (argument for argument in arguments if argument not in pending)
    return False
