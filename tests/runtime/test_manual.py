"""The examples of the pages on the runtime print what the pages say."""

import re
import subprocess
import sys

import pytest

from support import REPOSITORY

PAGE = "".join(
    (REPOSITORY / "docs" / name).read_text(encoding="utf-8") for name in ("runtime.md", "runtime-training.md")
)
EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)


def test_every_example_shows_its_output():
    assert len(EXAMPLES) == PAGE.count("```python") > 0


@pytest.mark.parametrize(("code", "output"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example(code, output):
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == output
