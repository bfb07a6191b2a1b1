"""Run a Python program with a NumPy stand-in for MindSpore, which need not be installed.

  msrewrite run --as 1.10 script.py --epochs 1
  msrewrite run --as 2.0 -m pytest tests/

The program, and any Python process that it starts, gets the names, defaults and results of that release from
`import mindspore`. The exit status is the program's.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys

from ..releases import MEASURED
from ..runtime import startup
from ..runtime.importer import supported
from .errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "msrewrite run --as RELEASE (SCRIPT | -m MODULE | -c CODE) [ARG...]"
    releases = ", ".join(map(str, MEASURED))
    parser.add_argument("--as", dest="release", required=True, metavar="RELEASE", help=f"one of {releases}")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    parser.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="run a string, as `python -c` does")
    parser.add_argument("script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="the program and its arguments")


def run(args: argparse.Namespace) -> int:
    try:
        release = supported(args.release)
    except ValueError as error:
        raise UsageError(str(error)) from None
    command = [sys.executable, *_program(args)]
    folders = [os.path.dirname(startup.__file__), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {
        **os.environ,
        "MSREWRITE_RUN": f"{release}{os.pathsep}{sys.prefix}",
        "PYTHONPATH": os.pathsep.join(folders),
    }
    if os.name == "posix" and sys.argv[1:2] == ["run"]:
        # This process exists only to run the program, so it can become it, and receive its signals.
        os.execve(sys.executable, command, environment)
    with subprocess.Popen(command, env=environment) as program:
        while True:
            try:
                return program.wait()
            except KeyboardInterrupt:
                continue  # the program got the interrupt too, and decides what it means


def _program(args: argparse.Namespace) -> list[str]:
    """Python's own arguments. After `-m`, argparse leaves in `script` whatever follows a `--`."""
    if args.module or args.code:
        return [*(["-m", *args.module] if args.module else ["-c", *args.code]), *args.script]
    script = args.script[1:] if args.script[:1] == ["--"] else args.script
    if not script:
        raise UsageError("name a script to run, or a module with -m")
    if script[0] != "-" and not os.path.exists(script[0]):
        raise UsageError(f"{script[0]}: no such file")
    return script
