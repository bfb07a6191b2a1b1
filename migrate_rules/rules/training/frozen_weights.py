from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_0
from ....rewrite.analysis.memory.order import Order
from ....rewrite.analysis.memory.weights import LISTINGS
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.names import lineage, name_of
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.source.syntax import FUNCTIONS, literal
from ...api.rule import Outcome, Rule, review
from ...api.site import Site
from ._optimizers import OPTIMIZER

FROZEN_WEIGHTS = Rule(
    "frozen-weights",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="An optimizer trained all the weights that it was given, whatever their `requires_grad`. In PyNative mode, "
    "a weight with `requires_grad = False` now gets a gradient of zero.",
    example="""
          ms.set_context(mode=ms.PYNATIVE_MODE)
          net = nn.Dense(4, 1, "ones", "ones")
          step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 0.1))
          net.bias.requires_grad = False
          step(x)
          result = net.bias
    """,
)
_CALLBACK = name_of("mindspore.Callback").canonical


def _freezings(resolver: Resolver) -> Iterator[ast.AST]:
    for node in resolver.index.stores("requires_grad"):
        if (value := resolver.storage.assigned(node)) and literal(value) is not True:
            yield node


@FROZEN_WEIGHTS.on_found(_freezings)
def report_weight_that_trained_on(site: Site) -> Outcome | None:
    resolver = site.resolver
    if resolver.is_cell(site.value(site.node.value)) or PYNATIVE not in resolver.ask(Modes).program_modes:
        return None
    is_late = _is_in_callback(site) or any(
        _takes_frozen_weights(resolver, optimizer) or _may_follow(site, optimizer)
        for optimizer in resolver.ask(_optimizers)
    )
    if not is_late:
        return None
    return review(
        "if an optimizer holds this weight, 1.x went on training it; in PyNative mode, 2.x gives it a gradient of "
        "zero. Remove this line to train as before"
    )


def _optimizers(resolver: Resolver) -> list[ast.Call]:
    """The calls that make an optimizer, in the files that list weights."""
    found = []
    for module in dict.fromkeys(module for name in sorted(LISTINGS) for module in resolver.view.mentioning(name)):
        for call in module.index.nodes(ast.Call):
            is_class = (getattr(call.func, "attr", None) or getattr(call.func, "id", ""))[:1].isupper()
            if is_class and OPTIMIZER in lineage(resolver.mindspore_class(call) or ""):
                found.append(call)
    return found


def _takes_frozen_weights(resolver: Resolver, optimizer: ast.Call) -> bool:
    given = [*optimizer.args[:1], *(keyword.value for keyword in optimizer.keywords if keyword.arg == "params")]
    made = (origin.node for node in given for origin in origins(resolver, node))
    attributes = {part.attr for node in made for part in ast.walk(node) if isinstance(part, ast.Attribute)}
    return "get_parameters" in attributes and "requires_grad" not in attributes


def _is_in_callback(site: Site) -> bool:
    method = site.index.enclosing(site.node, ast.FunctionDef)
    cls = site.index.enclosing(site.node, ast.ClassDef)
    base = site.resolver.classes.mindspore_base(cls) if cls and method and method.name != "__init__" else None
    return base is not None and _CALLBACK in lineage(base.canonical)


def _may_follow(site: Site, optimizer: ast.Call) -> bool:
    """A network that freezes its own layers does so before any optimizer can have them."""
    resolver, order = site.resolver, site.resolver.ask(Order)
    if getattr(order.function_of(site.node), "name", "") == "__init__":
        return False
    homes = [order.function_of(optimizer), order.function_of(site.node)]
    callers = (resolver.calls.callers(home).invocations for home in tuple(homes) if isinstance(home, FUNCTIONS))
    homes += [order.function_of(call) for calls in callers for call, _ in calls]
    return any(
        order.may_follow(first, second)
        for home in dict.fromkeys(homes)
        for first in order.places(optimizer, home)
        for second in order.places(site.node, home)
    )
