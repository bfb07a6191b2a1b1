"""Time `msrewrite verify --run` on the model zoo's LeNet and ResNet-18: on the runtime, and on two real interpreters.

Each project is ported to 2.10 and trained for five steps on made-up images. The exit status is 1 if the runtime is the
slower, or if one of its sides takes 2 GB.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image

MSREWRITE = [sys.executable, "-m", "msrewrite.cli"]
STEPS, CLASSES, MOST_MEGABYTES = 5, 4, 2048


class Project(NamedTuple):
    root: str
    write_data: Callable[[Path, int], None]
    command: str


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The most that one process held."""


def write_digits(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    (folder / "train").mkdir(parents=True)
    for name, magic, values in (
        ("images-idx3", 2051, random.integers(0, 256, (count, 28, 28), np.uint8)),
        ("labels-idx1", 2049, random.integers(0, 10, count, np.uint8)),
    ):
        header = struct.pack(f">{values.ndim + 1}i", magic, *values.shape)
        (folder / "train" / f"train-{name}-ubyte").write_bytes(header + values.tobytes())


def write_photos(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for number in range(count):
        path = folder / f"class{number % CLASSES}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).resize((320, 240)).save(path)


PROJECTS = {
    "lenet": Project("official/cv/lenet", write_digits, "train.py --ckpt_path out"),
    "resnet18": Project(
        "official/cv/resnet",
        write_photos,
        f"train.py --config_path config/resnet18_imagenet2012_config.yaml --class_num {CLASSES} --output_path out "
        "--train_image_size {size} --warmup_epochs 0 --lr_max 0.1",
    ),
}


def cost_of(command: list[str]) -> Cost:
    start, cpu, most = time.perf_counter(), sum(os.times()[2:4]), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                most = max(most, *(member.memory_info().rss for member in (root, *root.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            sys.exit(f"the check did not pass:\n{process.communicate()[0]}")
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - cpu, most / 2**20)


def measure(project: Project, args: argparse.Namespace, scratch: Path) -> list[Cost]:
    """The median costs on the runtime and on the real interpreters. The two take turns."""
    old, new = (shutil.copytree(args.zoo / project.root, scratch / side) for side in ("old", "new"))
    subprocess.run([*MSREWRITE, "migrate", str(new), "--to", "2.10"], stdout=subprocess.DEVNULL, check=False)
    project.write_data(scratch / "data", STEPS * args.batch_size)
    run = project.command.format(size=args.image_size)
    run += f" --device_target CPU --data_path ../data --batch_size {args.batch_size} --epoch_size 2"
    check = [*MSREWRITE, "verify", str(old), str(new), "--to", "2.10", "--run", run, "--steps", str(STEPS)]
    commands = check, [*check, "--old-python", args.old_python, "--new-python", args.new_python]
    costs = [[cost_of(command) for command in commands] for _ in range(args.runs)]
    return [Cost(*map(statistics.median, zip(*side))) for side in zip(*costs)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("zoo", type=Path, help="a checkout of mindspore-ai/models, branch r1.10")
    parser.add_argument("old_python", help="an interpreter with MindSpore 1.10")
    parser.add_argument("new_python", help="an interpreter with MindSpore 2.10")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--image-size", type=int, default=64, help="for ResNet-18 (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    is_missed = False
    for name, project in PROJECTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            ours, real = measure(project, args, Path(scratch))
        for label, cost in (("runtime", ours), ("real", real)):
            print(f"{name}, {label}: {cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of CPU), {cost.megabytes:.0f} MB")
        is_missed = is_missed or ours.seconds > real.seconds or ours.megabytes >= MOST_MEGABYTES
    return int(is_missed)


if __name__ == "__main__":
    raise SystemExit(main())
