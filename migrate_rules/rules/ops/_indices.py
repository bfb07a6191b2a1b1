"""Where the dtype of an index matters."""

from __future__ import annotations

import ast

from ...api.porting import is_cast
from ...api.site import Site


def ignores_dtype(site: Site, node: ast.AST) -> bool:
    parent = site.parent(node)
    is_index = isinstance(parent, ast.Subscript) and parent.slice is node
    return is_index or is_cast(site, node) or isinstance(parent, (ast.Compare, ast.FormattedValue, ast.Expr))
