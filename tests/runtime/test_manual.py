"""The examples of docs/runtime.md print what the page says."""

import re
import subprocess
import sys

import pytest

from support import REPOSITORY

PAGE = (REPOSITORY / "docs" / "runtime.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)


def test_every_example_shows_its_output():
    assert len(EXAMPLES) == PAGE.count("```python") > 0


@pytest.mark.parametrize(("code", "output"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example(code, output):
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == output
