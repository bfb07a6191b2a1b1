"""The rules that a run uses, indexed by what they look for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...releases import RELEASES, V1_10, ReleaseRange, surface
from ...rewrite.analysis.names import ROOT, name_of
from ..api.rule import Handler, Move, Rule
from ..api.target import target_of
from ..rules.tables.safety_net import RENAME, SOURCE_RELEASE
from .options import Options
from .registry import all_rules


class Rulebook:
    def __init__(self, options: Options, releases: ReleaseRange) -> None:
        self.options, self.target = options, target_of(releases, any_of=options.from_target)
        renames = Rule(RENAME.name, V1_10, reason=RENAME.reason, example="")
        renames.moves({f":{old}": f":{new}" for old, new in options.renames})
        parts = sorted((part for rule in all_rules().values() for part in rule.parts), key=lambda part: part.release)
        rules = [renames, *(part for part in parts if self.target.is_hit(filter(part.is_in, releases)))]
        self.handlers: defaultdict[str, dict[Any, list[Handler]]] = defaultdict(dict)
        self._moves: dict[str, tuple[Rule, Move]] = {}
        self._advice: dict[str, tuple[Rule, str]] = {}
        for rule in rules:
            self._index(rule)
        named = [key for kind in ("call", "name", "value") for key in self.handlers[kind]]
        self.packages = frozenset({ROOT, *(name.partition(".")[0] for name in [*self._moves, *named])})

    def _index(self, rule: Rule) -> None:
        for handler in rule.handlers:
            key = name_of(handler.key).canonical if handler.kind in ("call", "name", "value") else handler.key
            self.handlers[handler.kind].setdefault(key, []).append(handler)
        for move in rule.moved:
            self._moves.update(dict.fromkeys(self._spellings(move.old), (rule, move)))
        for name, advice in rule.advice.items():
            self._advice.update(dict.fromkeys(self._spellings(name), (rule, advice)))

    def _spellings(self, name: str) -> list[str]:
        """A row covers every spelling of an object that is gone, but only the given path to one that lives on."""
        canonical = name_of(name).canonical
        lives_on = self.target.has(canonical) or surface(RELEASES[-1]).canonical(canonical)
        return [name] if lives_on else [name, canonical]

    def is_enabled(self, rule: Rule) -> bool:
        if not rule.in_hook and self.options.from_target:
            return False
        is_selected = not self.options.select or rule.name in self.options.select or rule is SOURCE_RELEASE
        return is_selected and rule.name not in self.options.ignore

    def moves(self, dotted: str) -> list[tuple[Rule, Move]]:
        """The rows that cover a name, longest first, each with `old` as the part of `dotted` that it covers."""
        return _moves(self, dotted)

    def advice(self, dotted: str) -> tuple[Rule, str] | None:
        return next((self._advice[key] for _, key in _prefixes(dotted) if key in self._advice), None)


def _prefixes(dotted: str) -> Iterator[tuple[str, str]]:
    """Each leading part of a name, longest first, as spelled and then by its canonical name."""
    parts = dotted.split(".")
    prefixes = [".".join(parts[:length]) for length in range(len(parts), 0, -1)]
    yield from ((prefix, prefix) for prefix in prefixes)
    yield from ((prefix, name_of(prefix).canonical) for prefix in prefixes)


@lru_cache(maxsize=8192)
def _moves(book: Rulebook, dotted: str) -> list[tuple[Rule, Move]]:
    found = [(prefix, *book._moves[key]) for prefix, key in dict.fromkeys(_prefixes(dotted)) if key in book._moves]
    return [(rule, move._replace(old=prefix)) for prefix, rule, move in found if prefix != move.new]


@lru_cache(maxsize=16)
def rulebook(options: Options, releases: ReleaseRange) -> Rulebook:
    """`releases` is the target that was chosen for the file, which may be narrower than the one in `options`."""
    return Rulebook(options, releases)
