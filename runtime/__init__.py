"""A NumPy stand-in for MindSpore: runs unmodified code with the names, defaults and results of a chosen release."""

from .errors import NotImplementedInRuntime
from .extension import register_operator
from .importer import running_as

__all__ = ["NotImplementedInRuntime", "register_operator", "running_as"]
