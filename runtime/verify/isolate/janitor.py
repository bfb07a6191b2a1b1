"""The script that cleans up after a check, even one that was killed: `python janitor.py SCRATCH`.

Each line of its input is the id of a process that started, or minus that of one that ended. The input closes when the
check's process does, however it ends.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress


def kill_group(leader: int) -> None:
    with suppress(OSError):  # it has ended
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _clean_up(scratch: str) -> None:
    running: set[int] = set()
    for number in map(int, sys.stdin):
        running = running | {number} if number > 0 else running - {-number}
    for leader in running:
        kill_group(leader)
    for _ in range(10):  # a process that is being killed may still finish a write
        shutil.rmtree(scratch, ignore_errors=True)
        if not os.path.exists(scratch):
            break
        time.sleep(0.1)


if __name__ == "__main__":
    _clean_up(sys.argv[1])
