"""Where in a module a view can matter at all. Telling every view would take long, so this starts from the writes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from ...source.syntax import is_read, literal
from ..call_graph import Use
from ..fixed_point import reachable
from ..libraries import ARRAY_LIBRARIES
from ..module import Module
from ..project import Project
from ..resolver import Resolver
from ..results import WEIGHT_NAMES
from ..values import TensorValue, is_kind
from .aliases import Aliases, array_targets
from .views import Views
from .weights import LISTINGS, binds_parameter


def may_be_written(resolver: Resolver) -> list[ast.expr]:
    """The module's variables and attributes whose memory may be written to, through them or through a view."""
    module = resolver.module
    is_known = resolver.project.text(module.path) is not None
    if module.path in resolver.ask_project(_files_near_writes) or (not is_known and any(_writes(resolver, module))):
        return list(filter(is_read, [*module.index.nodes(ast.Name), *module.index.nodes(ast.Attribute)]))
    return list(filter(is_read, _parameters(resolver)))


def _parameters(resolver: Resolver) -> list[ast.expr]:
    """The mentions of Parameters, to which training writes."""
    index = resolver.index
    nodes: list[ast.expr] = [node for name in WEIGHT_NAMES for node in index.attributes.get(name, ())]
    if index.attributes.keys() & LISTINGS or "Parameter" in index.names or "Parameter" in index.attributes:
        targets = [
            *(loop.target for loop in (*index.nodes(ast.For), *index.nodes(ast.comprehension))),
            *(it.targets[0] for it in index.nodes(ast.Assign)),
        ]
        binders = (node for target in targets for node in getattr(target, "elts", [target]))
        nodes += (
            read
            for binder in binders
            if binds_parameter(resolver, binder)
            for read in resolver.storage.reads(binder) or ()
        )
    own = list(filter(resolver.view.is_own, nodes))
    return own + [
        parent for parent in map(index.parents.get, own) if isinstance(parent, ast.Attribute) and parent.attr == "data"
    ]


def _writes(resolver: Resolver, module: Module) -> Iterator[ast.expr]:
    """The Tensors, and arrays of Tensors, whose memory a module changes outside compiled code."""
    aliases, views, index = resolver.ask(Aliases), resolver.ask(Views), module.index
    targets = [node.value for node in index.item_stores if not isinstance(literal(node.slice), str)]
    targets += (call.args[0] for call in index.nodes(ast.Call) if call.args and "assign" in _callee_name(call).lower())
    if "asnumpy" in index.attributes:
        targets += array_targets(module)
    for target in (node for node in targets if not _is_made_elsewhere(resolver, node)):
        value = resolver.value(target)
        is_shared = isinstance(value, TensorValue) or (
            is_kind(value, "array")
            and any(views.of(resolver.storage.assigned(it) or it) for it in resolver.storage.binders(target))
        )
        if is_shared and aliases.write_at(Use(target, 0)):
            yield target


def _is_made_elsewhere(resolver: Resolver, target: ast.expr) -> bool:
    """Most targets are a function's own arrays, which is quick to tell."""
    while isinstance(target, ast.Subscript):
        target = target.value
    values = (
        [resolver.storage.assigned(it) for it in resolver.storage.binders(target)]
        if isinstance(target, ast.Name)
        else []
    )
    makers = (resolver.symbols.canonical(value.func) or "" for value in values if isinstance(value, ast.Call))
    is_plain = all(isinstance(value, (ast.Call, ast.Constant)) for value in values)
    return bool(values) and is_plain and all(maker.partition(".")[0] in ARRAY_LIBRARIES for maker in makers)


def _callee_name(call: ast.Call) -> str:
    callee = getattr(call.func, "func", call.func)
    return getattr(callee, "attr", None) or getattr(callee, "id", "")


def _files_near_writes(project: Project) -> set[str]:
    """The files that hold a Tensor to which some file writes."""
    files = set()
    for module in project.modules:
        resolver = Resolver(module, project)
        holders: list[ast.AST] = list(_writes(resolver, module))
        for node in reachable(holders, partial(_holders_before, resolver)):
            uses = resolver.calls.uses(resolver.storage.reads(node) or ())
            files.update(resolver.view.module_of(it).path for it in (node, *(use.node for use in uses)))
    return files


def _holders_before(resolver: Resolver, node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.arg):
        return list(resolver.calls.arguments(node)[0])
    if not is_read(node):
        return list(filter(None, [resolver.storage.assigned(node)]))
    root = resolver.ask(Views).root(node) if isinstance(node, ast.expr) else node
    if isinstance(root, ast.Call):
        return [
            it
            for function, _ in resolver.calls.callees(root)
            if getattr(function, "name", "") != "construct"
            for it in resolver.view.module_of(function).results(function)
        ]
    return resolver.storage.binders(root) if isinstance(root, ast.expr) else []
