"""Finding the Cell classes and factory functions of a file, without running it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection
from typing import NamedTuple, Union

from ..syntax import imports, last_name, span

Definition = Union[ast.ClassDef, ast.FunctionDef]

_TRAINING_BASE = re.compile(r"TrainOneStep|Optimizer|^(Adam\w*|Momentum|SGD|RMSProp|Lamb)$|LearningRateSchedule")
_OPTIMISER = re.compile(r"optimi[sz]er|^opt(im)?_")
_SCRIPT = re.compile(r"_*(main|train|eval|test|run|export|infer|predict|load)(_|$|uate)")


class NetworkCandidate(NamedTuple):
    """Something that makes a network when it is called."""

    name: str
    function: ast.FunctionDef | None
    """The factory, or the class's constructor."""
    scope: list[Definition]
    """Its definition, then those of its bases in the file."""
    reach: frozenset[int]
    """Its lines, and those of the definitions in the file that it refers to."""
    is_part: bool
    """Whether a Cell of the file uses it."""
    entry: int
    """A line that runs when it is called, or 0 if it has no `construct` of its own."""

    @property
    def is_class(self) -> bool:
        return isinstance(self.scope[0], ast.ClassDef)

    @property
    def takes_arguments(self) -> bool:
        """A class whose constructor is in another file may."""
        arguments = self.function.args if self.function else None
        if not arguments:
            return True
        named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        return len(named) > self.is_class or bool(arguments.vararg or arguments.kwarg)

    @property
    def interface(self) -> list[list[str]]:
        methods = [self.function, method(self.scope, "construct")]
        return [[argument.arg for argument in found.args.args] if found else [] for found in methods]


def method(classes: Collection[Definition], name: str) -> ast.FunctionDef | None:
    methods = (node for owner in classes if isinstance(owner, ast.ClassDef) for node in owner.body)
    return next((node for node in methods if isinstance(node, ast.FunctionDef) and node.name == name), None)


def definitions(tree: ast.Module) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    waiting = list(tree.body)
    for node in waiting:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            found[node.name] = node
        elif isinstance(node, (ast.If, ast.Try)) and "__main__" not in ast.dump(getattr(node, "test", ast.Pass())):
            waiting += [*node.body, *node.orelse]
    return found


def find_candidates(tree: ast.Module, is_project_cell: Callable[[str], bool]) -> list[NetworkCandidate]:
    """In the order of the file. `is_project_cell` tells whether an imported name is a Cell of the project."""
    defined = definitions(tree)
    layer_modules, layers = {"nn"}, set()
    for module, alias in imports(tree):
        full = f"{module}.{alias.name}".lstrip(".")
        if full == "mindspore.nn":
            layer_modules.add(alias.asname or "nn")
        elif full.startswith("mindspore.nn."):
            layers.add(alias.asname or alias.name)
    networks: set[str] = set()

    def makes_network(node: ast.expr) -> bool:
        name = last_name(node)
        if isinstance(node, ast.Attribute) and last_name(node.value) in layer_modules:
            return name[:1].isupper() and not _TRAINING_BASE.search(name)
        if name in defined:
            return name in networks
        return not _TRAINING_BASE.search(name) and (name in layers or name == "Cell" or is_project_cell(name))

    def is_network(node: Definition) -> bool:
        if isinstance(node, ast.FunctionDef):
            return not _SCRIPT.match(node.name) and any(map(makes_network, _returned_calls(node)))
        if _trains(node):
            return False
        return any(map(makes_network, node.bases)) or bool(node.bases and method([node], "construct"))

    while found := {name for name, node in defined.items() if name not in networks and is_network(node)}:
        networks |= found
    uses = {
        name: {n.id for n in ast.walk(node) if isinstance(n, ast.Name)} & defined.keys()
        for name, node in defined.items()
    }
    reaches = {name: _closure(name, uses) for name in networks}
    parts = {part for name in networks if isinstance(defined[name], ast.ClassDef) for part in reaches[name] - {name}}
    candidates = []
    for name in sorted(networks, key=lambda name: defined[name].lineno):
        scope = [defined[name]]
        for owner in scope:
            bases = [defined.get(last_name(base)) for base in getattr(owner, "bases", ())]
            scope += [base for base in bases if base and base not in scope]
        function = scope[0] if isinstance(scope[0], ast.FunctionDef) else method(scope, "__init__")
        reach = frozenset(line for used in reaches[name] for line in span(defined[used]))
        construct = method(scope[:1], "construct")
        body = construct.body[ast.get_docstring(construct) is not None :] if construct else []
        candidates.append(NetworkCandidate(name, function, scope, reach, name in parts, body[0].lineno if body else 0))
    return candidates


def _trains(cls: ast.ClassDef) -> bool:
    """Whether it is a training step or an optimiser, or its constructor takes or makes one."""
    constructor = method([cls], "__init__")
    nodes = list(ast.walk(constructor)) if constructor else []
    used = [*cls.bases, *(node.func for node in nodes if isinstance(node, ast.Call))]
    given = [argument.arg for argument in constructor.args.args] if constructor else []
    return any(_TRAINING_BASE.search(last_name(node)) for node in used) or any(map(_OPTIMISER.search, given))


def _closure(name: str, uses: dict[str, set[str]]) -> set[str]:
    reached = [name]
    for user in reached:
        reached += [used for used in uses[user] if used not in reached]
    return set(reached)


def _returned_calls(function: ast.FunctionDef) -> list[ast.expr]:
    """What is called to make each value that the function may return."""
    returned = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    names = {value.id for value in returned if isinstance(value, ast.Name)}
    assigned = [
        node.value
        for node in ast.walk(function)
        if isinstance(node, ast.Assign) and any(last_name(target) in names for target in node.targets)
    ]
    return [value.func for value in returned + assigned if isinstance(value, ast.Call)]
