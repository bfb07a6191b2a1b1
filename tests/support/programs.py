"""Small 1.x programs: migrating them, and running them on real MindSpore before and after.

A program follows PRELUDE and assigns `result`. In fixtures/programs/*.txt each starts with a line "### name", which may
go on with options: "to=2.10" for one target only, and "reported" if it cannot be ported and must get a finding.
"""

import json
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msrewrite.migrate_rules import Options, Status, migrate_source
from msrewrite.releases import EVERY_2X, RELEASES, V1_10, Release, ReleaseRange
from support import FIXTURES, real_python

PRELUDE = """\
import numpy as np
import mindspore as ms
from mindspore import Tensor, nn, ops
x = Tensor(np.array([[1.5, -2, 0.5, 4], [3, 2.5, -1, 0.25], [-0.5, 6, 2, 1]], np.float32))
i = Tensor(np.array([[7, -3, 4], [2, 9, -8]], np.int32))
img = Tensor(np.sin(np.arange(32, dtype=np.float32)).reshape(1, 2, 4, 4))
MODULES = ms, nn, ops
"""


class Program(NamedTuple):
    name: str
    body: str
    targets: tuple = ("2.0", "2.10")
    reported: bool = False

    @property
    def source(self):
        return PRELUDE + self.body + "\n"

    def compiled(self):
        """The same program inside a `construct`, or None if it defines things and so brings its own Cells."""
        lines = self.body.splitlines()
        if any(line.startswith(("class ", "def ", "@", "with ", "from ", "import ")) for line in lines):
            return None
        body = textwrap.indent(
            f"i = i.astype(ms.int32)\n{self.body}", " " * 8
        )  # its dtype is evident in the prelude too
        cell = f"class Program(nn.Cell):\n    def construct(self, x, i, img):\n{body}\n"
        return self._replace(body=cell + "        return result\nresult = Program()(x, i, img)")


def sides_of(example):
    """The program of a rule's example before and after."""
    lines = example.splitlines()
    return tuple("\n".join(line[2:] for line in lines if not line.startswith(other)) for other in "+-")


def is_for_older_code(rule):
    return rule.release <= V1_10 and any(part.evidence for part in rule.parts)


def source_of(rule):
    """The last release for which a rule's example is written."""
    return str(RELEASES[RELEASES.index(rule.release) - 1] if is_for_older_code(rule) else V1_10)


def target_of(rule):
    """The first 2.x that has the rule's own change, and as many of its other changes as any."""
    return str(max(EVERY_2X, key=lambda it: (rule.is_in(it), sum(part.is_in(it) for part in rule.parts))))


def listed_programs():
    for file in sorted((FIXTURES / "programs").glob("*.txt")):
        for section in file.read_text(encoding="utf-8").split("### ")[1:]:
            header, _, body = section.partition("\n")
            name, *options = header.split()
            targets = tuple(option[3:] for option in options if option.startswith("to=")) or ("2.0", "2.10")
            yield Program(name, body.strip("\n"), targets, "reported" in options)


def options_for(to, source, **others):
    """A `source` of "target" is what the pre-commit hook passes."""
    is_hook = source == "target"
    source = Release.parse(source) if source and not is_hook else None
    return Options(ReleaseRange.parse(to), source, from_target=is_hook, **others)


def migrate(text, to="2.0", source=None, **options):
    """A few lines that call a Cell are no program, so they get no mode unless they set a context themselves."""
    options.setdefault("ignore", frozenset(() if "set_context" in text else {"default-mode"}))
    return migrate_source(text, options_for(to, source, **options))


def left_to_do(migration):
    return [finding for finding in migration.findings if finding.status is not Status.FIXED]


def run_on_releases(jobs, folder):
    """Run {release: {key: (source, in graph mode)}}; give {release: {key: {"result": ...} or {"error": ...}}}."""

    def run(release):
        request, answer = Path(folder, f"{release}.in"), Path(folder, f"{release}.out")
        request.write_text(json.dumps(jobs[release]), encoding="utf-8")
        runner = Path(__file__).with_name("program_runner.py")
        subprocess.run([real_python(release), "-B", runner, request, answer], check=True, capture_output=True)
        return json.loads(answer.read_text(encoding="utf-8"))

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(jobs, pool.map(run, jobs)))


def difference(expected, actual):
    """How two results of the runner differ, in words; None if they agree."""
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return next(filter(None, map(difference, expected, actual)), None)
    if isinstance(expected, dict) and isinstance(actual, dict) and expected["type"] == actual["type"]:
        if np.array(expected["values"]).dtype.kind == "f":
            same = np.allclose(actual["values"], expected["values"], rtol=1e-4, atol=1e-6, equal_nan=True)
        else:
            same = actual["values"] == expected["values"]
        if same:
            return None
    return f"expected {str(expected)[:200]}, got {str(actual)[:200]}"
