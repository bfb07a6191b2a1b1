"""Calls an implementation with the arguments that the release's own signature would give it.

So one implementation serves every release whose parameters differ only in name, order or default.
"""

from __future__ import annotations

import ast
import inspect
import types
from collections.abc import Callable
from typing import Any

from ...releases import MEASURED, Release, Signature, surface
from ..errors import NotImplementedInRuntime
from ..state import release, sessions
from . import dtypes

_SYNONYMS = ({"axis", "dim"}, {"keep_dims", "keepdims", "keepdim"}, {"group", "groups"})
_UNKNOWN: Any = object()


def _default(text: str) -> Any:
    if text.startswith("mindspore."):
        name = text.rpartition(".")[2]
        return getattr(dtypes, "bool_" if name == "bool" else name, _UNKNOWN)
    try:
        return _UNKNOWN if text == "..." else ast.literal_eval(text)
    except ValueError:
        return _UNKNOWN


def _coexist(api: str, *names: str) -> bool:
    signatures = (surface(other).signature(f"mindspore.{api}") for other in MEASURED)
    return any(signature and set(names) <= set(signature.names) for signature in signatures)


def _counterpart(api: str, name: str, recorded: Signature, own: list[str]) -> str | None:
    """The implementation's parameter for a recorded one: by name, by a synonym, or else by position."""
    if name in own:
        return name
    spare = [other for other in own if other not in recorded.names]
    for synonyms in _SYNONYMS:
        if name in synonyms and synonyms.intersection(spare):
            return next(other for other in spare if other in synonyms)
    position = recorded.positional.index(name) if name in recorded.positional else len(own)
    if position >= len(own) or own[position] not in spare:
        return None
    claimed = any(own[position] in synonyms and synonyms.intersection(recorded.names) for synonyms in _SYNONYMS)
    return None if claimed or _coexist(api, name, own[position]) else own[position]


class _Binding:
    def __init__(self, name: str, recorded: Signature, own: list[inspect.Parameter]) -> None:
        self._name, self._recorded = name, recorded
        kinds = {parameter.kind for parameter in own}
        self._as_given = recorded.var_positional or inspect.Parameter.VAR_POSITIONAL in kinds
        self._takes_others = inspect.Parameter.VAR_KEYWORD in kinds
        names = [parameter.name for parameter in own if parameter.kind is not parameter.VAR_KEYWORD]
        self._targets = {
            key: key if self._takes_others else _counterpart(name, key, recorded, names) for key in recorded.names
        }
        self._targets.update({key: key for key in names if recorded.var_keyword and key not in self._targets})
        self._defaults = {key: _default(text) for key, text in recorded.defaults.items()}
        for parameter in own:  # whatever else stands at the place of a dtype is not that dtype under another name
            if isinstance(parameter.default, dtypes.Type):
                others = [
                    key for key, target in self._targets.items() if target == parameter.name and "type" not in key
                ]
                self._targets.update(dict.fromkeys(others))
        self._passed_defaults = {
            target: self._defaults[key]
            for key, target in self._targets.items()
            if target and self._defaults.get(key, _UNKNOWN) is not _UNKNOWN
        }

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if problem := self._recorded.problem(len(args), kwargs):
            raise TypeError(f"{self._name}() {problem} in MindSpore {release()}")
        if self._as_given:
            return args, kwargs
        bound = dict(self._passed_defaults)
        for key, value in (*zip(self._recorded.positional, args), *kwargs.items()):
            target = self._targets.get(key) or (key if self._takes_others else None)
            if target:
                bound[target] = value
            elif type(value) is not type(self._defaults.get(key, _UNKNOWN)) or value != self._defaults[key]:
                raise NotImplementedInRuntime(f"the argument '{key}' of mindspore.{self._name}")
        return (), bound


class Adapted:
    """A function behind the signature of `mindspore.<name>`, which leaves out `skip` leading arguments."""

    def __init__(self, implementation: Callable[..., Any], name: str, skip: int = 0) -> None:
        self.__wrapped__, self._name, self._skip = implementation, name, skip
        self.__module__, _, self.__name__ = f"mindspore.{name}".rpartition(".")
        self.__qualname__, self.__doc__ = self.__name__, implementation.__doc__
        self._bindings: dict[Release | None, _Binding | None] = {}

    def _recorded(self) -> Signature | None:
        return surface(release()).signature(f"mindspore.{self._name}") if sessions else None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        active = release() if sessions else None
        if active not in self._bindings:
            recorded, own = self._recorded(), list(inspect.signature(self.__wrapped__).parameters.values())
            self._bindings[active] = _Binding(self._name, recorded, own[self._skip :]) if recorded else None
        bind = self._bindings[active]
        if bind is None:
            return self.__wrapped__(*args, **kwargs)
        positional, named = bind(args[self._skip :], kwargs)
        return self.__wrapped__(*args[: self._skip], *positional, **named)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    @property
    def __signature__(self) -> inspect.Signature:
        """What `inspect.signature` shows: the release's parameters."""
        recorded, parameter = self._recorded(), inspect.Parameter
        if recorded is None or recorded.var_positional:
            return inspect.signature(self.__wrapped__)
        defaults = {
            key: None if (value := _default(text)) is _UNKNOWN else value for key, text in recorded.defaults.items()
        }
        groups = [
            (("self",) * self._skip + recorded.positional, parameter.POSITIONAL_OR_KEYWORD),
            (recorded.keyword_only, parameter.KEYWORD_ONLY),
            (("kwargs",) * recorded.var_keyword, parameter.VAR_KEYWORD),
        ]
        return inspect.Signature(
            [parameter(key, kind, default=defaults.get(key, parameter.empty)) for keys, kind in groups for key in keys]
        )

    def __reduce__(self) -> str:
        """Like a function, it is copied and pickled by name."""
        return self.__name__

    def __repr__(self) -> str:
        return f"<function {self.__module__}.{self.__name__}>"
