"""Migrates one text: analyse, apply the fixes that do not touch each other, and again until none is left.

Going round has three merits. Rules compose without knowing of each other, every result has been parsed, and what is
reported comes from the final text, so a second run reports the same.
"""

from __future__ import annotations

from functools import cache

from ...rewrite.analysis.module import Module
from ...rewrite.analysis.project import Project, real_path
from ...rewrite.editing.edits import Edit, apply_edits, moved_offsets
from ...rewrite.editing.import_items import drop_orphans
from ...rewrite.source.errors import SourceError
from ...rewrite.source.text import Lines, Source
from ..api.draft import Draft
from ..api.findings import Finding, Migration, ReleaseChoice, Status
from ..rules.tables.safety_net import RENAME
from .applicability import Applicability
from .dispatch import named_matches, rejected_call_matches, searched_matches
from .missing_api import missing_api
from .moves import Mover
from .notes import notes_for
from .options import Options
from .original import Original
from .outcomes import Outcomes, PendingFinding
from .registry import all_rules, built_in_rules
from .release_inference.choice import choose_releases
from .rulebook import Rulebook, rulebook

MAX_PASSES = 100
DEFAULT_OPTIONS = Options()


def migrate_source(
    text: str, options: Options = DEFAULT_OPTIONS, *, path: str = "<string>", project: Project | None = None
) -> Migration:
    """Port the text of a module. Text that cannot be processed comes back as it is, with one `error` finding.

    With a `project`, the text is taken for the file at `path`, and is analysed together with the other files.
    """
    project = project or Project()
    try:
        module = project.module_with(text, real_path(path) if project.root else "")
        if not (module.imports_mindspore or project.uses_mindspore):
            options = without_built_in_rules(options)
        releases = choose_releases(options, module, project)
        return _Migrator(module, rulebook(options, releases.target), releases, path, project).run()
    except SourceError as error:
        return Migration(text, (Finding(path, error.line, error.column, "unreadable", error.cause, Status.ERROR),))


def without_built_in_rules(options: Options) -> Options:
    """For a project that does not use MindSpore: only a team's own rules and renames are left."""
    return options._replace(ignore=options.ignore | _built_in_names())


def has_own_rules(options: Options) -> bool:
    return bool(options.renames or all_rules().keys() - _built_in_names() - {RENAME.name})


@cache
def _built_in_names() -> frozenset[str]:
    return frozenset(rule.name for rule in built_in_rules()) - {RENAME.name}


class _Migrator:
    def __init__(self, module: Module, book: Rulebook, releases: ReleaseChoice, path: str, project: Project) -> None:
        self._releases = releases
        self._book, self._path, self._project, self._module = book, path, project, module
        self._text = module.source.text
        self._marks: list[PendingFinding] = []
        self._helpers: set[str] = set()
        self._original = Original(self._analyse(module))

    def _analyse(self, module: Module) -> Draft:
        return Draft(module, self._project, self._releases, self._book.target, self._book.packages)

    def run(self) -> Migration:
        draft = self._original.draft
        for _ in range(MAX_PASSES):
            try:
                edits = self._one_pass(draft)
            except SourceError as error:
                return self._failure(f"a fix is not valid code ({error})")
            if not edits:
                return self._migration(draft.source)
            offsets = moved_offsets((mark.offset for mark in self._marks), edits)
            self._marks = [mark._replace(offset=offset) for mark, offset in zip(self._marks, offsets)]
            try:
                draft = self._analyse(Module(Source(apply_edits(draft.source.text, edits)), self._module.path))
            except SourceError as error:
                return self._failure(f"the port of line {error.line} would not parse ({error})")
        return self._failure(f"the rule {self._marks[-1].rule} keeps finding more to rewrite")

    def _one_pass(self, draft: Draft) -> list[Edit]:
        """The edits of the first stage that has any. If none has, the reports are marked.

        Arguments are ported before names, while the old name still says what they mean. The searches cost the most,
        and come last so that they usually run once.
        """
        book, mover = self._book, Mover(draft, self._book)
        applicability = Applicability(draft, book, self._helpers)
        outcomes = Outcomes(draft, applicability)
        edits = (
            outcomes.take(named_matches(draft, book))
            or outcomes.take(rejected_call_matches(draft, book))
            or self._orphans(draft)
            or outcomes.take(mover.matches(inline=False))
            or outcomes.take(mover.matches(inline=True))
            or outcomes.take(searched_matches(draft, book))
        )
        self._marks += outcomes.fixed
        self._helpers.update(name for name, _, _ in draft.helpers)
        if not edits:
            explained = outcomes.explained()
            missing = missing_api(draft, book)
            outcomes.take(match for match in missing if match.node not in explained)
            outcomes.take(applicability.question_about_source())
            self._marks += (mark for marks in outcomes.reports.values() for mark in marks)
        return edits

    def _orphans(self, draft: Draft) -> list[Edit]:
        if draft is self._original.draft:
            return []
        names = draft.resolver.index.names
        lost = [name for name, count in self._original.used_imports.items() if len(names.get(name, ())) < count]
        return drop_orphans(draft.resolver, lost)

    def _migration(self, source: Lines) -> Migration:
        marks = sorted(dict.fromkeys(self._marks), key=lambda mark: mark.offset)
        position = source.position
        findings = tuple(Finding(self._path, *position(m.offset), m.rule, m.message, m.status) for m in marks)
        notes = () if self._book.options.from_target else notes_for(self._original.names, self._releases)
        return Migration(source.text, findings, notes, self._releases)

    def _failure(self, cause: str) -> Migration:
        message = f"left as it was, because {cause}; this is a fault of msrewrite or of an added rule"
        return Migration(self._text, (Finding(self._path, 1, 1, "internal-error", message, Status.ERROR),))
