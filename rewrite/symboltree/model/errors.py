"""The errors of the SymbolTree."""

from __future__ import annotations

from collections.abc import Iterable


class RewriteError(RuntimeError):
    """A tree cannot be built, edited or written as asked. The tree is as it was before the call."""


class CellNotFoundError(RewriteError, LookupError):
    """The class is missing, is no Cell, or has no source. `candidates` are the Cell classes that would do."""

    def __init__(self, cause: str, candidates: Iterable[str] = ()) -> None:
        self.cause, self.candidates = cause, list(candidates)
        super().__init__(cause, self.candidates)

    def __str__(self) -> str:
        return f"{self.cause}; candidates: {', '.join(self.candidates) or 'none'}"


class RewriteWarning(UserWarning):
    """A pass left something out, or `save()` wrote something that the caller has to know about."""


class NotInPlaceError(RewriteError):
    """The edit cannot be made in the code that builds the network, because that code also builds other things."""
