from __future__ import annotations

import ast

from ....releases import V2_5, V2_8
from ....rewrite.analysis.fixed_point import Fact, Solver
from ....rewrite.analysis.memory.views import Views
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.results import tensor_dtype
from ....rewrite.analysis.values import Instance, Items, Plain, TensorValue, is_integer, is_kind
from ....rewrite.editing.node_edits import PlainAssignment
from ...api.porting import has_float
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site
from ._compiled import is_compiled

# The operators that are applied in place from 2.8.
_IN_PLACE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_SEQUENCES = (ast.Tuple, ast.List, ast.ListComp)
# Layers that always make a new Tensor, and do not need it for their gradient, as Sigmoid does.
_FORGETFUL = ("mindspore.nn.Conv", "mindspore.nn.Dense", "mindspore.nn.BatchNorm", "mindspore.nn.SyncBatchNorm")


IN_PLACE = Rule(
    "in-place-operators",
    V2_8,
    evidence="ran on 2.7 and 2.8",
    reason="In graph mode `x += y` now writes into x: every other name for that Tensor changes too, the caller's "
    "included, gradients that need the old value go wrong, and the result can no longer take y's larger shape or wider "
    "dtype.",
    example="""
          class Block(nn.Cell):
              def construct(self, t):
                  skip = t
        -         t *= 2
        +         t = t * 2
                  return t + skip
          result = Block()(x)
    """,
    evident=False,
)
ON_ASCEND = IN_PLACE.also(
    V2_5,
    reason="On Ascend, `x += y` writes into x outside graph mode too, so every other name for that Tensor changes.",
    evidence="read in the Tensor methods of v2.5.0 and 2.10; not run",
)


@IN_PLACE.on_node(ast.AugAssign)
def assign_a_new_tensor(site: Site) -> Outcome | None:
    node: ast.AugAssign = site.node
    if isinstance(node.target, ast.Attribute) or type(node.op) not in _IN_PLACE or isinstance(node.value, _SEQUENCES):
        return None  # on a Parameter, an update is what is meant
    if not is_compiled(site) or not site.is_pure(node.target):
        return None
    if not (_may_be_tensor(site, node.target) or _truncates_operand(site, node)):
        return None
    if isinstance(site.value(node.value), Items) or site.value(node.value) in (Plain("shape"), Plain("str")):
        return None
    return None if _is_private(site, node) else fix(PlainAssignment(site.source, node))


@ON_ASCEND.on_node(ast.AugAssign)
def spare_the_other_holder(site: Site) -> Outcome | None:
    node: ast.AugAssign = site.node
    if not isinstance(node.target, ast.Name) or type(node.op) not in _IN_PLACE:
        return None
    binders = site.resolver.storage.binders(node.target)
    if not any(_has_other_holder(site, binder) and isinstance(site.value(binder), TensorValue) for binder in binders):
        return None
    is_eager = PYNATIVE in site.resolver.ask(Modes).modes_at(node) and not isinstance(node.value, _SEQUENCES)
    return fix(PlainAssignment(site.source, node)) if is_eager else None


def _has_other_holder(site: Site, binder: ast.AST) -> bool:
    """Whether the variable got its Tensor from a caller or from another name, or gave it to one."""
    storage = site.resolver.storage
    assigned = storage.assigned(binder)
    if isinstance(assigned, ast.Constant):
        return False
    if isinstance(binder, ast.arg) or any(map(storage.stored_in, storage.reads(binder) or ())):
        return True
    return assigned is not None and isinstance(site.resolver.ask(Views).root(assigned), (ast.Name, ast.Attribute))


def _may_be_tensor(site: Site, target: ast.expr) -> bool:
    if isinstance(target, ast.Subscript):  # an item of a Tensor was always written to; one of a list is shared
        return isinstance(site.resolver.definition(target.value), (ast.List, ast.ListComp))
    bindings = site.resolver.scopes.reaching(getattr(target, "id", ""), target)
    if any(isinstance(getattr(site.parent(binding.node), "value", None), _SEQUENCES) for binding in bindings):
        return False
    return any(not isinstance(site.resolver.value(binding.node), (Plain, Items)) for binding in bindings)


def _truncates_operand(site: Site, node: ast.AugAssign) -> bool:
    """`counts[0] *= 1.5` now cuts 1.5 to an integer before it multiplies, and not the product."""
    return is_integer(tensor_dtype(site.value(getattr(node.target, "value", None)))) and has_float(site, [node.value])


def _is_private(site: Site, node: ast.AugAssign) -> bool:
    """Whether it is the usual `out += identity`, on a layer's output that nothing else has seen."""
    keeps_shape = isinstance(node.op, (ast.Add, ast.Sub)) or is_kind(site.value(node.value), "int", "float")
    return keeps_shape and site.resolver.ask(_Outputs).is_unseen(node.target)


class _Outputs:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.is_unseen: Fact[ast.AST, bool] = Fact(Solver(), self._is_unseen, start=True, unknown=False)

    def _is_unseen(self, node: ast.AST) -> bool:
        storage = self._resolver.storage
        if isinstance(node, ast.Call):
            return self._forgets(node.func, node)
        binders = storage.binders(node) if isinstance(node, ast.Name) else []
        for binder in binders:
            is_update = isinstance(self._resolver.view.parent(binder), ast.AugAssign)
            earlier = binder if is_update else storage.assigned(binder)
            is_own = self._resolver.view.scope_of(binder) is self._resolver.view.scope_of(node)
            if not (
                earlier
                and is_own
                and all(map(self._hands_over, storage.reads(binder) or ()))
                and self.is_unseen(earlier)
            ):
                return False
        return bool(binders)

    def _hands_over(self, read: ast.expr) -> bool:
        """Whether a read leaves no second holder: it updates the variable, returns it, or feeds its successor."""
        view = self._resolver.view
        parent = view.parent(read)
        if isinstance(parent, ast.Call):
            return getattr(self._resolver.storage.stored_in(parent), "id", None) == getattr(read, "id", "")
        return (
            isinstance(parent, ast.Return)
            or getattr(parent, "target", None) is read
            or getattr(parent, "attr", "") == "shape"
        )

    def _forgets(self, callee: ast.expr, call: ast.Call | None) -> bool:
        resolver, layer = self._resolver, self._resolver.value(callee)
        if isinstance(layer, Instance) and layer.cls == "mindspore.nn.SequentialCell":
            members = [
                getattr(origin.args[-1], "elts", origin.args[-1:])[-1:] for origin in layer.origins if origin.args
            ]
            return (
                bool(members)
                and len(members) == len(layer.origins)
                and all(last and self._forgets(last[0], None) for last in members)
            )
        if isinstance(layer, Instance):
            return layer.cls.startswith(_FORGETFUL) and not layer.cls.endswith("Act")
        functions = [function for function, _ in resolver.calls.callees(call)] if call else []
        results = [result for function in functions for result in resolver.view.module_of(function).results(function)]
        return bool(results) and all(map(self.is_unseen, results))
