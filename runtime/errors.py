"""The one error that is the runtime's own, and the object that raises it."""

from __future__ import annotations

from typing import Any


class NotImplementedInRuntime(NotImplementedError):
    """The MindSpore release has this feature and the runtime does not. It says nothing about the user's code."""

    def __init__(self, feature: str) -> None:
        super().__init__(feature)
        self.feature = feature

    def __str__(self) -> str:
        return f"{self.feature} is not implemented in the msrewrite runtime"


class Placeholder:
    """Stands for a function or value that is not implemented. It can be imported and passed around, but not used."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.__name__ = name.rpartition(".")[2]

    def __getattr__(self, name: str) -> Placeholder:
        if name.startswith("__") or name == "_name":
            raise AttributeError(name)
        return Placeholder(f"{self._name}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedInRuntime(self._name)

    # Whatever needs the value fails too: a silent `False` would send the program down the wrong branch.
    __bool__ = __len__ = __iter__ = __getitem__ = __contains__ = __int__ = __float__ = __index__ = __call__
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __call__
    __neg__ = __lt__ = __le__ = __gt__ = __ge__ = __enter__ = __exit__ = __call__

    def __eq__(self, other: object) -> bool:
        return self._name == other._name if isinstance(other, Placeholder) else self()

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"<{self._name}, not implemented>"
