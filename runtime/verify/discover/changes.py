"""Which lines of a file changed, and what it takes for each to count as having run."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Collection, Iterator, Sequence

from ..syntax import bound_name, imports, parse, span

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class FileChange:
    """The difference between two versions of a Python file, in the new one's line numbers.

    Comments, docstrings and layout are no change. A removed statement is marked by the one that took its place.
    """

    def __init__(self, old: bytes, new: bytes) -> None:
        self.old_tree, self.new_tree = parse(old), parse(new)
        self._needs: dict[int, list[set[int]]] = {}
        """For each changed line, sets of lines: one of each set must run."""
        self.targets: set[int] = set()
        """The lines worth running: the changed ones, and those that read a changed global."""
        if self.old_tree is None or self.new_tree is None:
            self._needs = {line: [set()] for line in _new_lines(old, new) or ([1] if old != new else [])}
            return
        before, after = list(_statements(self.old_tree)), list(_statements(self.new_tree))
        old_keys, new_keys = ([_key(*item) for item in side] for side in (before, after))
        matcher = difflib.SequenceMatcher(None, old_keys, new_keys, autojunk=False)
        edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
        retyped = _new_lines(old, new) if edits else set()
        old_imports = _imported(self.old_tree)
        for _, start, _, first, last in edits:
            if first == last and after:  # a removal: mark a neighbour in the same block, if there is one
                follows = first < len(after) and (first == 0 or after[first][1] == before[start][1])
                first = first if follows else first - 1
                last = first + 1
            for statement, scope in after[first:last]:
                self._add(statement, scope, retyped, old_imports)

    @property
    def lines(self) -> set[int]:
        return set(self._needs)

    def ran(self, executed: Collection[int]) -> set[int]:
        return {line for line, needs in self._needs.items() if all(not need.isdisjoint(executed) for need in needs)}

    def _add(
        self, statement: ast.stmt, scope: tuple[str, ...], retyped: set[int], old_imports: Collection[object]
    ) -> None:
        assert self.new_tree
        header = _header(statement)
        needs = [set(header)]
        readers = self._readers(statement, scope, old_imports)
        if isinstance(statement, _FUNCTIONS):
            needs = [set(span(statement)) - set(header) or set(header)]
        elif readers and not isinstance(statement, (ast.Import, ast.ImportFrom)):
            needs.append(readers)  # making an operator or a constant shows nothing until it is used
        self._needs.update(dict.fromkeys(retyped.intersection(header) or header[:1], needs))
        self.targets.update(self._needs.keys() & header, readers if not scope else ())

    def _readers(self, statement: ast.stmt, scope: tuple[str, ...], old_imports: Collection[object]) -> set[int]:
        """The lines that read a global or an attribute of `self` that the statement binds."""
        assert self.new_tree
        names: set[str] = set()
        attributes: set[str] = set()
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            names = {binding[0] for binding in _imported(statement) if binding not in old_imports}
        elif isinstance(statement, ast.Assign):
            names = {target.id for target in statement.targets if isinstance(target, ast.Name) and not scope}
            attributes = {target.attr for target in statement.targets if _is_own_attribute(target)}  # pyright: ignore
        within = [self.new_tree] if names else [n for n in self.new_tree.body if statement.lineno in span(n)]
        return {
            node.lineno
            for tree in (within if names or attributes else ())
            for node in ast.walk(tree)
            if isinstance(node, (ast.Name, ast.Attribute))
            and isinstance(node.ctx, ast.Load)
            and (
                node.id in names if isinstance(node, ast.Name) else _is_own_attribute(node) and node.attr in attributes
            )
        }


def _is_own_attribute(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"


def _imported(tree: ast.AST) -> set[tuple[str, str, str]]:
    return {(bound_name(alias), module, alias.name) for module, alias in imports(tree)}


def old_line(old: bytes, new: bytes, line: int) -> int:
    """The line of `old` that stands where `line` of `new` does."""
    for _, start, end, first, last in _line_edits(old, new):
        if first < line <= last:
            return max(1, min(start + line - first, end))
    return 1


def _line_edits(old: bytes, new: bytes) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False).get_opcodes()


def _new_lines(old: bytes, new: bytes) -> set[int]:
    edits = _line_edits(old, new)
    return {line + 1 for tag, _, _, first, last in edits if tag != "equal" for line in range(first, last)}


def _blocks(node: ast.AST) -> Iterator[tuple[str, list[ast.stmt]]]:
    for name in ("body", "handlers", "cases", "orelse", "finalbody"):
        for index, part in enumerate(getattr(node, name, ()) if name in ("handlers", "cases") else ()):
            yield f"{name}{index}", part.body
        if name not in ("handlers", "cases") and isinstance(getattr(node, name, None), list):
            yield name, getattr(node, name)


def _statements(node: ast.AST, scope: tuple[str, ...] = ()) -> Iterator[tuple[ast.stmt, tuple[str, ...]]]:
    """Every statement that does something, with the blocks that it is in."""
    for name, block in _blocks(node):
        inner = scope if isinstance(node, ast.Module) else (*scope, getattr(node, "name", name))
        for statement in block:
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                yield statement, inner
                yield from _statements(statement, inner)


def _header(statement: ast.stmt) -> range:
    """The lines of a statement, without those of its blocks."""
    whole = span(statement)
    inner = next((span(block[0]).start for _, block in _blocks(statement) if block), whole.stop)
    return range(whole.start, max(inner, whole.start + 1))


def _key(statement: ast.stmt, scope: tuple[str, ...]) -> tuple[object, ...]:
    def dump(value: object) -> object:
        if isinstance(value, (ast.stmt, ast.ExceptHandler)):
            return dump(value.type) if isinstance(value, ast.ExceptHandler) else ""
        if isinstance(value, list):
            return tuple(filter(None, map(dump, value)))
        try:
            return ast.dump(value) if isinstance(value, ast.AST) else value
        except RecursionError:
            return object()  # too deep to compare: count it as changed

    return (type(statement), scope, *(dump(value) for _, value in ast.iter_fields(statement)))
