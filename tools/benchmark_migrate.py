"""Times `msrewrite migrate` on a tree, beside django-upgrade and ruff, and prints a Markdown table.

    pip install django-upgrade ruff
    python tools/benchmark_migrate.py TREE [--repeat 3] [--only tree|file|copies|size]

TREE is never changed: every run works in place on a fresh copy. The commands of a group take turns, so that all
meet the same machine, and each figure is a median. Memory is the peak of the largest process. Needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

CLEAN_FILE = '''\
"""A network that needs no change."""

from mindspore import nn


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.relu = nn.ReLU()

    def construct(self, x):
        return self.relu(x)
'''
OLD_CLASS = """

class Block{0}(nn.Cell):
    def __init__(self):
        super().__init__()
        self.add = ops.TensorAdd()
        self.drop = nn.Dropout(keep_prob=0.9)

    def construct(self, x):
        return self.add(self.drop(x), x)
"""
# Runs the command, and then tells the peak memory of its workers, which only their parent can know.
WITH_WORKER_MEMORY = """\
import resource, sys
from msrewrite.cli.main import main
status = main(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""
MEMORY_UNITS_PER_MEGABYTE = 1024 * 1024 if sys.platform == "darwin" else 1024


class Case(NamedTuple):
    """A command, and what fills the folder in which it runs."""

    label: str
    command: Sequence[str]
    prepare: Callable[[Path], object]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    worker_megabytes: float


def program(name: str) -> str:
    path = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    return path or sys.exit(f"{name} is not installed: pip install {name}")


def measure(case: Case) -> Cost:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        folder, worker_memory = Path(scratch, "tree"), Path(scratch, "worker-memory")
        folder.mkdir()
        case.prepare(folder)
        os.sync()
        start = time.perf_counter()
        process = subprocess.Popen(case.command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        complaints = errors.read().decode(errors="replace")
        if process.returncode < 0 or any(sign in complaints for sign in ("Traceback", "usage:", "msrewrite: ")):
            sys.exit(f"{case.label} failed:\n{complaints}")
        workers = int(worker_memory.read_text()) if worker_memory.exists() else 0
    megabytes = (size / MEMORY_UNITS_PER_MEGABYTE for size in (usage.ru_maxrss, workers))
    return Cost(wall, usage.ru_utime + usage.ru_stime, *megabytes)


def compare(cases: Sequence[Case], repeat: int) -> Iterator[str]:
    """A row for each case. The ratio is to the wall time of the first: of the medians, and in single rounds."""
    rounds = [[measure(case) for case in cases] for _ in range(repeat)]
    costs = [Cost(*map(statistics.median, zip(*runs))) for runs in zip(*rounds)]
    for place, (case, cost) in enumerate(zip(cases, costs)):
        singles = [runs[place].wall / runs[0].wall for runs in rounds]
        ratios = f"{cost.wall / costs[0].wall:.2f} | {min(singles):.2f} to {max(singles):.2f}"
        workers = f"{cost.worker_megabytes:.0f}" if cost.worker_megabytes else ""
        yield f"| {case.label} | {cost.wall:.3f} | {ratios} | {cost.cpu:.2f} | {cost.megabytes:.0f} | {workers} |"


def groups(tree: Path) -> dict[str, list[Case]]:
    sources = sorted(str(path.relative_to(tree)) for path in tree.rglob("*.py") if path.is_file())
    if not sources:
        sys.exit(f"{tree} holds no Python files")

    def copy(folder: Path) -> None:
        for name in sources:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / name, folder / name)

    def ten_copies(folder: Path) -> None:
        for number in range(10):
            copy(folder / f"copy{number}")

    def one_file(text: str) -> Callable[[Path], object]:
        return lambda folder: (folder / "net.py").write_text(text)

    def classes(count: int) -> Callable[[Path], object]:
        return one_file("from mindspore import nn, ops\n" + "".join(map(OLD_CLASS.format, range(count))))

    migrate = [program("msrewrite"), "migrate"]
    watched = [sys.executable, "-c", WITH_WORKER_MEMORY, "../worker-memory", "migrate", "."]
    django = [program("django-upgrade"), "--target-version", "5.0"]
    ruff = [program("ruff"), "check", "--isolated", "--no-cache", "--select", "NPY201", "--fix"]
    return {
        "tree": [
            Case(f"{len(sources):,} files: django-upgrade", [*django, *sources], copy),
            Case("ruff, NPY201", [*ruff, "."], copy),
            Case("msrewrite to 2.0", [*watched, "--to", "2.0"], copy),
            Case("msrewrite to 2.10", [*watched, "--to", "2.10"], copy),
        ],
        "file": [
            Case("one file that needs nothing: django-upgrade", [*django, "net.py"], one_file(CLEAN_FILE)),
            Case("ruff, NPY201", [*ruff, "net.py"], one_file(CLEAN_FILE)),
            Case("msrewrite", [*migrate, "net.py"], one_file(CLEAN_FILE)),
        ],
        "copies": [Case("the tree to every 2.x: one copy", watched, copy), Case("ten copies", watched, ten_copies)],
        "size": [
            Case("one file: 2,000 lines with 400 edits", [*migrate, "net.py"], classes(200)),
            Case("ten times that", [*migrate, "net.py"], classes(2000)),
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--repeat", type=int, default=3, help="runs of each command; ten times as many for `file`")
    parser.add_argument("--only", choices=["tree", "file", "copies", "size"], action="append")
    args = parser.parse_args()
    cases = groups(args.tree)
    # pip compiles what it installs; this lets an editable install do the same.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    measure(cases["file"][-1])
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Run | Wall s | Ratio | In single rounds | CPU s | Largest process MB | Largest worker MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in args.only or cases:
        for row in compare(cases[name], args.repeat * (10 if name == "file" else 1)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
