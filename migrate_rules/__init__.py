"""The migrator, and the API for writing rules. Names load on first use, so that the command starts quickly."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch.results import FileResult, Report
    from .batch.run import migrate_paths
    from .findings import Finding, Migration, Note, Status
    from .migrator import migrate_source
    from .options import Options
    from .registry import all_rules
    from .rule import Outcome, Rule, fix, manual, review
    from .site import CallSite, Site

__all__ = [
    "CallSite",
    "FileResult",
    "Finding",
    "Migration",
    "Note",
    "Options",
    "Outcome",
    "Report",
    "Rule",
    "Site",
    "Status",
    "all_rules",
    "fix",
    "manual",
    "migrate_paths",
    "migrate_source",
    "review",
]

_HOMES = ("findings", "options", "rule", "registry", "site", "migrator", "batch.results", "batch.run")


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
