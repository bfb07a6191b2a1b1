"""The migrator, and the API for writing rules. Names load on first use, so that the command starts quickly."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.findings import Finding, Migration, Note, Status
    from .api.rule import Outcome, Rule, fix, manual, review
    from .api.site import CallSite, Site
    from .batch.results import FileResult, Report
    from .batch.run import migrate_paths
    from .engine.migrator import migrate_source
    from .engine.options import Options
    from .engine.registry import all_rules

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

_HOMES = (
    "api.findings",
    "engine.options",
    "api.rule",
    "engine.registry",
    "api.site",
    "engine.migrator",
    "batch.results",
    "batch.run",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
