"""Measure the training programs of zoo_programs.py.

    python tools/measure_training.py verify ZOO [NAME...]    port each, and check the port with `verify --run`
    python tools/measure_training.py losses ZOO [NAME...]    compare five losses with real 1.10 (compare_losses.py)
    python tools/measure_training.py speed ZOO [NAME...]     time the check, on the runtime and on two real releases

The exit status is 1 if a check fails, or if the runtime is the slower or takes 2 GB on one side. The real releases
come from tools/install_mindspore.sh, and need the packages that the programs import.
"""

from __future__ import annotations

import argparse
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import compare_losses
import psutil
from zoo_programs import PROGRAMS, ZooProgram, lenet, resnet18

MSREWRITE = [sys.executable, "-m", "msrewrite.cli"]
MOST_MEGABYTES = 2048


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The most that one process held."""


def cost_of(command: list[str]) -> Cost:
    """The processes are watched, because the system does not count the time of those that are killed."""
    start, most, cpu = time.perf_counter(), 0, {}
    with tempfile.TemporaryFile("w+") as output, psutil.Popen(command, stdout=output) as root:
        while root.poll() is None:
            with suppress(psutil.Error):
                for process in (root, *root.children(recursive=True)):
                    most, cpu[process.pid] = max(most, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.05)
        if root.returncode:
            output.seek(0)
            sys.exit(f"The check did not pass:\n{output.read()}")
    return Cost(time.perf_counter() - start, sum(cpu.values()), most / 2**20)


def check_of_port(program: ZooProgram, zoo: Path, scratch: Path) -> list[str]:
    """Port a copy of the project, and give the command line that checks it."""
    (old, command), target = program.prepare(zoo, scratch), program.target
    new = shutil.copytree(old, old.with_name("new"))
    subprocess.run([*MSREWRITE, "migrate", ".", "--to", target], cwd=new, capture_output=True, check=False)
    return [*MSREWRITE, "verify", str(old), str(new), "--to", target, "--run", command]


def verify(program: ZooProgram, scratch: Path, args: argparse.Namespace) -> bool:
    return not subprocess.run(check_of_port(program, args.zoo, scratch), check=False).returncode


def losses(program: ZooProgram, scratch: Path, args: argparse.Namespace) -> bool:
    project, command = program.prepare(args.zoo, scratch)
    words = [sys.executable, compare_losses.__file__, str(project), *shlex.split(command)]
    return not subprocess.run(words, check=False).returncode


def speed(program: ZooProgram, scratch: Path, args: argparse.Namespace) -> bool:
    """The two ways take turns, and the medians count."""
    check, python = check_of_port(program, args.zoo, scratch), compare_losses.LAB / "bin" / "python"
    real_check = [*check, "--old-python", f"{python}-1.10", "--new-python", f"{python}-{program.target}"]
    costs = [(cost_of(check), cost_of(real_check)) for _ in range(args.runs)]
    ours, real = (Cost(*map(statistics.median, zip(*way))) for way in zip(*costs))
    for label, cost in (("runtime", ours), ("real", real)):
        print(f"{label}: {cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of CPU), {cost.megabytes:.0f} MB", flush=True)
    return ours.seconds <= real.seconds and ours.megabytes < MOST_MEGABYTES


def main() -> int:
    measures = {measure.__name__: measure for measure in (verify, losses, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("zoo", type=Path, help="a checkout of mindspore-ai/models, branch r1.10")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(PROGRAMS)}")
    parser.add_argument("--batch-size", type=int, default=8, help="for lenet and resnet18 (default: %(default)s)")
    parser.add_argument("--image-size", type=int, default=64, help="for resnet18 (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="for speed (default: %(default)s)")
    args = parser.parse_args()
    programs = {**PROGRAMS, "lenet": lenet(args.batch_size), "resnet18": resnet18(args.batch_size, args.image_size)}
    names, held = args.names or list(programs), 0
    for name in names:
        if name not in programs or not (args.zoo / programs[name].root).is_dir():
            parser.error(f"there is no program called {name} in {args.zoo}")
    for name in names:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            held += measures[args.measure](programs[name], Path(scratch), args)
    print(f"{held} of {len(names)} hold")
    return int(held < len(names))


if __name__ == "__main__":
    raise SystemExit(main())
