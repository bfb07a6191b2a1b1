"""A NumPy stand-in for MindSpore: runs unmodified code with the names, defaults and results of a chosen release."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import NotImplementedInRuntime
from .extension import register_operator
from .importer import running_as

if TYPE_CHECKING:
    from .verify import assert_equivalent, verify_code, verify_networks

__all__ = [
    "NotImplementedInRuntime",
    "assert_equivalent",
    "register_operator",
    "running_as",
    "verify_code",
    "verify_networks",
]


def __getattr__(name: str) -> Any:
    """The checks are imported on first use, so that merely running code does not wait for them."""
    if name in __all__:
        return getattr(importlib.import_module(".verify", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
