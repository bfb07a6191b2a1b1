"""Counts the references to MindSpore in a tree that the installed release rejects. Run it with that release's Python.

    python-1.10 tools/measure_references.py ZOO --save old.json
    python-2.10 tools/measure_references.py ZOO --known old.json
    python-2.10 tools/measure_references.py PORT --known old.json --report report.json

A reference is an import, a dotted name that starts at an import, or a call of one. It is rejected if Python cannot
import it, find the attribute, or bind the arguments. The tree is parsed and never run, and no code of msrewrite's is
used. `--known` leaves out what was broken before. `--report` is what `msrewrite migrate . --format json` printed.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import inspect
import json
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

_MISSING = object()


@cache
def imported(line: str) -> Any:
    """What an import statement with one name binds."""
    names: dict[str, Any] = {}
    try:
        exec(line, {}, names)
    except Exception:
        return _MISSING
    return next(iter(names.values()), None)


def takes(function: Any, call: ast.Call) -> bool:
    arguments = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
    keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
    is_whole = (len(arguments), len(keywords)) == (len(call.args), len(call.keywords))
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # compiled code
        return True
    with contextlib.suppress(TypeError):
        return bool((signature.bind if is_whole else signature.bind_partial)(*arguments, **keywords) or True)
    return False


def rejected(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """The line and the last name of each rejected reference."""
    nodes, objects = list(ast.walk(tree)), {}
    guarded = {inner for node in nodes if isinstance(node, ast.Try) and node.handlers for inner in node.body}
    guarded |= {inner for node in nodes if isinstance(node, ast.ExceptHandler) for inner in node.body}
    for node in (node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom)) and node not in guarded):
        module = getattr(node, "module", None) if not getattr(node, "level", 0) else "."
        for alias in (alias for alias in node.names if (module or alias.name).split(".")[0] == "mindspore"):
            value = imported(f"from {module} " * bool(module) + f"import {ast.unparse(alias)}")
            objects[alias.asname or alias.name.split(".")[0]] = value
            if value is _MISSING:
                yield node.lineno, alias.name.split(".")[-1]
    for node in nodes:
        if isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store):
            objects.pop(getattr(node, "arg", None) or getattr(node, "id", ""), None)

    def value_of(node: ast.AST) -> Any:
        if isinstance(node, ast.Attribute):
            owner = value_of(node.value)
            return None if owner is None or owner is _MISSING else getattr(owner, node.attr, _MISSING)
        return objects.get(node.id) if isinstance(node, ast.Name) else None

    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and value_of(node) is _MISSING:
            yield node.lineno, node.attr
        elif isinstance(node, ast.Call) and callable(function := value_of(node.func)) and not takes(function, node):
            yield node.lineno, ast.unparse(node.func).split(".")[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    for flag in ("--save", "--known", "--report"):
        parser.add_argument(flag, type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    known = {(file, name) for file, _, name in json.loads(args.known.read_text())} if args.known else set()
    found = []
    for path in sorted(args.tree.rglob("*.py")):
        if b"mindspore" in (code := path.read_bytes()):
            file = path.relative_to(args.tree).as_posix()
            found += [(file, line, name) for line, name in rejected(ast.parse(code)) if (file, name) not in known]
    print(f"{len(found)} references are rejected")
    if args.save:
        args.save.write_text(json.dumps(found))
    if args.report:
        findings = json.loads(args.report.read_text(encoding="utf-8"))["findings"]
        said = {(it["path"], it["line"]) for it in findings if it["status"] == "manual"}
        # An import of several lines is reported at the name, and counted here at its first line.
        silent = [it for it in found if not any((it[0], it[1] + below) in said for below in range(4))]
        print(f"{len(silent)} have no `manual` finding", *silent, sep="\n")


if __name__ == "__main__":
    main()
