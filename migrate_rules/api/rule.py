"""The rule API. A rule looks at one site at a time and answers with an outcome; it writes nothing."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Optional, TypeVar

from ...releases import Release
from ...rewrite.analysis.resolver import Resolver
from ...rewrite.editing.edit_set import AnyEdit
from .findings import Status
from .short_names import full_name
from .site import CallSite, Site


class Outcome(NamedTuple):
    """A rule's answer for a site. Make one with `fix`, `review` or `manual`."""

    status: Status
    message: str
    edits: tuple[AnyEdit, ...] = ()
    evident: bool = False


def fix(*edits: AnyEdit, message: str = "", evident: bool = False) -> Outcome:
    """Rewrite the site. With `evident`, this spelling fails on the target, so it cannot be code written for it."""
    return Outcome(Status.FIXED, message, edits, evident)


def review(message: str, *edits: AnyEdit) -> Outcome:
    """The site, after any edits, runs on the target but may behave differently. The message says how to tell."""
    return Outcome(Status.REVIEW, message, edits)


def manual(message: str, *, evident: bool = False) -> Outcome:
    """The site fails on the target until a person acts. The message says what to do."""
    return Outcome(Status.MANUAL, message, (), evident)


SiteHandler = TypeVar("SiteHandler", bound=Callable[[Site], Optional[Outcome]])
CallHandler = TypeVar("CallHandler", bound=Callable[[CallSite], Optional[Outcome]])


class Handler(NamedTuple):
    """A function, and the sites that it wants to see."""

    kind: str
    key: Any
    function: Callable[[Any], Outcome | None]
    rule: Rule


class Move(NamedTuple):
    """A name's new home."""

    old: str
    new: str
    inline: bool


class Rule:
    """One change of MindSpore's, with the handlers and table rows that port it.

    `release` is the first release that has the change, and `evidence` says how that is known, such as "ran on 2.7 and
    2.8". If a later release undid the change, `until` is that release. If the oldest releases behave as the new
    ones do, `old_from` is the first release with the old behaviour.

    An `evident` rule ports a spelling that is gone or deprecated there, and so is safe on any code. Otherwise the
    spelling is valid on both sides with two meanings, and the rule is applied only to code written before `release`.

    A rule that is safe on any code, but ports a spelling that some installations of the target still take, sets
    `in_hook` to False: the pre-commit hook leaves working code alone.

    Every rewrite must be a fixed point: nothing that a rule writes may be rewritten by it again. It must also mean the
    same on each release of `site.target`, which may begin before the change.

    `example` is a program in the form of a diff, with lines that start with "- ", "+ " or two spaces.
    """

    def __init__(
        self,
        name: str,
        release: Release,
        *,
        reason: str,
        example: str,
        evident: bool = True,
        evidence: str = "",
        until: Release | None = None,
        old_from: Release | None = None,
        in_hook: bool = True,
    ) -> None:
        self.name, self.release, self.reason, self.evident = name, release, reason, evident
        self.evidence, self.until, self.old_from, self.in_hook = evidence, until, old_from, in_hook
        self._example = example
        self.handlers: list[Handler] = []
        self.moved: list[Move] = []
        self.advice: dict[str, str] = {}
        self.parts: list[Rule] = [self]
        """The rule itself, and then what `also` has added to it."""

    def also(
        self,
        release: Release,
        *,
        reason: str,
        evidence: str,
        evident: bool | None = None,
        until: Release | None = None,
        in_hook: bool = True,
    ) -> Rule:
        """A related change under the same name, with a date of its own. Attach its handlers and rows to the result."""
        evident = self.evident if evident is None else evident
        part = Rule(
            self.name,
            release,
            reason=reason,
            example="",
            evident=evident,
            evidence=evidence,
            until=until,
            in_hook=in_hook,
        )
        self.parts.append(part)
        part.parts = self.parts
        return part

    def is_in(self, release: Release) -> bool:
        """Whether the release has the change."""
        if self.old_from and release < self.old_from:
            return True
        return self.release <= release and (self.until is None or release < self.until)

    @property
    def example(self) -> str:
        text = textwrap.dedent(self._example).strip("\n").rstrip()
        is_diff = any(line.startswith(("- ", "+ ")) for line in text.splitlines())
        return text if is_diff else textwrap.indent(text, "  ")

    def __repr__(self) -> str:
        return f"<Rule {self.name}>"

    def _on(self, kind: str, keys: Iterable[Any]) -> Callable[[Any], Any]:
        def register(function: Any) -> Any:
            self.handlers += [Handler(kind, key, function, self) for key in keys]
            return function

        return register

    def on_call(self, *names: str) -> Callable[[CallHandler], CallHandler]:
        """Calls of these functions or classes: by any alias, through `super().__init__`, a subclass or `partial`."""
        return self._on("call", map(full_name, names))

    def on_method(self, *names: str) -> Callable[[CallHandler], CallHandler]:
        """Calls of methods such as "Tensor.max", on any receiver that is not evidently something else."""
        return self._on("method", map(full_name, names))

    def on_rejected_call(self) -> Callable[[CallHandler], CallHandler]:
        """Any call of MindSpore's whose arguments the target does not take, if no other rule ports it."""
        return self._on("rejected", [None])

    def on_name(self, *names: str) -> Callable[[SiteHandler], SiteHandler]:
        """Every mention of these names, called or not."""
        return self._on("name", map(full_name, names))

    def on_value(self, *names: str) -> Callable[[SiteHandler], SiteHandler]:
        """Mentions that hand one of these functions or classes on, so that its calls cannot be seen."""
        return self._on("value", map(full_name, names))

    def on_attribute(self, *attributes: str) -> Callable[[SiteHandler], SiteHandler]:
        """Every read of an attribute of one of these names, whatever its owner."""
        return self._on("attribute", attributes)

    def on_node(self, *kinds: type[ast.AST]) -> Callable[[SiteHandler], SiteHandler]:
        """Every syntax node of these types; for an operator such as `ast.Div`, the operations that use it."""
        return self._on("node", kinds)

    def on_found(self, find: Callable[[Resolver], Iterable[ast.AST]]) -> Callable[[SiteHandler], SiteHandler]:
        """The nodes of a file that `find` gives, for a rule that has to look at the file as a whole."""
        return self._on("found", [find])

    def moves(self, table: Mapping[str, str], *, inline: bool = False) -> Rule:
        """Old names and their new ones. A row for a module or class covers all that is in it.

        An import is ported where it stands, so that its alias stays; with `inline`, each use is respelled instead.
        """
        self.moved += [Move(full_name(old), full_name(new), inline) for old, new in table.items()]
        return self

    def gone(self, names: str, advice: str) -> Rule:
        """Names, apart by spaces, that have no mechanical port: where the target lacks one, say `advice`."""
        self.advice.update(dict.fromkeys(map(full_name, names.split()), advice))
        return self
