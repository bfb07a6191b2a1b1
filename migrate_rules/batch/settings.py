"""How the files of a folder are to be treated."""

from __future__ import annotations

from typing import NamedTuple

from ..engine.options import Options
from .patterns import Exclusions


class Settings(NamedTuple):
    """The options for a file, and which files and which parts of them take part."""

    options: Options = Options()
    exclusions: Exclusions | None = None
    docstrings: bool = False
    markdown: bool = False
