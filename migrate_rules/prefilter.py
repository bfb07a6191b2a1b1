"""Tells from a glimpse that a file holds nothing for any rule, so that it need not be parsed.

It may let through a file that needs nothing, but must never hold back one that needs something.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ..releases import V1_10, Signature, surface
from ..rewrite.names import CELL, TENSOR, is_mindspore, lineage, may_be_mindspore, name_of
from ..rewrite.project import Project
from .glimpse import Glimpse, TooLongError
from .mention import Mention, Shape, shape_of
from .rule import Condition
from .rulebook import Rulebook
from .target import LAYER_INPUTS, signature_on

# Below this size a glimpse saves nothing.
_SHORT_TEXT = 1000
# A file that never names MindSpore can get its names from another file of its project.
_BORROWS = re.compile(r"import[ \t]+(?:\*|[^\n]*\b(?:nn|ops|ms|P|F|C|Tensor)\b)")
_OTHER_FRAMEWORKS = ("torch", "tensorflow", "paddle", "mxnet", "keras")
_LIBRARIES = frozenset({"cv2", "functools", "math", "numpy", "os", "re", "scipy", "six", "typing", *_OTHER_FRAMEWORKS})
_BASE_CLASS = re.compile(r" *class \w+ *\((?:[\w.]+, *)*")
_SUPER_INIT = re.compile(r"\)\s*\.\s*__init__\s*(?=\()")
_LAYER_INPUTS = [re.compile(rf"[{lead}]\s*(?:{'|'.join(LAYER_INPUTS)})\s*=(?!=)") for lead in "(,"]
_IN_TYPE_TEST = re.compile(r"isinstance\([\w.]+,\s*(?:\((?:[\w.]+,\s*)*)?$")
_BEFORE_VALUE = re.compile(r"(?:=|partial\s*\(|getattr\s*\(|^\s*class\b.*[(,]|(?<![\w)\]])\()\s*$")


class Screening(NamedTuple):
    """Whether a text has to be analysed."""

    passes: bool
    names: set[str] | None = None
    """The canonical names that it uses, if it is certain that nothing is wrong with them or with their calls."""


class _Profile(NamedTuple):
    """What a mention of one name has to be checked for."""

    canonical: str
    verdicts: dict[Shape, bool]
    """Whether the signatures reject a call, by its shape, as far as has been asked."""
    always: bool = False
    conditions: tuple[Condition, ...] = ()
    signatures: tuple[Signature, ...] = ()
    is_followed: bool = False
    """Whether its uses through a variable, a subclass or `partial` matter too."""


class Prefilter:
    def __init__(self, book: Rulebook) -> None:
        self._book, self._target = book, book.target
        self._profile = cache(self._make_profile)
        self._spelling = lru_cache(maxsize=16384)(self._judge_spelling)
        self._is_gone = cache(self._find_if_gone)
        self._member = cache(self._make_member)
        self._methods: dict[str, list[Condition]] = {}
        for name, handlers in book.handlers["method"].items():
            self._methods.setdefault(name.rpartition(".")[2], []).extend(entry.only_if for entry in handlers)

    def screen(self, text: str, project: Project | None = None, path: str = "") -> Screening:
        """`path` locates the text in the project."""
        if not any(word in text for word in self._book.words):
            borrows = project is not None and _BORROWS.search(text) is not None
            passes = borrows and not any(name in text for name in _OTHER_FRAMEWORKS)
            return Screening(True) if passes else Screening(False, set())
        if len(text) < _SHORT_TEXT:
            return Screening(True)
        glimpse = Glimpse(text, project, path)
        if _may_hold(self.name_reasons(glimpse)):
            return Screening(True)
        return Screening(_may_hold(self.syntax_reasons(glimpse)), glimpse.names)

    def name_reasons(self, glimpse: Glimpse) -> Iterator[str]:
        """Why the file's names and their calls have to be analysed, the cheapest checks first."""
        if glimpse.is_unclear:
            yield "it may not parse"
        suspects: dict[tuple[str, str], _Profile] = {}
        for local, meaning, spelled in glimpse.imports:
            if spelled.partition(".")[0] not in self._book.packages:
                if local == "*" or (meaning != local and _may_be_passed_on(spelled, glimpse)):
                    yield f"{spelled} may be MindSpore's"
            elif local == "*" or self._is_gone(spelled, ""):
                yield spelled
            else:
                for rest, call in glimpse.spellings(local):
                    profile, is_suspect = self._spelling(meaning, rest, call)
                    glimpse.names.add(profile.canonical)
                    if is_suspect:
                        suspects[local + rest, meaning] = profile
        for (chain, _), profile in suspects.items():
            if any(_may_matter(profile, mention) for mention in glimpse.mentions(chain)):
                yield profile.canonical
        for name, classes in self._target.changed_among(glimpse.names, glimpse.attributes).items():
            members = [self._member(f"{cls}.{name}") for cls in classes if cls != TENSOR or glimpse.may_hold_tensors]
            for (profile, old), use in itertools.product(members, glimpse.provided_members(name) if members else ()):
                if profile.always or (use.is_called and _is_rejected(profile, use.shape) and not _is_foreign(old, use)):
                    yield f".{name} has changed"
        for pattern in _LAYER_INPUTS if any(map(_is_layer, glimpse.names)) else ():
            if any(glimpse.at(match.end(), match.end()).in_brackets for match in pattern.finditer(glimpse.code)):
                yield "a layer may get an input by keyword"

    def syntax_reasons(self, glimpse: Glimpse) -> Iterator[str]:
        """Why its methods, attributes and operators have to be. Ask for `name_reasons` first."""
        for name in self._methods.keys() & glimpse.attributes:
            calls = (mention for mention in glimpse.provided_members(name) if mention.is_called)
            if any(_may_concern(self._methods[name], call) for call in calls):
                yield f".{name}()"
        for name in self._book.handlers["attribute"].keys() & glimpse.attributes:
            conditions = [entry.only_if for entry in self._book.handlers["attribute"][name]]
            if any(_may_concern(conditions, read) for read in glimpse.members(name)):
                yield f".{name}"
        for entries in self._book.handlers["node"].values():
            yield from (entry.rule.name for entry in entries if _may_concern([entry.only_if], glimpse.at(0, 0)))

    def _find_if_gone(self, dotted: str, imported: str) -> bool:
        return not self._target.has(dotted, imported) or bool(self._book.moves(dotted))

    def _judge_spelling(self, imported: str, rest: str, call: str) -> tuple[_Profile, bool]:
        """The profile of a name, and whether it has to be looked at where it stands. Most spellings recur."""
        profile = self._profile(imported + rest, imported)
        if profile.always or profile.conditions or call == "(":
            return profile, True
        return profile, _is_rejected(profile, shape_of(call[1:-1])) if call else profile.is_followed

    def _make_profile(self, dotted: str, imported: str) -> _Profile:
        dotted = "".join(dotted.split())
        canonical, handlers = name_of(dotted.removesuffix(".__init__")).canonical, self._book.handlers
        calls = [entry.only_if for entry in handlers["call"].get(canonical, ())]
        only_as_value = [lambda mention: False] * (canonical in handlers["value"])
        if self._is_gone(dotted, imported) or canonical in handlers["name"] or None in calls:
            return _Profile(canonical, {}, always=True)
        if not is_mindspore(dotted):
            return _Profile(canonical, {}, conditions=(*calls, *only_as_value))
        signatures, is_module = self._signatures(canonical), surface(V1_10).members(canonical) is not None
        is_followed = is_module or (bool(signatures) and canonical != CELL)
        return _Profile(canonical, {}, False, (*calls, *only_as_value), signatures, is_followed)

    def _signatures(self, dotted: str) -> tuple[Signature, ...]:
        return tuple(filter(None, (signature_on(release, dotted) for release in self._target.measured)))

    def _make_member(self, dotted: str) -> tuple[_Profile, Signature | None]:
        profile = _Profile(dotted, {}, always=not self._target.has(dotted), signatures=self._signatures(dotted))
        return profile, signature_on(V1_10, dotted)


def _may_hold(reasons: Iterator[str]) -> bool:
    try:
        return any(reasons)
    except (TooLongError, RecursionError):  # a trail may run through any number of variables
        return True


@cache
def _is_layer(canonical: str) -> bool:
    return canonical != CELL and CELL in lineage(canonical)


def _may_matter(profile: _Profile, mention: Mention) -> bool:
    if profile.always:
        return True
    if mention.is_called:
        return _is_rejected(profile, mention.shape) or _may_concern(profile.conditions, mention)
    is_watched = bool(profile.conditions) or (profile.is_followed and _may_be_followed(profile, mention))
    return is_watched and not _is_type_test(mention)


def _may_concern(conditions: Sequence[Condition], mention: Mention) -> bool:
    return bool(conditions) and any(condition is None or condition(mention) for condition in conditions)


def _is_foreign(old: Signature | None, call: Mention) -> bool:
    """Without keywords, a call that 1.10 rejected too is not reported. Nor did any release sort as lists do."""
    positional, keywords, is_unpacked = call.shape
    if call.code.startswith(".sort", call.start) and {"key", "reverse"}.intersection(keywords):
        return True
    return old is not None and not keywords and old.problem(positional, (), complete=not is_unpacked) is not None


def _is_rejected(profile: _Profile, shape: Shape) -> bool:
    if shape not in profile.verdicts:
        positional, keywords, is_unpacked = shape
        problems = (
            signature.problem(positional, keywords, complete=not is_unpacked) for signature in profile.signatures
        )
        profile.verdicts[shape] = any(problems)
    return profile.verdicts[shape]


def _may_be_passed_on(spelled: str, glimpse: Glimpse) -> bool:
    """Whether a name that is imported from another package may be one that it has from MindSpore."""
    module, _, name = spelled.rpartition(".")
    if not may_be_mindspore(name) or spelled.partition(".")[0] in _LIBRARIES:
        return False
    project = glimpse.project
    if project is None or module.endswith(".") or not module.strip("."):
        return True
    file = project.find_module(glimpse.path, module)
    return file is not None and not _is_only_defined(project.text(file), name)


@lru_cache(maxsize=64)
def _is_only_defined(text: str, name: str) -> bool:
    """Whether a module makes a class or function of that name itself, and imports no such name."""
    defines = f"\nclass {name}(" in text or f"\nclass {name}:" in text or f"\ndef {name}(" in text
    return defines and not re.search(rf"import (?:[^\n]*|\([^)]*)\b{name}\b|\n *{name} *=", text)


def _is_type_test(mention: Mention) -> bool:
    return _IN_TYPE_TEST.search(mention.code, max(mention.start - 200, 0), mention.start) is not None


def _may_be_followed(profile: _Profile, mention: Mention) -> bool:
    """Whether the name is assigned, subclassed, put in parentheses or given to `partial` or `getattr`."""
    line = mention.code[mention.code.rfind("\n", 0, mention.start) + 1 : mention.start]
    if _BASE_CLASS.fullmatch(line) and "def __init__(" in (body := mention.block) and "class " not in body:
        return any(
            _is_rejected(profile, Mention(mention.file, body, *call.span()).shape)
            for call in _SUPER_INIT.finditer(body)
        )
    if line.endswith("=") and not line.endswith(":=") and mention.in_brackets:
        return False  # a keyword argument or a default
    return not line.strip() or _BEFORE_VALUE.search(line) is not None


@lru_cache(maxsize=16)
def prefilter(book: Rulebook) -> Prefilter:
    return Prefilter(book)
