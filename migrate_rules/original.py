"""What later passes need to know of a file as it came."""

from __future__ import annotations

from functools import cached_property

from ..rewrite.scopes import bound_name
from .evidence import later_api
from .workspace import Workspace


class Original:
    """`sound_names` are the canonical names that the file uses, if the prefilter found nothing wrong with them."""

    def __init__(self, workspace: Workspace, sound_names: set[str] | None) -> None:
        self.workspace, self.sound_names = workspace, sound_names

    def remember(self) -> None:
        """Work everything out now, before the next version of the file takes over the syntax tree."""
        _ = self.names, self.later_api, self.used_imports

    @cached_property
    def names(self) -> set[str]:
        """The canonical names that it uses."""
        if self.sound_names is not None:
            return self.sound_names
        return {reference.name.canonical for reference in self.workspace.usage.references}

    @cached_property
    def later_api(self) -> str | None:
        """Judged here, since the fixes themselves use later API."""
        return later_api(self.workspace)

    @cached_property
    def used_imports(self) -> dict[str, int]:
        """How often each imported name stands in the code, unless an import of it was idle already."""
        resolver = self.workspace.resolver
        aliases = [alias for _, alias in resolver.imports]
        idle = {bound_name(alias) for alias in aliases if not resolver.scopes.uses(bound_name(alias), alias)}
        return {name: len(resolver.index.names[name]) for name in set(map(bound_name, aliases)) - idle}
