"""Variables and attributes: what gives them a value, and what reads it again, anywhere in the project."""

from __future__ import annotations

import ast
from collections.abc import Callable

from ..source.syntax import is_read
from .classes import Classes
from .names import CELL
from .symbols import Symbols
from .values import DefinedInstance, Instance, Method, Value
from .view import ProjectView


class Storage:
    def __init__(
        self, view: ProjectView, symbols: Symbols, classes: Classes, value: Callable[[ast.AST], Value]
    ) -> None:
        self._view, self._symbols, self._classes, self._value = view, symbols, classes, value
        self._on_self: dict[tuple[ast.ClassDef, str], list[ast.Attribute]] = {}

    def on_self(self, cls: ast.ClassDef, name: str) -> list[ast.Attribute]:
        """Where the methods of a class, of its ancestors and of its subclasses read or write `self.name`."""
        if (cls, name) not in self._on_self:
            lists = (self._view.module_of(it).attributes_by_owner(name).get(it, ()) for it in self._classes.family(cls))
            self._on_self[cls, name] = [node for nodes in lists for node in nodes]
        return self._on_self[cls, name]

    def attribute_binders(self, cls: ast.ClassDef, name: str) -> list[ast.AST]:
        """The targets and definitions that give instances of the class, or of its subclasses, this attribute."""
        stores = [node for node in self.on_self(cls, name) if not is_read(node)]
        stores += (n for n in self._view.outside_attributes(name) if not is_read(n) and self.is_of(n.value, cls))
        return self._classes.members(cls, name) + stores

    def is_of(self, node: ast.expr, cls: ast.ClassDef) -> bool | None:
        """Whether the expression is an instance of the class or of a relative; None if that cannot be told."""
        owner = self._value(node)
        if isinstance(owner, DefinedInstance):
            return owner.cls in self._classes.family(cls)
        is_any_cell = isinstance(owner, Instance) and owner.cls == CELL and self._classes.is_cell(cls)
        return None if owner is None or isinstance(owner, Method) or is_any_cell else False

    def binders(self, read: ast.expr) -> list[ast.AST]:
        """What may have given a variable or an attribute its value at this place."""
        if isinstance(read, ast.Name):
            bindings = self._view.module_of(read).scopes.reaching(read.id, read)
            return [binding.node for binding in bindings] or self._symbols.global_binders(read)
        if not isinstance(read, ast.Attribute):
            return []
        owner = self._value(read.value)
        is_instance = isinstance(owner, DefinedInstance)
        return self.attribute_binders(owner.cls, read.attr) if is_instance else self._symbols.global_binders(read)

    def reads(self, target: ast.AST) -> list[ast.expr] | None:
        """The expressions that may read what a variable, a parameter or an instance's attribute is given.

        None for any other target, such as an item of a list.
        """
        module = self._view.module_of(target)
        if isinstance(target, (ast.Name, ast.arg)):
            name = target.id if isinstance(target, ast.Name) else target.arg
            reads: list[ast.expr] = list(module.scopes.uses(name, target))
            scope = module.scopes.scope_of(target)
            if isinstance(scope, ast.ClassDef):
                return reads + self._attribute_reads(scope, name) + self._class_reads(scope, name)
            if scope is module.tree:
                reads += self._symbols.reads_elsewhere(module, name)[0]
            return reads
        if isinstance(target, ast.Attribute) and isinstance(owner := self._value(target.value), DefinedInstance):
            return self._attribute_reads(owner.cls, target.attr)
        return None

    def _attribute_reads(self, cls: ast.ClassDef, name: str) -> list[ast.expr]:
        """An object of which nothing is known counts in the files that name the class."""
        reads: list[ast.expr] = list(filter(is_read, self.on_self(cls, name)))
        for node in filter(is_read, self._view.outside_attributes(name)):
            is_ours = self.is_of(node.value, cls)
            if is_ours or (is_ours is None and self._view.module_of(node).scopes.is_taken(cls.name)):
                reads.append(node)
        return reads

    def _class_reads(self, cls: ast.ClassDef, name: str) -> list[ast.expr]:
        holders = map(self._view.parent, self._symbols.mentions(cls)[0])
        return [node for node in holders if isinstance(node, ast.Attribute) and node.attr == name and is_read(node)]

    def stored_in(self, node: ast.AST) -> ast.expr | None:
        """The single target to which the expression is assigned."""
        parent = self._view.parent(node)
        if isinstance(parent, ast.Assign) and len(parent.targets) == 1 and parent.value is node:
            return parent.targets[0]
        if isinstance(parent, ast.Tuple) and isinstance(targets := self.stored_in(parent), ast.Tuple):
            pairs = list(zip(parent.elts, targets.elts))
            is_paired = len(parent.elts) == len(targets.elts) and not any(ast.Starred in map(type, p) for p in pairs)
            return next(target for item, target in pairs if item is node) if is_paired else None
        return parent.target if isinstance(parent, ast.AnnAssign) and parent.value is node else None

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that is assigned to a target as a whole."""
        parent = self._view.parent(target)
        if isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            return parent.value
        if isinstance(parent, (ast.Tuple, ast.List)) and isinstance(
            whole := self.assigned(parent), (ast.Tuple, ast.List)
        ):
            if len(whole.elts) == len(parent.elts) and ast.Starred not in map(type, [*whole.elts, *parent.elts]):
                return whole.elts[parent.elts.index(target)]  # pyright: ignore[reportArgumentType]
        return None

    def additions(self, container: ast.expr) -> list[tuple[ast.expr, bool]]:
        """What is later put into the list or dict that an expression makes, and whether it is a whole list of items."""
        target = self.stored_in(container)
        added = []
        for read in (self.reads(target) if target else None) or ():
            holder = self._view.parent(read)
            if isinstance(holder, ast.Subscript) and holder.value is read and not is_read(holder):
                statement = self._view.parent(holder)
                value = statement.value if isinstance(statement, ast.AugAssign) else self.assigned(holder)
                added.append((value or holder, isinstance(holder.slice, ast.Slice)))
            elif isinstance(holder, ast.Attribute) and holder.attr in _ADDERS and (call := self._view.call_of(holder)):
                added += [(argument, _ADDERS[holder.attr]) for argument in call.args[-1:]]
        return added


_ADDERS = {"append": False, "insert": False, "add": False, "setdefault": False, "extend": True, "update": True}
