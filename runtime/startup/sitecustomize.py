"""Python runs this at start-up under `msrewrite run`, in the program and in each Python process that it starts."""

import importlib
import os
import sys


def _start() -> None:
    release, _, prefix = os.environ.get("MSREWRITE_RUN", "").partition(os.pathsep)
    # Another environment's Python, which the program may start, keeps its own MindSpore.
    if release and prefix == sys.prefix:
        importlib.import_module("msrewrite.runtime.importer").install(release)

    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)  # the one that this file hides, if there is one
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    _start()
