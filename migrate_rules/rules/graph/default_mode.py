from __future__ import annotations

import ast
import re
from pathlib import Path

from ....releases import V2_0
from ....rewrite.analysis.names import imported_name
from ....rewrite.analysis.project import Project, module_stem
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site

MODE = Rule(
    "default-mode",
    V2_0,
    evident=False,
    reason="The default execution mode went from graph mode to PyNative.",
    example="""
        - ms.set_context(max_call_depth=2000)
        + ms.set_context(max_call_depth=2000, mode=ms.GRAPH_MODE)
          result = ms.get_context("max_call_depth")
    """,
)
_SETS_MODE = re.compile(r"set_context\s*\((?:[^()]|\([^()]*\))*(?:\bmode\s*=|\*\*)")


@MODE.on_call("set_context")
def keep_graph_mode(site: CallSite) -> Outcome | None:
    """One fix for the whole file, since any mode that is set in it ends the search."""
    if site.form != "direct" or _SETS_MODE.search(site.source.text) or _neighbour_sets_mode(site):
        return None
    calls = [call.node for call in site.draft.usage.calls if call.name.canonical == site.name]
    if any(keyword.arg in ("mode", None) for call in calls for keyword in call.keywords):
        return None
    edits, blocks = [], []
    for call in sorted(calls, key=lambda call: call.lineno):
        holders = [call, *site.index.ancestors(call)]
        if not any(holder in block for block in blocks for holder in holders):  # no earlier call has certainly run
            blocks.append(site.index.block(site.index.statement(call)))
            arguments = site.arguments(call)
            prefix = site.code(call.func.value) if isinstance(call.func, ast.Attribute) else None
            arguments.add(f"{prefix}.GRAPH_MODE" if prefix else site.spell("context.GRAPH_MODE"), "mode")
            edits.append(arguments.edit())
    return fix(*edits)


def _neighbour_sets_mode(site: Site) -> bool:
    """Whether a file that imports this one, or that this one imports, sets the mode: it must not be overridden."""
    project, path = site.resolver.project, site.resolver.path
    if project is None or path is None:
        return False
    if _is_library_of_a_mode(project, path):
        return True
    names = {imported_name(statement, alias) for statement, alias in site.resolver.imports}
    files = (
        project.find_module(path, module) for name in names for module in (name, name.rpartition(".")[0]) if module
    )
    return any(_SETS_MODE.search(project.text(file)) for file in files if file)


def _is_library_of_a_mode(project: Project, path: Path) -> bool:
    """A file that is imported may be reached by way of others, so a mode that is set anywhere in the project counts."""
    stem = module_stem(path)
    imports_this = re.compile(rf"^[ \t]*(?:from|import)[ \t][^\n]*\b{re.escape(stem)}\b", re.MULTILINE)
    is_library = any(map(imports_this.search, (project.files_with(path, stem) or {}).values()))
    return is_library and any(map(_SETS_MODE.search, (project.files_with(path, "set_context") or {}).values()))
