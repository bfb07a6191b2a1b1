"""What later passes need to know of a file as it came."""

from __future__ import annotations

from functools import cached_property

from ...rewrite.analysis.scopes import bound_name
from ..api.draft import Draft


class Original:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    @cached_property
    def names(self) -> set[str]:
        """The canonical names that it uses."""
        return {reference.name.canonical for reference in self.draft.usage.references}

    @cached_property
    def used_imports(self) -> dict[str, int]:
        """How often each imported name stands in the code, unless an import of it was idle already."""
        resolver = self.draft.resolver
        aliases = [alias for _, alias in resolver.imports]
        idle = {bound_name(alias) for alias in aliases if not resolver.scopes.uses(bound_name(alias), alias)}
        return {name: len(resolver.index.names[name]) for name in set(map(bound_name, aliases)) - idle}
