"""Which code runs compiled."""

from __future__ import annotations

import ast

from ....rewrite.analysis.modes import PYNATIVE, Modes
from ...api.site import Site


def is_compiled(site: Site) -> bool:
    """Whether the site may run as part of a graph."""
    modes = site.resolver.ask(Modes)
    return modes.is_in_network(site.node) and modes.modes_at(site.node) != {PYNATIVE}


def is_on_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"
