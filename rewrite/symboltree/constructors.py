"""Text edits inside a class: statements of its constructor, and the lists that fill containers."""

from __future__ import annotations

import ast
import re

from ..editing.edits import Edit
from ..editing.statements import starts_line
from .builder import end_of_comment
from .errors import RewriteError
from .language import first_part
from .layers import Site
from .modules import ClassSource

_COMMA_AND_COMMENT = re.compile(r"[ \t]*,[ \t]*#")
_SEPARATOR = re.compile(r"[ \t]*,[ \t]*")


def extend_constructor(owner: ClassSource, lines: list[str], planned: list[Edit]) -> list[Edit]:
    """Run `lines` whenever the constructor ends. A class without one gets one."""
    source, function = owner.module.source, owner.methods.get("__init__")
    if function is None:
        return [_new_constructor(owner, lines)]
    receiver = function.args.args[0].arg if function.args.args else "self"
    lines = [re.sub(r"(?<![\w.])self\b", receiver, line) for line in lines]
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
    edits = []
    for node in (node for node in returns if owner.module.scopes.scope_of(node) is function):
        start = source.span(node)[0]
        separator = source.newline + source.indent(node) if starts_line(source, node) else "; "
        edits.append(Edit(start, start, "".join(line + separator for line in lines)))
    last = function.body[-1]
    if source.indent(last) == source.indent(function):
        end = source.span(last)[1]
        edits.append(Edit(end, end, "".join("; " + line for line in lines)))
    elif not isinstance(last, ast.Return):
        end, margin = source.line_end(source.span(last)[1]), source.indent(last)
        removal = next((edit for edit in planned if edit.start < end < edit.end), None)
        if removal:
            edits.append(Edit(removal.end, removal.end, "".join(margin + line + source.newline for line in lines)))
        else:
            edits.append(Edit(end, end, "".join(source.newline + margin + line for line in lines)))
    return edits


def _new_constructor(owner: ClassSource, lines: list[str]) -> Edit:
    source = owner.module.source
    first = next((node for node in owner.node.body if isinstance(node, ast.FunctionDef)), None)
    margin = source.indent(first or owner.node.body[-1])
    unit = margin[len(source.indent(owner.node)) :]
    if not unit:
        raise RewriteError(f"{owner.name} is written on one line, which leaves no room for a constructor")
    body = [unit + line for line in ("super().__init__(*args, **kwargs)", *lines)]
    text = "".join(margin + line + source.newline for line in ("def __init__(self, *args, **kwargs):", *body))
    if first is None:
        end = source.line_end(source.span(owner.node)[1])
        return Edit(end, end, source.newline * 2 + text.removesuffix(source.newline))
    start = source.line_start(source.span(first_part(first))[0])
    while source.text[source.line_start(start - 1) : start].lstrip().startswith("#"):
        start = source.line_start(start - 1)
    return Edit(start, start, text + source.newline)


def surround(site: Site, code: str, hole: str) -> list[Edit]:
    """Put `code` in place of the expression, which itself stands where `code` has `hole`, if it does."""
    source = site.owner.module.source
    start, end = source.span(site.expression)
    before, found, after = code.partition(hole)
    if not found:
        return [Edit(start, end, code)]
    if after.startswith("," + source.newline) and _COMMA_AND_COMMENT.match(source.text, end):
        end, after = source.line_end(end), after[1:] + ","  # the comment stays with its element
    return [edit for edit in (Edit(start, start, before), Edit(end, end, after)) if edit.text]


def separator(site: Site) -> str:
    """What goes between this element of a list and a new one next to it."""
    source = site.owner.module.source
    start = source.span(site.expression)[0]
    margin = source.text[source.line_start(start) : start]
    if not margin.strip():
        return "," + source.newline + margin
    rest = source.text[source.span(site.expression)[1] : source.line_end(source.span(site.expression)[1])]
    return "," + source.newline + re.sub(r"[^\t]", " ", margin) if rest.strip() == "," else ", "


def remove_elements(sites: list[Site]) -> list[Edit]:
    """Take elements out of one list. Where the list ends without a comma, it still does afterwards."""
    if not sites:
        return []
    module, gone = sites[0].owner.module, {site.expression: site for site in sites}
    parent = module.index.parents[sites[0].expression]
    elements = list(getattr(parent, "elts", None) or getattr(parent, "args", []))
    end = module.source.span(elements[-1])[1]
    kept = [index for index, element in enumerate(elements) if element not in gone]
    start = module.source.span(elements[kept[-1]])[1] if kept else end
    tail = module.source.text[start:end]
    if not _SEPARATOR.match(tail) or "#" in tail or _SEPARATOR.match(module.source.text, end):
        return [_remove_element(site) for site in sites]
    return [*(_remove_element(gone[each]) for each in elements[: kept[-1]] if each in gone), Edit(start, end, "")]


def _remove_element(site: Site) -> Edit:
    """With its comma, and with its lines if it has them to itself."""
    source = site.owner.module.source
    start, end = source.span(site.expression)
    comma = _SEPARATOR.match(source.text, end)
    end = comma.end() if comma else end
    ends_line = end_of_comment(source.text, end) == source.line_end(end)
    if ends_line and not source.text[source.line_start(start) : start].strip():
        return Edit(source.line_end(source.line_start(source.line_start(start) - 1)), source.line_end(end), "")
    return Edit(start, end, "")


def is_plain_element(site: Site) -> bool:
    """Whether a comma or the closing bracket of the list comes right after the element."""
    source = site.owner.module.source
    start, end = source.span(site.expression)
    parent = site.owner.module.index.parents[site.expression]
    closing = source.span(parent)[1] - 1
    rest = re.sub(r"#[^\r\n]*", "", source.text[end:closing]).strip()
    bracketed = not isinstance(parent, ast.Tuple) and start > source.span(parent)[0]
    return bracketed and (not rest or bool(_SEPARATOR.match(source.text, end)))
