"""The script that a side's interpreter starts in place of the user's program."""

import gc
import importlib
import os
import sys
import types

if __name__ == "__main__":
    gc.disable()  # until MindSpore is imported, which makes many objects and no garbage
    here = os.path.dirname(os.path.abspath(__file__))
    # The folder that holds both this package and `probe` is mounted by its path, without running its `__init__`.
    package = types.ModuleType("_msrewrite_verify")
    package.__path__ = [os.path.dirname(os.path.dirname(here))]
    sys.modules[package.__name__] = package
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    importlib.import_module(f"{package.__name__}.training.recorder.program").main()
