"""Helpers that several test folders share."""

import os
import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "fixtures"
LAB = Path(os.environ.get("MSREWRITE_LAB", Path.home() / ".cache" / "msrewrite-lab"))


def real_python(release):
    """The interpreter that has real MindSpore `release`. Its absence fails the test: a skip would read as a pass."""
    python = LAB / "bin" / f"python-{release}"
    if not python.exists():
        pytest.fail(f"{python} is missing: run tools/install_mindspore.sh")
    return python


def fences(page, language):
    """The code of each fenced block of that language in a page of the repository."""
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(encoding="utf-8"), re.M | re.S)
