"""A NumPy stand-in for MindSpore: runs unmodified code with the names, defaults and results of a chosen release."""

from .errors import NotImplementedInRuntime
from .importer import running_as

__all__ = ["NotImplementedInRuntime", "running_as"]
