"""What the rules for the methods of datasets share."""

from __future__ import annotations

import ast
import re

from ...api.porting import last_name
from ...api.rule import Outcome, fix, manual
from ...api.site import CallSite

MAP, BATCH = "dataset.Dataset.map", "dataset.Dataset.batch"
_DATASET_NAME = re.compile(r"data|loader|(^|_)ds($|_|\d)", re.IGNORECASE)


def is_named_as_dataset(site: CallSite) -> bool:
    return bool(_DATASET_NAME.search(getattr(site.receiver, "attr", None) or getattr(site.receiver, "id", "")))


def unpacked_keyword(site: CallSite, name: str) -> str | None:
    """The code of a `**` argument that evidently holds the keyword."""
    for keyword in site.double_stars:
        for node in ast.walk(site.resolver.definition(keyword.value)):
            if name in (getattr(node, "arg", None), getattr(node, "value", None)):
                return f"`**{site.code(keyword.value)}`" if isinstance(keyword.value, ast.Name) else "the dictionary"
    return None


def without_call(site: CallSite) -> Outcome:
    statement = site.parent()
    if isinstance(statement, ast.Expr) and site.receiver and site.is_pure(site.receiver):
        return fix(site.delete(statement))
    return manual(f"`{last_name(site)}` is gone and nothing takes its place: remove the call")
