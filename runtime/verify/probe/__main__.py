"""The script that a side's interpreter starts."""

import gc
import importlib
import os
import sys
import types

if __name__ == "__main__":
    gc.disable()  # until MindSpore is imported, which makes many objects and no garbage
    # Mount this folder as a package by its path: its parents need not be installed here.
    package = types.ModuleType("_msrewrite_probe")
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    sys.modules[package.__name__] = package
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(package.__path__[0])]
    importlib.import_module(f"{package.__name__}.server").serve()
