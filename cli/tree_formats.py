"""A SymbolTree as plain data, and that data as a terminal tree, Mermaid or DOT."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..rewrite import Node, NodeProfile, NodeType, SymbolTree

Data = dict[str, Any]

_STYLES = {"Input": "green", "Output": "green", "Tree": "magenta", "CellContainer": "magenta", "Python": "red"}
_LONGEST_LABEL = 60


def outline(
    tree: SymbolTree,
    depth: int | None = None,
    profiles: Mapping[Node, NodeProfile] | None = None,
    seen: set[Node | SymbolTree] | None = None,
) -> Data:
    """What `--format json` prints. A sub-Cell or container that is called twice is opened at its first call."""
    opened = set() if seen is None else seen

    def describe(node: Node) -> Data:
        file, line = node.get_location()
        body = [inner for inner in node.get_body() if inner not in opened]
        opened.update(body)
        data = {
            "name": node.get_name(),
            "path": node.get_path(),
            "type": node.get_node_type().name,
            "class": node.get_type_name() or None,
            "code": node.get_source(),
            "file": file,
            "line": line,
            "targets": list(map(str, node.get_targets())),
            "inputs": [provider.get_name() for provider in node.get_inputs()],
            "body": list(map(describe, body)),
            "tree": None,
        }
        if profiles is not None:
            data["profile"] = profiles[node]._asdict() if node in profiles else None
        if node.get_node_type() is NodeType.Tree and depth != 0 and (inner := node.get_sub_tree()) not in opened:
            opened.add(inner)
            data["tree"] = outline(inner, depth and depth - 1, profiles, opened)
        return data

    methods = {name: list(map(describe, nodes)) for name, nodes in tree.get_methods().items()}
    nodes = methods.pop(next(iter(methods)))
    return {
        "class": tree.get_name(),
        "nodes": nodes,
        "methods": methods,
        "held": list(map(describe, tree.get_held_nodes())),
    }


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _result(node: Data) -> str:
    """Such as `1x8x4x4 float32`."""
    profile = node.get("profile") or {"shapes": (), "dtypes": ()}
    tensors = (
        f"{'x'.join(map(str, shape)) or 'scalar'} {dtype}" for shape, dtype in zip(profile["shapes"], profile["dtypes"])
    )
    return ", ".join(tensors)


def _costs(counts: Data | None) -> list[str]:
    return [f"{counts[key]:,}" if counts and counts[key] else "" for key in ("parameters", "flops")]


def print_outline(cell: Data) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text
    from rich.tree import Tree

    rows = [["", *_costs(cell if "flops" in cell else None)]]  # one for each line of the tree

    def add_nodes(parent: Tree, nodes: list[Data]) -> None:
        for node in nodes:
            label = Text.assemble(
                (node["name"], f"bold {_STYLES.get(node['type'], 'cyan')}"),
                (f" {node['class'] or node['type']}", "yellow"),
                f"  {_printable(node['code'])}",
                (f"  line {node['line']}" if node["line"] else "", "dim"),
            )
            branch = parent.add(label)
            rows.append([_result(node), *_costs(node.get("profile"))])
            add_nodes(branch, node["body"])
            if node["tree"]:
                add_cell(branch, node["tree"])

    def add_cell(parent: Tree, inner: Data) -> None:
        add_nodes(parent, inner["nodes"])
        groups = {f"def {name}": nodes for name, nodes in inner["methods"].items()}
        for title, nodes in {**groups, "also holds": inner["held"]}.items():
            if nodes:
                rows.append([""] * 3)
                add_nodes(parent.add(Text(title, style="italic")), nodes)

    root = Tree(Text(cell["class"], style="bold"), guide_style="dim")
    add_cell(root, cell)
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000  # a pipe gets whole lines
    shown: Tree | Table = root
    if "flops" in cell:
        numbers = (Column(title, justify="right", no_wrap=True) for title in ("parameters", "FLOPs"))
        shown = Table(Column("node"), Column("result", no_wrap=True), *numbers, box=None, pad_edge=False)
        lines = console.render_lines(root, console.options.update_width(10_000), pad=False)
        for line, row in zip(lines, rows):
            label = Text.assemble(*((part.text, part.style or "") for part in line), no_wrap=True, overflow="ellipsis")
            shown.add_row(label, *map(Text, row))
    with console.capture() as drawn:  # rich would take a closed pipe for a failure
        console.print(shown)
    print("".join(line.rstrip() + "\n" for line in drawn.get().splitlines()), end="")


class _Step(NamedTuple):
    """One statement of a diagram: a "box" or "terminal", a group's "open" or "close", or an "edge" or "link"."""

    kind: str
    key: str = ""
    text: str = ""


def _steps(cell: Data, numbers: Iterator[int]) -> Iterator[_Step]:
    keys: dict[str, str] = {}
    edges: list[tuple[str, str]] = []

    def visit(nodes: list[Data]) -> Iterator[_Step]:
        for node in nodes:
            key = keys[node["name"]] = f"n{next(numbers)}"
            edges.extend((provider, node["name"]) for provider in node["inputs"])
            is_end = node["type"] in ("Input", "Output")
            label = f"{node['name']}: {node['class']}" if node["class"] else node["code"]
            label = _printable(label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "...")
            costs = (
                f"{count} {what}" for count, what in zip(_costs(node.get("profile")), ("parameters", "FLOPs")) if count
            )
            yield _Step(
                "terminal" if is_end else "box", key, "\n".join(filter(None, [label, _result(node), ", ".join(costs)]))
            )
            if node["body"] or node["tree"]:
                yield _Step("open", f"g{key[1:]}", node["name"])
                yield from visit(node["body"])
                yield from _steps(node["tree"], numbers) if node["tree"] else ()
                yield _Step("close")
                yield _Step("link", key, f"n{int(key[1:]) + 1}")

    yield from visit(cell["nodes"])
    for name, nodes in {**cell["methods"], "also holds": cell["held"]}.items():
        if nodes:
            yield _Step("open", f"g{next(numbers)}", name)
            yield from visit(nodes)
            yield _Step("close")
    yield from (_Step("edge", keys[start], keys[end]) for start, end in edges if start in keys)


def _diagram(cell: Data, templates: dict[str, str], escape: Callable[[str], str]) -> list[str]:
    lines, links, level = [], [], 1
    for step in _steps(cell, itertools.count()):
        line = templates[step.kind].format(
            key=step.key, text=templates["break"].join(map(escape, step.text.split("\n")))
        )
        level -= step.kind == "close"
        if step.kind in ("edge", "link"):
            links.append("  " + line)
        else:
            lines.append("  " * level + line)
        level += step.kind == "open"
    return lines + links


def as_mermaid(cell: Data) -> str:
    """Solid arrows carry values; a dotted one leads from a node to what is inside it."""
    templates = {
        "box": '{key}["{text}"]',
        "terminal": '{key}(["{text}"])',
        "open": 'subgraph {key}["{text}"]',
        "break": "<br>",
        "close": "end",
        "edge": "{key} --> {text}",
        "link": "{key} -.- {text}",
    }
    lines = _diagram(cell, templates, lambda text: re.sub(r"[\"#&<>`$%;\\]", lambda found: f"#{ord(found[0])};", text))
    return "\n".join(["flowchart TD", *lines])


def as_dot(cell: Data) -> str:
    templates = {
        "box": '{key} [label="{text}"];',
        "terminal": '{key} [label="{text}", style=rounded];',
        "open": 'subgraph cluster_{key} {{ label="{text}"; color=gray;',
        "break": "\\n",
        "close": "}}",
        "edge": "{key} -> {text};",
        "link": "{key} -> {text} [style=dotted, arrowhead=none];",
    }
    lines = _diagram(cell, templates, lambda text: re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;"))
    font = 'fontname="Helvetica", fontsize=11'
    return "\n".join(
        [f'digraph "{cell["class"]}" {{', f"  graph [{font}];", f"  node [shape=box, height=0.3, {font}];", *lines, "}"]
    )
