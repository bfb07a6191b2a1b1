"""The short form in which rules write names."""

from __future__ import annotations


def full_name(name: str) -> str:
    """Rules may leave out "mindspore."; a name of another package is written with a leading colon."""
    if name.startswith(":"):
        return name[1:]
    return name if name.partition(".")[0] == "mindspore" else f"mindspore.{name}"
