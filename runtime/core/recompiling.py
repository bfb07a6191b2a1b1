"""Compiles a user's function again from its source, with calls to a helper where MindSpore's compiler is not Python.

File names and line numbers stay the same, so tracebacks and coverage do too. The helper is an object with these
functions: `callee(f)` and `divisor(n)` return what to use in place of a called object and of a right operand,
`unshared(value, depth)` returns a local variable's own copy, and `borrowed(value)` is shown an attribute whose items
are about to be assigned.
"""

from __future__ import annotations

import ast
import functools
import linecache
from collections import defaultdict
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

_HELPER = "<compiled code>"  # a constant that is swapped for the helper, which so needs no name in the user's module
_CHANGING_METHODS = {"append", "clear", "extend", "insert", "pop", "reverse", "update"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Key = tuple[str, int]


def recompiled(function: FunctionType, helper: Any) -> FunctionType:
    """`function` itself if its source cannot be found, or has changed since it was imported."""
    code = _recompiled_code(function.__code__, function.__code__.co_filename, helper)
    if code is None:
        return function
    twin = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


@functools.lru_cache(4096)
def _recompiled_code(code: CodeType, path: str, helper: Any) -> CodeType | None:
    linecache.checkcache(path)
    source, key = "".join(linecache.getlines(path)), (code.co_name, code.co_firstlineno)
    try:
        plain, rewritten = _plain_functions(source, path)[key], _rewritten_functions(source, path)[key]
    except (SyntaxError, ValueError, RecursionError):
        return None
    if len(rewritten) != 1 or rewritten[0].co_freevars != code.co_freevars:
        return None
    # An import hook, such as that of `verify`, is the other reason for code to differ from its source.
    if [code] != plain and _by_key(_compile_as_import(ast.parse(source), path))[key] == plain:
        return None
    return _with_helper(rewritten[0], helper)


@functools.lru_cache(64)
def _plain_functions(source: str, path: str) -> dict[Key, list[CodeType]]:
    return _by_key(compile(source, path, "exec", dont_inherit=True))


@functools.lru_cache(64)
def _rewritten_functions(source: str, path: str) -> dict[Key, list[CodeType]]:
    return _by_key(_compile_as_import(_Rewriter().visit(ast.parse(source)), path))


def _compile_as_import(tree: ast.Module, path: str) -> CodeType:
    return SourceFileLoader("compiled", path).source_to_code(tree, path)


def _by_key(module: CodeType) -> dict[Key, list[CodeType]]:
    found: dict[Key, list[CodeType]] = defaultdict(list)
    waiting = [module]
    while waiting:
        code = waiting.pop()
        found[code.co_name, code.co_firstlineno].append(code)
        waiting += [value for value in code.co_consts if isinstance(value, CodeType)]
    return found


def _with_helper(value: Any, helper: Any) -> Any:
    if isinstance(value, CodeType):
        return value.replace(co_consts=tuple(_with_helper(item, helper) for item in value.co_consts))
    return helper if isinstance(value, str) and value == _HELPER else value


def _placed(node: Any, line: int) -> Any:
    """Added nodes have no width, so that no observer takes one for the user's expression."""
    node.lineno = node.end_lineno = line
    node.col_offset = node.end_col_offset = 0
    return node


def _helper_call(name: str, line: int, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(_placed(ast.Constant(_HELPER), line), name, ast.Load())
    return _placed(ast.Call(_placed(function, line), list(arguments), []), line)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_SCOPES, *_COMPREHENSIONS)):
            yield from _in_scope(child)


def _local_names(function: ast.FunctionDef) -> set[str]:
    nodes = list(_in_scope(function))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    outer = {name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
    return (bound | {node.arg for node in nodes if isinstance(node, ast.arg)}) - outer


def _root(target: ast.expr) -> tuple[ast.expr, int]:
    """What a chain of subscripts starts from, and how many there are."""
    depth = 0
    while isinstance(target, ast.Subscript):
        target, depth = target.value, depth + 1
    return target, depth


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._locals: set[str] = set()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self._locals = self._locals, _local_names(node)
        self.generic_visit(node)
        self._locals = outer
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = _helper_call("callee", node.lineno, node.func)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        node.right = self._right_operand(node.op, node.right)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            innermost = node
            while isinstance(innermost.value, ast.Subscript):
                innermost = innermost.value
            if isinstance(innermost.value, ast.Attribute):
                innermost.value = _helper_call("borrowed", node.lineno, innermost.value)
        return node

    def _right_operand(self, operator: ast.operator, operand: ast.expr) -> ast.expr:
        divides = isinstance(operator, (ast.Div, ast.Mod, ast.Pow))
        return _helper_call("divisor", operand.lineno, operand) if divides else operand

    def _visit_simple_statement(self, node: ast.stmt) -> list[ast.stmt]:
        """A statement changes only its own variable, so that is copied first. Depth 0 copies a list, but no Tensor."""
        changed = [_root(item) for item in _in_scope(node) if isinstance(getattr(item, "ctx", None), ast.Store)]  # type: ignore[arg-type]
        changed = [(root, depth) for root, depth in changed if depth or isinstance(node, ast.AugAssign)]
        methods = [item.func for item in _in_scope(node) if isinstance(item, ast.Call)]
        changed += [(m.value, 0) for m in methods if isinstance(m, ast.Attribute) and m.attr in _CHANGING_METHODS]
        names = [(root.id, depth) for root, depth in changed if isinstance(root, ast.Name) and root.id in self._locals]
        self.generic_visit(node)
        if isinstance(node, ast.AugAssign):
            node.value = self._right_operand(node.op, node.value)
        return [*(self._unsharing(name, depth, node.lineno) for name, depth in dict.fromkeys(names)), node]

    visit_Assign = visit_AugAssign = visit_Expr = visit_Return = _visit_simple_statement

    def _unsharing(self, name: str, depth: int, line: int) -> ast.stmt:
        value, target = (_placed(ast.Name(name, context), line) for context in (ast.Load(), ast.Store()))
        copy = _helper_call("unshared", line, value, _placed(ast.Constant(depth), line))
        return _placed(ast.Assign([target], copy), line)
