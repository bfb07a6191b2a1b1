"""Every change to a tree goes through the journal, so that it can be taken back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Journal:
    def __init__(self) -> None:
        self._inverses: list[Callable[[], object]] = []
        self._edit_starts: list[int] = []
        self.depth = 0
        self.version = 0  # never the same for two states of the tree

    def set(self, target: object, field: str, value: object) -> None:
        old = getattr(target, field)
        self._inverses.append(lambda: setattr(target, field, old))
        setattr(target, field, value)

    def put(self, mapping: dict[Any, Any], key: object, value: object) -> None:
        if key in mapping:
            old = mapping[key]
            self._inverses.append(lambda: mapping.__setitem__(key, old))
        else:
            self._inverses.append(lambda: mapping.pop(key, None))
        mapping[key] = value

    def drop(self, mapping: dict[Any, Any], key: object) -> None:
        old = mapping.pop(key)
        self._inverses.append(lambda: mapping.__setitem__(key, old))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All the changes made inside hold, or none does. The outermost transaction is one step of `undo`."""
        start = len(self._inverses)
        self.depth += 1
        try:
            yield
        except BaseException:
            self._roll_back(start)
            raise
        finally:
            self.depth -= 1
            self.version += 1
        if not self.depth and len(self._inverses) > start:
            self._edit_starts.append(start)

    def undo(self) -> bool:
        if not self._edit_starts:
            return False
        self._roll_back(self._edit_starts.pop())
        self.version += 1
        return True

    def _roll_back(self, start: int) -> None:
        while len(self._inverses) > start:
            self._inverses.pop()()
