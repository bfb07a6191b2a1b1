"""Show the graph of a Cell and of its sub-Cells, from source alone: nothing is run.

Without CLASS, the file must have one Cell that no other Cell in it uses.
"""

from __future__ import annotations

import argparse
import json
import os

from ..rewrite import RewriteError, SymbolTree
from .errors import UsageError
from .tree_formats import as_dot, as_mermaid, outline, print_outline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE[:CLASS]", help="a Python file, and the Cell in it")
    parser.add_argument("--format", choices=("text", "json", "mermaid", "dot"), default="text", help="default: text")
    parser.add_argument("--depth", type=int, metavar="N", help="open sub-Cells only N levels deep")
    parser.add_argument(
        "--root", action="append", default=[], metavar="DIR", help="another folder to look for imported modules in"
    )


def run(args: argparse.Namespace) -> int:
    if args.depth is not None and args.depth < 0:
        raise UsageError("--depth must not be negative")
    for root in args.root:
        if not os.path.isdir(root):
            raise UsageError(f"--root {root}: no such folder")
    file, colon, name = args.target.rpartition(":")
    names_a_class = colon and not os.path.isfile(args.target) and all(part.isidentifier() for part in name.split("."))
    if not names_a_class or name.endswith(".py"):
        file, name = args.target, None
    try:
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
