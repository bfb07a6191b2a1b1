"""The one analysis, as rules and the SymbolTree ask it. It works on demand, and runs nothing."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, TypeVar

from .evaluation import Evaluator
from .module import Module
from .names import TENSOR
from .project import Project
from .values import DefinedInstance, Instance, Name, TensorValue
from .view import ProjectView

Answer = TypeVar("Answer")

_MAX_ALIASES = 60


class Resolver:
    """A project as seen from one module, whose text may have been edited. Any module's nodes can be asked about.

    The resolvers of unedited modules share the answers that cannot depend on what was asked first, and no others. So
    a file gets the same answers alone as with its folder.
    """

    def __init__(self, module: Module, project: Project | None = None) -> None:
        self.module, self.project = module, project or Project()
        self.source, self.index, self.scopes, self.imports = module.source, module.index, module.scopes, module.imports
        self.view = ProjectView(self.project, module)
        is_unedited = self.project.has_module(module)
        evaluator = self.project.once(_shared_evaluator) if is_unedited else Evaluator(self.view)
        evaluator.solver.forget_cycles()
        self._solver, self._extensions = evaluator.solver, dict[Any, Any]()
        self.symbols, self.classes = evaluator.symbols, evaluator.classes
        self.storage, self.calls = evaluator.storage, evaluator.calls
        self.value = evaluator.value
        """What an expression stands for, or what a target, parameter or import is given; None if unknown."""
        self.is_cell, self.observation = evaluator.is_cell, evaluator.observation
        self.project.parts.add(self)

    def ask(self, kind: Callable[[Resolver], Answer]) -> Answer:
        """A further kind of fact, such as `Modes`: a class that is made from a resolver, once."""
        if kind not in self._extensions:
            self._extensions[kind] = kind(self)
            if isinstance(kind, type):
                self.project.parts.add(self._extensions[kind])
        return self._extensions[kind]

    def ask_project(self, compute: Callable[[Project], Answer]) -> Answer:
        """Something about the project as a whole, for which other resolvers may be made."""
        with self._solver.setting_cycles_aside():
            return self.project.once(compute)

    def canonical(self, node: ast.AST) -> str | None:
        """The canonical name of the module, class, function or constant that the expression is."""
        value = self.value(node) if isinstance(node, (ast.Name, ast.Attribute, ast.Call)) else None
        return value.canonical if isinstance(value, Name) else None

    def definition(self, node: ast.expr) -> ast.expr:
        """The expression itself or, for a variable or attribute assigned in one place of its file, what is assigned."""
        module = self.view.module_of(node)
        for _ in range(_MAX_ALIASES):
            targets = self.storage.binders(node)
            assignment = module.index.parents.get(targets[0]) if len(targets) == 1 else None
            if not isinstance(assignment, (ast.Assign, ast.AnnAssign)) or assignment.value is None:
                break
            node = assignment.value
        return node

    def mindspore_class(self, node: ast.expr) -> str | None:
        """The MindSpore class of which the expression is known to be an instance."""
        value = self.value(node)
        if isinstance(value, DefinedInstance):
            base = self.classes.mindspore_base(value.cls)
            return base.canonical if base else None
        return value.cls if isinstance(value, Instance) else TENSOR if isinstance(value, TensorValue) else None


def _shared_evaluator(project: Project) -> Evaluator:
    return Evaluator(ProjectView(project))
