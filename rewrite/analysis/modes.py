"""The mode in which code runs: which programs it is part of, what they set, and which functions are compiled."""

from __future__ import annotations

import ast
from functools import cached_property
from typing import NamedTuple

from ..source.syntax import FUNCTIONS, literal
from .fixed_point import Fact, Solver
from .module import Module
from .names import CELL, COMPILERS, MODEL, lineage, name_of
from .project import Project
from .resolver import Resolver
from .scopes import bound_name
from .values import DefinedInstance, Function, Instance, Method, TensorValue

GRAPH, PYNATIVE, DEFAULT = "graph", "pynative", "default"
SET_CONTEXT = name_of("mindspore.set_context").canonical
_EITHER = frozenset({GRAPH, PYNATIVE})
_HOLD_NETWORKS = ("SequentialCell", "WithLossCell", "WithEvalCell", "TrainOneStepCell", "ForwardValueAndGrad")
_NO_PLAIN_END = (ast.If, ast.Raise, ast.Return)
_DRIVERS = ("train", "eval", "fit", "predict")


class Modes:
    """A *program* is a module that can be run, with all that it imports. DEFAULT is the mode of one that sets none."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        solver = Solver()
        self._compilers: Fact[ast.AST, frozenset[str]] = Fact(
            solver, self._find_compilers, start=frozenset(), unknown=frozenset({"cell", "eager"})
        )
        self.runs_network: Fact[ast.AST, bool] = Fact(solver, self._runs_network, start=False, unknown=True)
        """Whether a statement or a function may call one of the project's networks."""

    # Functions

    def is_in_network(self, node: ast.AST) -> bool:
        """Whether the code is in a `construct` or a compiled function, or is called from one."""
        return bool(self._callers_of(node) & {"cell", "jit"})

    def modes_at(self, node: ast.AST) -> frozenset[str]:
        """How the code may run. What no Cell or compiled function calls is PYNATIVE, whatever mode is set."""
        if (observation := self._resolver.observation(node)) and observation.modes:
            return observation.modes
        callers = self._callers_of(node)
        modes = {"jit": {GRAPH}, "eager": {PYNATIVE}}
        return frozenset(mode for caller in callers for mode in modes.get(caller) or self.program_modes)

    def _callers_of(self, node: ast.AST) -> frozenset[str]:
        holders = self._view.module_of(node).index.ancestors(node)
        function = next((holder for holder in holders if isinstance(holder, (*FUNCTIONS, ast.Lambda))), None)
        return self._compilers(function) if function else frozenset({"eager"})

    def _find_compilers(self, function: Function | ast.AST) -> frozenset[str]:
        """What calls a function in the end: "cell", "jit", or "eager" for plain Python."""
        decorators, holder = self._resolver.symbols.decorators(function), self._view.parent(function)
        if decorators & COMPILERS:
            return frozenset({"jit"})
        if "mindspore.ops.constexpr" in decorators or not isinstance(function, (*FUNCTIONS, ast.Lambda)):
            return frozenset({"eager"})
        if isinstance(holder, ast.ClassDef) and getattr(function, "name", "") in ("construct", "bprop"):
            if self._resolver.classes.is_cell(holder):
                return frozenset({"cell"})
        if any(
            getattr(getattr(node, "func", None), "attr", "") == "register"
            for node in getattr(function, "decorator_list", ())
        ):
            return frozenset({"cell", "eager"})  # of a MultitypeFuncGraph
        callers = self._resolver.calls.callers(function)
        found = frozenset().union(*(self._callers_of(call) for call, _ in callers.invocations))
        if not callers.is_complete or not callers.invocations:
            found |= {"jit"} if self._is_handed_to_compiler(function) else self._callers_of(function)
        return found

    def _is_handed_to_compiler(self, function: Function) -> bool:
        symbols = self._resolver.symbols
        holders = map(
            self._view.parent, [function] if isinstance(function, ast.Lambda) else symbols.mentions(function)[0]
        )
        return any(isinstance(call, ast.Call) and symbols.canonical(call.func) in COMPILERS for call in holders)

    def _runs_network(self, code: ast.AST) -> bool:
        pending = list(code.body if isinstance(code, FUNCTIONS) else ast.iter_child_nodes(code))
        for node in pending:
            if isinstance(node, ast.Call) and self._is_network_call(node):
                return True
            if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                pending += ast.iter_child_nodes(node)
        calls = (node for node in pending if isinstance(node, ast.Call))
        return any(self.runs_network(function) for call in calls for function, _ in self._resolver.calls.callees(call))

    def _is_network_call(self, call: ast.Call) -> bool:
        """A single built-in layer does the same in both modes, and does not count."""
        value = self._resolver.value
        callee = value(call.func)
        if isinstance(callee, Method):
            return MODEL in lineage(callee.cls) and callee.name in _DRIVERS
        if isinstance(callee, Instance):
            if callee.cls == "mindspore.ops.GradOperation":
                return any(isinstance(value(argument), DefinedInstance) for argument in call.args)
            return callee.cls == CELL or any(cls.endswith(_HOLD_NETWORKS) for cls in lineage(callee.cls))
        if callee is None and isinstance(call.func, ast.Name) and self._resolver.storage.binders(call.func):
            return any(isinstance(value(argument), TensorValue) for argument in call.args)
        return self._resolver.is_cell(callee) or self._resolver.canonical(call.func) == MODEL

    # Programs

    @cached_property
    def program_modes(self) -> frozenset[str]:
        """The modes of the programs that the module is part of. A library that none imports may run in either."""
        shown, are_all = self._shown_modes
        return shown if shown and are_all else shown | _EITHER

    def is_likely_eager(self, node: ast.AST) -> bool:
        """Whether the code may run in PyNative mode, leaving out scripts that show no mode if others show one."""
        if PYNATIVE not in self.modes_at(node):
            return False
        shown, observation = self._shown_modes[0], self._resolver.observation(node)
        return PYNATIVE in shown or not shown or bool(observation and observation.modes)

    @cached_property
    def _shown_modes(self) -> tuple[frozenset[str], bool]:
        """The modes that the module's programs show, and whether each of them shows one."""
        project, own, shown = self._view.project, self._resolver.module, []
        # An edit of this module matters to another program's mode only by way of `set_context`.
        is_bystander = not self.context_calls(own) and own.path not in project.mentioning("set_context")
        for path in project.with_importers(own.path):
            entry = self._view.module(path)
            if entry is None:
                return _EITHER, False
            if entry.is_script or not project.importers(path):
                is_shared = project.has_module(entry) and (is_bystander or project.has_module(own))
                shown.append(self._resolver.ask_project(_ShownBy(entry)) if is_shared else self.shown_by(entry))
        return frozenset().union(*shown), all(shown)

    def shown_by(self, entry: Module) -> frozenset[str]:
        """The modes that a program shows, if any."""
        settings = self.settings(entry)
        if settings == [] and self.starts(entry):
            return frozenset({DEFAULT})
        may_set_none = bool(settings and self.option_around(settings))
        return frozenset([DEFAULT] * may_set_none).union(*map(self._modes_set, settings or ()))

    def option_around(self, settings: list[ast.Call]) -> ast.If | None:
        """The `if` that holds all the settings, as `if debug:` does, if the program also runs without them.

        A chain of `elif`s is taken to list all cases, as it does for devices.
        """
        module = self._view.module_of(settings[0])
        around = [list(self._view.module_of(call).index.ancestors(call)) for call in settings]
        fork = next((it for it in around[0] if isinstance(it, ast.If) and all(it in each for each in around)), None)
        if fork is None or fork is module.main_guard or getattr(module.index.parents[fork], "orelse", []) == [fork]:
            return None
        holders = {holder for each in around for holder in each}
        setting, other = (fork.orelse, fork.body) if holders.isdisjoint(fork.body) else (fork.body, fork.orelse)
        is_skipped = holders.isdisjoint(other) and not any(isinstance(it, _NO_PLAIN_END) for it in other[-1:])
        return fork if is_skipped and not any(map(self.runs_network, setting)) else None

    def starts(self, entry: Module) -> list[ast.stmt]:
        """Where a module begins to run networks: a statement of its own, or else the functions that a runner calls."""
        project = self._view.project
        modules = filter(None, map(self._view.module, project.with_imports(entry)))
        if not any(map(_may_make_networks, modules)):
            return []
        is_imported = bool(project.importers(entry.path))
        body = [entry.main_guard] if is_imported else entry.tree.body
        statements = (it for it in body if it and not isinstance(it, (*FUNCTIONS, ast.ClassDef)))
        if first := next(filter(self.runs_network, statements), None):
            return [first]
        functions = [] if is_imported else [it for it in body if isinstance(it, ast.FunctionDef) and self._is_main(it)]
        return list(filter(self.runs_network, functions))

    def _is_main(self, function: ast.FunctionDef) -> bool:
        """Whether it is a test or a command: nothing in the project calls it, and it is given no network."""
        is_test = function.name.startswith("test")
        return (is_test or not function.args.args) and not self._resolver.symbols.mentions(function)[0]

    def context_calls(self, module: Module) -> list[ast.Call]:
        """A module's calls of `set_context`."""
        names = {"set_context", *(bound_name(alias) for _, alias in module.imports if alias.name == "set_context")}
        nodes = [
            *module.index.attributes.get("set_context", ()),
            *(n for name in names for n in module.index.names.get(name, ())),
        ]
        calls = filter(None, map(module.index.call_of, nodes))
        return [call for call in calls if self._resolver.symbols.canonical(call.func) == SET_CONTEXT]

    def settings(self, entry: Module) -> list[ast.Call] | None:
        """The calls that may set the mode when a module is run; None if a file of its program does not parse."""
        project = self._view.project
        program, found = project.with_imports(entry), []
        for path in {entry.path, *project.mentioning("set_context")}.intersection(program):
            if (module := self._view.module(path)) is None:
                return None
            calls = filter(sets_mode, self.context_calls(module))
            found += (call for call in calls if module is entry or self._may_run(call, entry, program))
        return found

    def _may_run(self, node: ast.AST, entry: Module, program: set[str]) -> bool:
        pending = [node]
        for place in pending:
            module = self._view.module_of(place)
            holders = list(module.index.ancestors(place))
            if module is entry:
                return True
            if module.path not in program or module.main_guard in holders:
                continue
            function = next((holder for holder in holders if isinstance(holder, FUNCTIONS)), None)
            callers = function and self._resolver.calls.callers(function)
            if not callers or not callers.is_complete:
                return True
            pending += (call for call, _ in callers.invocations if call not in pending)
        return False

    def _modes_set(self, call: ast.Call) -> frozenset[str]:
        mode = next((keyword.value for keyword in call.keywords if keyword.arg == "mode"), call)
        name = (self._resolver.canonical(mode) or "").rpartition(".")[2]
        known = {"GRAPH_MODE": GRAPH, "PYNATIVE_MODE": PYNATIVE, "0": GRAPH, "1": PYNATIVE}.get(
            name or str(literal(mode))
        )
        return frozenset({known}) if known else _EITHER


class _ShownBy(NamedTuple):
    """The question for the modes of one program, which all its files ask."""

    entry: Module

    def __call__(self, project: Project) -> frozenset[str]:
        return Resolver(self.entry, project).ask(Modes).shown_by(self.entry)


def _may_make_networks(module: Module) -> bool:
    names = ("construct", "Model", "GraphCell", *_HOLD_NETWORKS)
    return any(module.scopes.is_taken(name) or name in module.index.attributes for name in names)


def sets_mode(call: ast.Call) -> bool:
    return any(keyword.arg in ("mode", None) for keyword in call.keywords)
