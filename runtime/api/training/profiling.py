"""The Profiler. It changes no result, and the runtime's timings say nothing of a device, so it measures nothing."""

from __future__ import annotations

from typing import Any

from ...core import export


@export("Profiler")
class Profiler:
    def __init__(self, **settings: Any) -> None:
        """No folder is made."""

    def analyse(self, *args: Any, **options: Any) -> None:
        """No report is written."""

    start = stop = analyse
