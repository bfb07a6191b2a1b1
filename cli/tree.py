"""Show the graph of a Cell and of its sub-Cells.

  msrewrite tree net.py:Net                              from source alone: nothing is run
  msrewrite tree 'net.py:resnet18()' --input 1,3,224,224   run it, and add shapes, parameters and FLOPs

Without CLASS, the file must have one Cell that no other Cell in it uses. With --input, the file is run, and a call of
a class or function may stand in place of CLASS.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import importlib
import json
import os
import re
import sys
from typing import Any

from ..rewrite import RewriteError, SymbolTree, load_network
from .errors import UsageError
from .tree_formats import Data, as_dot, as_mermaid, outline, print_outline

INSTALLED = "installed"
_TARGET = re.compile(r"(?P<file>.+?):(?P<name>[^\W\d][\w.]*)(?P<arguments>\(.*\))?", re.DOTALL)
_INPUT = re.compile(r"(?P<shape>\d+(?:[,x]\d+)*)(?::(?P<dtype>\w+))?")
_DTYPES = ("float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE[:CLASS]", help="a Python file, and the Cell in it")
    parser.add_argument("--format", choices=("text", "json", "mermaid", "dot"), default="text", help="default: text")
    parser.add_argument("--depth", type=int, metavar="N", help="open sub-Cells only N levels deep")
    parser.add_argument(
        "--root", action="append", default=[], metavar="DIR", help="another folder to look for imported modules in"
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="SHAPE[:DTYPE]",
        help="run the network on an input such as 1,3,224,224 or 1,128:int32; once for each input",
    )
    parser.add_argument(
        "--as",
        dest="release",
        metavar="RELEASE",
        help=f"run on the NumPy runtime as that release (default: 2.10), or on the MindSpore that is `{INSTALLED}`",
    )


def run(args: argparse.Namespace) -> int:
    if args.depth is not None and args.depth < 0:
        raise UsageError("--depth must not be negative")
    for root in args.root:
        if not os.path.isdir(root):
            raise UsageError(f"--root {root}: no such folder")
    parts = None if os.path.isfile(args.target) or args.target.endswith(".py") else _TARGET.fullmatch(args.target)
    file, name, arguments = parts.groups() if parts else (args.target, None, None)
    if (arguments or args.release) and not args.input:
        raise UsageError(f"{'--as' if args.release else 'a call'} needs --input: without it nothing is run")
    try:
        if args.input:
            name = name or SymbolTree.from_file(file, roots=args.root).get_name()
            cell = _outline_of_run(file, name + (arguments or "()"), args)
        else:
            cell = outline(SymbolTree.from_file(file, name, roots=args.root), args.depth)
    except RewriteError as error:
        raise UsageError(str(error)) from error
    if args.format == "text":
        print_outline(cell)
    elif args.format == "json":
        print(json.dumps({"version": 1, **cell}, indent=2))
    else:
        print(as_dot(cell) if args.format == "dot" else as_mermaid(cell))
    return 0


def _outline_of_run(file: str, call: str, args: argparse.Namespace) -> Data:
    import numpy as np

    inputs = list(map(_parsed_input, args.input))
    try:
        ast.parse(call, mode="eval")
    except SyntaxError as error:
        raise UsageError(f"{call} is not valid Python: {error.msg}") from None
    doing = f"{call} cannot be built"
    with _mindspore(args.release or "2.10") as mindspore, contextlib.redirect_stdout(sys.stderr):
        try:
            tree = SymbolTree.create(load_network(file, call, roots=args.root))
            doing = f"{call} does not run on --input {' --input '.join(args.input)}"
            profiles = tree.profile(*(mindspore.Tensor(np.ones(shape, dtype)) for shape, dtype in inputs))
        except RewriteError:
            raise
        except (Exception, SystemExit) as error:
            raise UsageError(f"{file}: {doing}: {type(error).__name__}: {error}") from error
        parameters = sum(int(np.prod(each.shape)) for each in tree.get_origin_network().get_parameters())
        flops = sum(profiles[node].flops for node in _own_nodes(tree) if node in profiles)
        return {**outline(tree, args.depth, profiles), "parameters": parameters, "flops": flops}


def _own_nodes(tree: SymbolTree) -> list[Any]:
    """The nodes of `construct` at any depth of its own code. What they call is counted in them."""
    nodes = list(tree.nodes())
    for node in nodes:
        nodes += [] if node.get_instance() is not None else node.get_body()
    return nodes


def _parsed_input(text: str) -> tuple[tuple[int, ...], str]:
    found = _INPUT.fullmatch(text.strip("()[] ").replace(" ", ""))
    if not found or (found["dtype"] or "float32") not in _DTYPES:
        raise UsageError(
            f"--input {text}: expected a shape such as 1,3,224,224, or one with a dtype, as in 1,128:int32"
        )
    return tuple(map(int, re.split("[,x]", found["shape"]))), found["dtype"] or "float32"


def _mindspore(release: str) -> contextlib.AbstractContextManager[Any]:
    if release == INSTALLED:
        try:
            return contextlib.nullcontext(importlib.import_module("mindspore"))
        except ImportError as error:
            raise UsageError(f"--as {INSTALLED}: MindSpore cannot be imported: {error}") from None
    from ..runtime import running_as
    from ..runtime.importer import supported

    try:
        return running_as(supported(release))
    except ValueError as error:
        raise UsageError(str(error)) from None
