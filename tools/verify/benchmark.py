"""Time `msrewrite verify` on a small composite network: on the NumPy runtime, and on two real interpreters."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

PAIR = Path(__file__).resolve().parents[2] / "fixtures" / "verify"


def timed(options: list[str], runs: int) -> tuple[float, float]:
    """The median wall time and CPU time of the whole command, after one run to warm the caches."""
    command = [sys.executable, "-m", "msrewrite.cli", "verify", str(PAIR / "old"), str(PAIR / "new"), *options]
    times = []
    for _ in range(runs + 1):
        wall, cpu = time.perf_counter(), sum(os.times()[2:4])
        if subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode > 1:
            raise SystemExit(f"no verdict from {command}")
        times.append((time.perf_counter() - wall, sum(os.times()[2:4]) - cpu))
    wall, cpu = (statistics.median(column) for column in zip(*times[1:]))
    return wall, cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old_python", help="an interpreter with MindSpore 1.10")
    parser.add_argument("new_python", help="an interpreter with MindSpore 2.x")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    real, real_cpu = timed(["--old-python", args.old_python, "--new-python", args.new_python], args.runs)
    print(f"two real interpreters: {real:.2f} s ({real_cpu:.2f} s of CPU)")
    slowest = 0.0
    for target in ("2.0", "2.0..2.10"):
        ours, our_cpu = timed(["--to", target], args.runs)
        print(f"the runtime, to {target}: {ours:.2f} s ({our_cpu:.2f} s of CPU), {ours / real:.0%} of that")
        slowest = max(slowest, ours)
    return int(2 * slowest > real)


if __name__ == "__main__":
    raise SystemExit(main())
