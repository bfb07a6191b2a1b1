from __future__ import annotations

import ast
import os

from ....releases import V1_3, V2_0
from ....rewrite.analysis.modes import Modes, sets_mode
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.editing.statements import insert_before
from ....rewrite.source.syntax import start_of
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site

MODE = Rule(
    "default-mode",
    V2_0,
    old_from=V1_3,
    evidence="ran on 1.10 and 2.0; read in v1.2.1 core/utils/ms_context.cc that 1.2 started in PyNative mode too",
    evident=False,
    reason="A program that sets no mode, or sets one only under an `if`, ran in graph mode by default, and now runs in "
    "PyNative mode. The script that starts it gets graph mode, once.",
    example="""
        - ms.set_context(max_call_depth=2000)
        + ms.set_context(max_call_depth=2000, mode=ms.GRAPH_MODE)
          result = ms.get_context("max_call_depth")
    """,
)


@MODE.on_found(lambda resolver: resolver.ask(_Plan).places)
def keep_graph_mode(site: Site) -> Outcome | None:
    plan = site.resolver.ask(_Plan)
    if plan.doubt:
        advice = "If it does not, call set_context(mode=GRAPH_MODE) first, since that is no longer the default."
        return review(f"this program {plan.doubt}. {advice}")
    return fix(_edit(site, plan.places[site.node]))


def _edit(site: Site, call: ast.Call | None) -> AnyEdit:
    if call is None:
        module, _, _ = (mode := site.spell("GRAPH_MODE")).rpartition(".")
        function = f"{module}.set_context" if module else site.spell("set_context")
        return insert_before(site.source, site.node, f"{function}(mode={mode})")
    arguments = site.arguments(call)
    prefix = site.code(call.func.value) if isinstance(call.func, ast.Attribute) else None
    arguments.add(f"{prefix}.GRAPH_MODE" if prefix else site.spell("context.GRAPH_MODE"), "mode")
    return arguments.edit()


class _Plan:
    """Where a module has to set the mode: in a call of `set_context` that is there, or else before a statement."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._module, self._modes = resolver, resolver.module, resolver.ask(Modes)
        self._calls = {call: resolver.index.statement(call) for call in self._modes.context_calls(self._module)}
        self.places: dict[ast.stmt, ast.Call | None] = {}
        self.doubt = ""
        if own := list(filter(sets_mode, self._calls)):
            others = [call for call in self._calls if all(self._exclude_each_other(call, it) for it in own)]
            option = None if others else self._modes.option_around(own)
            if (others or option) and self._modes.settings(self._module) == own and not self._is_imported:
                self.places = {option: None} if option else {self._calls[others[0]]: others[0]}
        elif self._module.main_guard or not self._is_imported:
            settings = self._modes.settings(self._module)
            if settings is None:
                self.doubt = "imports a file that cannot be read, and that may set the mode"
            elif settings and (option := self._modes.option_around(settings)) and self._modes.starts(self._module):
                file = os.path.basename(resolver.view.module_of(option).path)
                self.doubt = f"may set the mode, under the `if` in line {option.lineno} of {file}"
            self.places = self._first_places() if self.doubt or not settings else {}

    @property
    def _is_imported(self) -> bool:
        return bool(self._resolver.project.importers(self._module.path))

    def _exclude_each_other(self, call: ast.Call, setting: ast.Call) -> bool:
        """Whether they are in two branches of one `if`, which both are meant to set the context up."""
        index = self._resolver.index
        holders = [{node, *index.ancestors(node)} for node in (call, setting)]
        fork = next(node for node in index.ancestors(call) if node in holders[1])
        return isinstance(fork, ast.If) and len({holder.isdisjoint(fork.body) for holder in holders}) == 2

    def _first_places(self) -> dict[ast.stmt, ast.Call | None]:
        starts = self._modes.starts(self._module)
        if not starts:  # a script that sets up its context, and runs something that cannot be seen
            guard = self._module.main_guard
            body = [*([] if self._is_imported else self._module.tree.body), *(guard.body if guard else ())]
            return dict([(statement, call) for call, statement in self._calls.items() if statement in body][:1])
        holders = (it if isinstance(it, ast.FunctionDef) or self._is_imported else self._module.tree for it in starts)
        return dict(self._place_in(getattr(holder, "body", [])) for holder in holders)

    def _place_in(self, body: list[ast.stmt]) -> tuple[ast.stmt, ast.Call | None]:
        """A call that certainly runs before the first network does, or else the first statement that does real work."""
        work = [it for it in body if not isinstance(it, _DECLARATIONS) and not _is_docstring(it)]
        running = next(filter(self._modes.runs_network, work), work[-1])
        for call, statement in self._calls.items():
            if statement in work and getattr(statement, "value", None) is call and start_of(call) < start_of(running):
                return statement, call
        if (guard := self._module.main_guard) and running is guard:
            return self._place_in(guard.body)
        for function in self._called_only_by(running):
            if (place := self._place_in(function.body))[1]:
                return place
        imports = [it for it in body if isinstance(it, (ast.Import, ast.ImportFrom)) and it.lineno < running.lineno]
        return next(it for it in work if not imports or it.lineno > imports[-1].lineno), None

    def _called_only_by(self, statement: ast.stmt) -> list[ast.FunctionDef]:
        call, calls = getattr(statement, "value", None), self._resolver.calls
        functions = [function for function, _ in calls.callees(call)] if isinstance(call, ast.Call) else []
        own = [it for it in functions if isinstance(it, ast.FunctionDef) and it in self._module.tree.body]
        return [it for it in own if self._modes.runs_network(it) and len(self._resolver.symbols.mentions(it)[0]) == 1]


_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Global)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
