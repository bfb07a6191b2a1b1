"""Time the runtime beside real MindSpore on the CPU: start-up, ResNet-50, and any program of yours.

    python tools/benchmark_runtime.py [--release 1.10] [--repeat 3] [--program SCRIPT ARG...]

Each figure is the best of the repeats, in a fresh process. The real releases come from tools/install_mindspore.sh.
"""

from __future__ import annotations

import argparse
import compileall
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from msrewrite import cli, releases, runtime

LAB = Path(os.environ.get("MSREWRITE_LAB", Path.home() / ".cache" / "msrewrite-lab"))
SET_UP = """
import numpy as np
import mindspore as ms
from mindspore import nn
ms.set_context(mode=ms.PYNATIVE_MODE, device_target="CPU")
"""
FIRST_LAYER = SET_UP + "nn.Dense(2, 2)(ms.Tensor([[1.0, 2.0]])).asnumpy()"
RESNET_50 = """
def unit(inputs, outputs, size, stride=1):
    return [nn.Conv2d(inputs, outputs, size, stride), nn.BatchNorm2d(outputs)]

class Bottleneck(nn.Cell):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.relu = nn.ReLU()
        self.body = nn.SequentialCell(
            [*unit(inputs, width, 1), nn.ReLU(), *unit(width, width, 3, stride), nn.ReLU(), *unit(width, 4 * width, 1)]
        )
        self.shortcut = nn.SequentialCell(unit(inputs, 4 * width, 1, stride) if inputs != 4 * width else [])

    def construct(self, x):
        return self.relu(self.body(x) + self.shortcut(x))

layers, channels = [*unit(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, "same")], 64
for stage, blocks in enumerate((3, 4, 6, 3)):
    for block in range(blocks):
        layers.append(Bottleneck(channels, 64 << stage, 2 if stage and not block else 1))
        channels = 256 << stage
net = nn.SequentialCell([*layers, nn.AvgPool2d(7), nn.Flatten(), nn.Dense(channels, 1000)])
assert sum(parameter.size for parameter in net.trainable_params()) == 25_557_032
assert net(ms.Tensor(np.ones((1, 3, 224, 224), np.float32))).asnumpy().shape == (1, 1000)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s CPU), {self.megabytes:.0f} MB"


def measure(command: list[str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)[:200]}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", default="1.10")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--program", nargs=argparse.REMAINDER, help="a script and its arguments; run once on each")
    args = parser.parse_args()
    real = LAB / "bin" / f"python-{args.release}"
    if not real.exists():
        sys.exit(f"{real} is missing: run tools/install_mindspore.sh")
    for package in (cli, releases, runtime):  # as pip does, except for an editable install
        compileall.compile_dir(package.__path__[0], quiet=1)
    launchers = [[str(Path(sys.executable).with_name("msrewrite")), "run", "--as", args.release], [str(real)]]
    tasks = {
        "`import mindspore`": (["-c", "import mindspore"], args.repeat),
        "Import and run one layer": (["-c", FIRST_LAYER], args.repeat),
        "Build and run ResNet-50 at 1×3×224×224": (["-c", SET_UP + RESNET_50], args.repeat),
    }
    if args.program:
        tasks[f"`{Path(args.program[0]).name}`"] = (args.program, 1)
    print(f"| Task | Runtime | Real {args.release} | Share of the time |\n|---|---|---|---|")
    for name, (program, repeat) in tasks.items():
        ours, theirs = (min(measure([*launcher, *program]) for _ in range(repeat)) for launcher in launchers)
        print(f"| {name} | {ours} | {theirs} | {ours.wall / theirs.wall:.0%} |", flush=True)


if __name__ == "__main__":
    main()
