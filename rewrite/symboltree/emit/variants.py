"""Which networks the class of a live network builds: in the project, and for any arguments."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ...analysis.scopes import COMPREHENSIONS
from ...source.syntax import literal
from ..building.locating import Locator
from ..model import objects, reflection
from ..model.language import dotted_name
from ..model.network import NetworkModel
from .mentions import making_mentions
from .sizes import takes_only_sizes

_MAX_FORWARDING = 4
Arguments = tuple[tuple[Any, ast.expr], ...]  # each with its keyword, or with None


class Variants:
    """Whether the project builds anything but this live network from its class."""

    def __init__(self, network: NetworkModel) -> None:
        self.network, self.sources = network, network.sources
        self.instance, self.owner = network.root.layer.instance, network.root.classes[0]

    @cached_property
    def takes_arguments(self) -> bool:
        cls = type(self.instance)
        return bool(reflection.parameters_of(cls)) and objects.defining_class(
            cls, "__init__"
        ) is not objects.library_base(cls, "Cell")

    @cached_property
    def can_differ_in_layers(self) -> bool:
        """Whether other arguments may give a network in which a path leads to another layer."""
        return self.takes_arguments and not takes_only_sizes(self.network)

    @cached_property
    def other(self) -> str | None:
        name, analysis = self.owner.name, self.sources.analysis
        if self.owner.module.is_library:
            return f"{name} is part of MindSpore"
        if self.network.service(Locator).locate(type(self.instance)) is not self.owner:
            return f"{type(self.instance).__name__} has no source"
        if not analysis.symbols.mentions(self.owner.node)[1]:
            return f"not all uses of {name} can be seen"
        forms: dict[str, tuple[Arguments | None, ast.expr]] = {}
        for mention in making_mentions(self.network, self.owner.node):
            unit, call = self.sources.unit_of(mention), analysis.view.call_of(mention)
            if isinstance(unit, ast.ClassDef) and analysis.classes.is_cell(unit):
                if unit is not self.owner.node:
                    return f"{unit.name} at {self.sources.where(unit)} is built on {name}"
            elif self.takes_arguments:
                for arguments in self._forms(call, 0) if call else [None]:
                    if arguments is None:
                        return f"{name} is built with other arguments through {self.sources.where(mention)}"
                    forms.setdefault(str([(key, ast.dump(value)) for key, value in arguments]), (arguments, mention))
        values = [(self._values(arguments or ()), mention) for arguments, mention in forms.values()]
        # Arguments that only a run would tell are taken for this network's own if the class is called in no other way.
        differing = (
            m for found, m in sorted(values, key=lambda v: v[0] is not None) if self._differs(found, len(values))
        )
        mention = next(differing, None)
        return mention and f"{name} is built with other arguments at {self.sources.where(mention)}"

    def _forms(self, call: ast.Call, depth: int) -> Iterator[Arguments | None]:
        """The ways in which a call is made, with what the callers of its function pass on; None for any number."""
        module = self.sources.module_of(call)
        given = [*((None, value) for value in call.args), *((each.arg or "**", each.value) for each in call.keywords)]
        names = [node for _, value in given for node in ast.walk(value) if isinstance(node, ast.Name)]
        binders = {node: [each.node for each in module.scopes.reaching(node.id, node)] for node in names}
        loops = (ast.For, ast.While, *COMPREHENSIONS)
        local = [binder for found in binders.values() for binder in found if isinstance(binder, (ast.Name, ast.arg))]
        in_loop = any(isinstance(around, loops) for around in module.index.ancestors(call))
        if any(len(found) > 1 for found in binders.values()) or (local and in_loop):
            yield None
            return
        function = module.index.enclosing(call, ast.FunctionDef)
        depends = function and function.args.args + function.args.kwonlyargs + [
            function.args.vararg,
            function.args.kwarg,
        ]
        if not (
            function and any(depends or ()) and any(module.scopes.scope_of(binder) is function for binder in local)
        ):
            yield tuple(given)
            return
        mentions = list(making_mentions(self.network, function))
        if not mentions:  # an entry point of its own
            yield (*given, ("?", ast.Name(function.name)))
        for mention in mentions:
            outer = self.sources.analysis.view.call_of(mention)
            for passed in self._forms(outer, depth + 1) if outer and depth < _MAX_FORWARDING else [None]:
                yield None if passed is None else _passed_on(tuple(given), function, passed)

    def _values(self, arguments: Arguments) -> list[tuple[Any, Any]] | None:
        """The arguments, if each is a literal or names a class."""
        found = []
        for key, node in arguments:
            value = literal(node)
            if value is ... and hasattr(node, "lineno") and (dotted := dotted_name(node)):
                value = self._class_named(dotted)
            if value is ... or key in ("?", "**"):
                return None
            found.append((key, value))
        return found

    def _class_named(self, dotted: str) -> Any:
        root = self.network.root
        first, *rest = dotted.split(".")
        value = root.namespace(root.graph).get(first)
        for name in rest:
            value = getattr(value, name, None)
        return value if isinstance(value, type) else ...

    def _differs(self, values: list[tuple[Any, Any]] | None, count: int) -> bool:
        if values is None:
            return count > 1
        args, kwargs = [value for key, value in values if key is None], {key: value for key, value in values if key}
        other, (_, own) = (
            reflection.settings_of_new(type(self.instance), kwargs, args),
            reflection.settings(self.instance),
        )
        # The live network may have been given more attributes since it was built.
        return other is reflection.UNKNOWN or any(own.get(name) != value for name, value in other[1].items())


def _passed_on(given: Arguments, function: ast.FunctionDef, passed: Arguments) -> Arguments:
    """`given`, with the function's parameters replaced by what one of its callers passes."""
    names = [each.arg for each in function.args.args]
    known = {
        **dict(zip(names[::-1], function.args.defaults[::-1])),
        **dict(zip(names, (v for k, v in passed if k is None))),
    }
    known.update((key, value) for key, value in passed if key)
    if all(
        isinstance(value, ast.Name) or not any(isinstance(n, ast.Name) for n in ast.walk(value)) for _, value in given
    ):
        if (
            all(key != "**" and getattr(value, "id", None) in (None, *known) for key, value in given)
            and "**" not in known
        ):
            return tuple((key, known.get(getattr(value, "id", ""), value)) for key, value in given)
    return (*given, ("?", ast.Name(function.name)), *passed)
