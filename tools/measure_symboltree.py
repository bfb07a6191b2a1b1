"""Open every Cell of a source tree, check that it comes back unchanged, and that an insert changes no other line.

    python tools/measure_symboltree.py ZOO [--edit-every N]

The classes are found without msrewrite: each class that defines `construct` itself. Opening all sub-Cells and making
the insert takes most of the time, so --edit-every does that for only a part of the classes.
"""

from __future__ import annotations

import argparse
import ast
import sys
import time
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msrewrite.rewrite import Node, NodeType, RewriteError, ScopedValue, SymbolTree


def cell_classes(path: Path) -> Iterator[tuple[ast.ClassDef, ast.FunctionDef]]:
    if b"def construct" not in path.read_bytes():
        return
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return
    for node in ast.walk(tree):
        methods = (
            {child.name: child for child in getattr(node, "body", []) if isinstance(child, ast.FunctionDef)}
            if isinstance(node, ast.ClassDef)
            else {}
        )
        if "construct" in methods:
            yield node, methods["construct"]


def only_adds_lines(old: str, new: str) -> bool:
    remaining = iter(new.splitlines())
    return all(line in remaining for line in old.splitlines())


def opaque_statements(tree: SymbolTree, function: ast.FunctionDef) -> int:
    """The statements that hold an opaque node or lie inside one."""
    lines = {node.get_location()[1] for node in construct_nodes(tree) if node.get_node_type() is NodeType.Python}
    opaque: set[ast.AST] = set()
    for statement in statements(function):
        open_body = isinstance(statement, (ast.If, ast.For, ast.While, ast.With))
        last = max(statement.lineno, statement.body[0].lineno - 1) if open_body else statement.end_lineno or 0
        if any(statement.lineno <= line <= last for line in lines if line):
            opaque.update([statement] if open_body else [statement, *statements(statement)])
    return len(opaque)


def statements(parent: ast.AST) -> list[ast.stmt]:
    """Docstrings and `pass` are not counted."""
    found = [node for node in ast.walk(parent) if isinstance(node, ast.stmt) and node is not parent]
    return [
        s
        for s in found
        if not isinstance(s, ast.Pass) and not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
    ]


def construct_nodes(tree: SymbolTree) -> list[Node]:
    nodes = list(tree.nodes())
    for node in nodes:
        nodes += node.get_body()
    return nodes


def insert_layer(tree: SymbolTree) -> None:
    inputs = tree.get_inputs()
    if inputs:
        position, values = tree.after(inputs[-1]), inputs[0].get_targets()
        tree.insert(position, Node.create_call_cell("nn.ReLU()", values, values, name="probe"))
    else:
        arguments = [ScopedValue.create_variable_value(0)]
        node = Node.create_call_cell("nn.ReLU()", [tree.unique_name()], arguments, name="probe")
        tree.insert(tree.before(next(tree.nodes())), node)


def check(path: Path, node: ast.ClassDef, function: ast.FunctionDef, totals: Counter[str], edits: bool) -> str | None:
    """What went wrong, or None."""
    with path.open("rb") as stream:
        original = path.read_bytes().decode(tokenize.detect_encoding(stream.readline)[0])
    tree = SymbolTree.from_file(path, node.name)
    if {each.get_location()[1] for each in tree.get_inputs()} - set(
        range(function.lineno, (function.end_lineno or 0) + 1)
    ):
        return "hidden by a later class of the same name"
    totals["open"] += 1
    totals["statements"] += len(statements(function))
    totals["opaque"] += opaque_statements(tree, function)
    if tree.get_code() != original:
        return "changed without an edit"
    totals["unchanged"] += 1
    if not edits:
        return None
    totals["tried"] += 1
    tree.all_nodes()
    if not list(tree.nodes()):
        return "construct has no node to insert next to"
    insert_layer(tree)  # from here on the whole method is printed from its graph
    edited = tree.get_code()
    if not only_adds_lines(original, edited) or "self.probe(" not in edited or "self.probe = " not in edited:
        return "the insert changed another line"
    totals["edited"] += 1
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--edit-every", type=int, default=1, metavar="N", help="insert into every Nth class only")
    args = parser.parse_args()
    if args.edit_every < 1:
        parser.error("--edit-every must be at least 1")
    totals: Counter[str] = Counter()
    for path in sorted(args.folder.rglob("*.py")):
        for node, function in cell_classes(path):
            totals["classes"] += 1
            try:
                problem = check(path, node, function, totals, totals["classes"] % args.edit_every == 0)
            except RewriteError as error:
                problem = str(error)
            except Exception as error:
                problem = f"crashed: {error!r}"
            totals["pass"] += problem is None
            if problem:
                print(f"{path}:{node.name}: {problem}", flush=True)
    if not totals["statements"]:
        sys.exit("no Cell could be opened")
    print(f"{totals['open']} open, {totals['unchanged']} come back unchanged; {time.process_time():.0f} s of CPU")
    print(f"the insert changes no other line in {totals['edited']} of {totals['tried']}")
    share = totals["opaque"] / totals["statements"]
    print(f"{totals['opaque']} of {totals['statements']} statements are opaque ({share:.2%})")
    print(f"{totals['pass']} of {totals['classes']} classes pass ({totals['pass'] / totals['classes']:.2%})")
    return 0 if totals["pass"] >= 0.99 * totals["classes"] and share < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
