"""Runs on a real MindSpore interpreter: executes each program of a JSON file in a process of its own."""

import json
import os
import signal
import sys
import tempfile
from pathlib import Path

import mindspore
import numpy as np

SECONDS_ALLOWED = 180


def describe(value):
    if isinstance(value, (tuple, list)):
        return [describe(item) for item in value]
    if hasattr(value, "asnumpy"):
        value = value.asnumpy()
    if isinstance(value, (np.ndarray, np.generic)):
        return {"type": f"{value.dtype}{list(value.shape)}", "values": value.ravel().tolist()}
    return {"type": type(value).__name__, "values": [value if isinstance(value, (int, float, str)) else repr(value)]}


def execute(source, in_graph_mode):
    # Graph mode reads a function's text from the file of a module that it can import.
    Path("program.py").write_text(source, encoding="utf-8")
    sys.path.insert(0, os.getcwd())
    mindspore.set_context(device_target="CPU", mode=mindspore.GRAPH_MODE if in_graph_mode else mindspore.PYNATIVE_MODE)
    try:
        return {"result": describe(__import__("program").result)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"}


def isolated(job):
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        if (child := os.fork()) == 0:
            try:
                signal.alarm(SECONDS_ALLOWED)
                os.chdir(folder)
                answer.write_text(json.dumps(execute(*job)))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return json.loads(answer.read_text()) if answer.exists() else {"error": "the process died"}


if __name__ == "__main__":
    jobs = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    Path(sys.argv[2]).write_text(json.dumps({key: isolated(job) for key, job in jobs.items()}))
