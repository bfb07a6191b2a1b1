from __future__ import annotations

import ast
import re

from ....releases import V2_0, V2_7
from ....rewrite.analysis.flow import stored_in
from ....rewrite.analysis.values import Items, Plain
from ....rewrite.editing.calls import ArgumentList
from ....rewrite.editing.edit_set import AnyEdit
from ....rewrite.editing.edits import LINE_LENGTH
from ....rewrite.editing.statements import insert_after, is_alone
from ....rewrite.source.syntax import literal
from ....rewrite.source.text import split_lines
from ...api.rule import Outcome, Rule, fix, manual, review
from ...api.site import CallSite
from ._pipelines import BATCH, MAP, is_named_as_dataset, unpacked_keyword

_KEPT_POSITIONS = 3
_TELLING_KEYWORDS = frozenset("operations input_columns output_columns column_order num_parallel_workers".split())
_PROJECT = '''
    def $name(dataset, columns):
        """Keep these columns of the dataset, in this order; all of them for None."""
        return dataset if columns is None else dataset.project(columns)
'''


COLUMN_ORDER = Rule(
    "column-order",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`map` and `batch` no longer take `column_order`, nor more than three arguments by position; "
    "`project` selects and orders columns.",
    example="""
          data = ms.dataset.NumpySlicesDataset({"a": [1, 2], "b": [3, 4], "c": [5, 6]}, shuffle=False)
        - data = data.map(np.negative, "a", column_order=["c", "a"])
        + data = data.map(np.negative, "a").project(["c", "a"])
          result = list(data)
    """,
)


@COLUMN_ORDER.on_method(MAP, BATCH)
def project_columns(site: CallSite) -> Outcome | None:
    return None if target_takes_it(site) else port_order(site)


def target_takes_it(site: CallSite) -> bool:
    order = site.arg("column_order")
    takes_none = site.name.endswith(".map") and not site.target.includes(V2_7) and len(site.positional) <= 5
    return takes_none and order is not None and _may_be_none(site, order)


def port_order(site: CallSite) -> Outcome | None:
    if hidden := unpacked_keyword(site, "column_order"):
        return manual(f"{hidden} holds `column_order`, which is gone: take it out and call `.project(columns)` after")
    order = site.arg("column_order")
    if (order is None and len(site.positional) <= _KEPT_POSITIONS) or not _is_pipeline_call(site):
        return None
    if site.has_star:
        return manual("take `column_order` out, call `.project(columns)` after, and name all but three arguments")
    if site.name.endswith(".map") and len(site.positional) == 4 and "num_parallel_workers" not in site.passed:
        # From 2.7 this place is the worker count's.
        value, code = site.value(order), site.code(site.positional[3])
        if isinstance(value, Plain) and value.kind in ("int", "NoneType") and not _has_other_values(site, order):
            return None
        if not isinstance(value, Items) and not re.search("col|order", code, re.IGNORECASE):
            advice = f"if `{code}` is a column order, pass it to `.project()`; if a worker count, name it"
            return None if re.search("worker|parallel|thread", code) else review(advice)
    arguments = _by_keyword(site)
    if order is None:
        return fix(arguments.edit(), message="all but the first three arguments are now passed by keyword")
    arguments.remove(site.passed["column_order"])
    if site.constant(order) is None:
        return fix(arguments.edit())
    return fix(arguments.edit(), *_projection(site, order))


def _is_pipeline_call(site: CallSite) -> bool:
    """Pools, executors and data frames have methods of these names too."""
    if site.is_certain or _TELLING_KEYWORDS & {keyword.arg for keyword in site.node.keywords}:
        return True
    return is_named_as_dataset(site) or _names_columns(site.constant(site.arg("input_columns")))


def _names_columns(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and bool(value) and isinstance(value[0], str))


def _has_other_values(site: CallSite, node: ast.expr | None) -> bool:
    return site.value(node) == Plain("NoneType") and site.constant(node) is not None


def _by_keyword(site: CallSite) -> ArgumentList:
    """An editor in which the arguments that have lost their place are named, or dropped if they are None."""
    arguments = site.arguments()
    for name, argument in list(site.passed.items())[_KEPT_POSITIONS : len(site.positional)]:
        if isinstance(argument, ast.Constant) and argument.value is None:
            arguments.remove(argument)
        else:
            arguments.set_keyword(argument, name)
    return arguments


def _projection(site: CallSite, order: ast.expr) -> list[AnyEdit]:
    """A short call is chained. A long one that is assigned gets a statement of its own, as a person would write."""
    source, (start, end) = site.source, site.span(site.node)
    optional = _may_be_none(site, order)
    statement, target = site.index.statement(site.node), stored_in(site.resolver, site.node)
    if isinstance(target, (ast.Name, ast.Attribute)) and is_alone(source, statement) and site.is_pure(target):
        name, code = site.code(target), site.code(order)
        is_long = source.line_end(start) < end or source.position(end)[1] > LINE_LENGTH
        if (optional or is_long) and site.is_pure(order) and not re.search(rf"\b{re.escape(name)}\b", code):
            head = f"{'    ' * optional}{name} = {name}.project("
            condition, order = _when_given(site, order)
            lines = [f"if {condition}:"] * optional
            lines.append(f"{head}{_moved(site, order, len(head))})")
            return [insert_after(source, statement, lines)]
    if optional:
        helper = site.helper("project_columns", _PROJECT)
        return [site.replace(site.node, f"{helper}({site.code(site.node)}, {site.code(order)})")]
    return [site.append(site.node, f".project({site.code(order)})")]


def _when_given(site: CallSite, order: ast.expr) -> tuple[str, ast.expr]:
    """The condition under which there is an order, and what it is then."""
    if isinstance(order, ast.IfExp) and literal(order.orelse) is None and not _may_be_none(site, order.body):
        test = site.code(order.test)
        return f"({test})" if "\n" in test else test, order.body
    return f"{site.operand(order)} is not None", order


def _moved(site: CallSite, node: ast.expr, column: int) -> str:
    """The expression's text with its later lines shifted as far as its start is, to `column` of the block."""
    first, *later = split_lines(re.sub(r" *\\(?=[\r\n])", "", site.code(node)))
    shift = column - (site.source.position(site.span(node)[0])[1] - 1)
    if first.strip() in ("[", "("):
        shift = -len(site.source.indent(node))
    depths = [len(line) - len(line.lstrip(" ")) for line in later]
    return first + "".join(" " * max(depth + shift, 0) + line[depth:] for depth, line in zip(depths, later))


def _may_be_none(site: CallSite, node: ast.expr, depth: int = 3) -> bool:
    """Whether the file shows a way for None to get here: a None that is assigned, a parameter or a `get`."""
    if isinstance(node, (ast.IfExp, ast.BoolOp)):
        options = [node.body, node.orelse] if isinstance(node, ast.IfExp) else node.values[-1:]
        return any(_may_be_none(site, option, depth) for option in options)
    if isinstance(node, ast.Name) and depth:
        for binding in site.resolver.scopes.reaching(node.id, node):
            assigned = getattr(site.parent(binding.node), "value", None)
            if isinstance(binding.node, ast.arg) or (assigned and _may_be_none(site, assigned, depth - 1)):
                return True
        return False
    if isinstance(node, ast.Attribute) and depth and (definition := site.resolver.definition(node)) is not node:
        return _may_be_none(site, definition, depth - 1)
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", None) == "get" or getattr(node.func, "id", None) == "getattr"
    return isinstance(node, ast.Constant) and node.value is None
