"""Functions for worker processes, which must be able to import them by name."""

import os


def square_or_die(item):
    """Square a number. For a path, end the process unless the file exists, and leave it there if its folder does."""
    if isinstance(item, int):
        return item * item
    if item.exists():
        return "second attempt"
    if item.parent.exists():
        item.touch()
    os._exit(9)
