"""Dataset.map and Dataset.batch, and the methods that datasets and MindRecord writers have lost."""

from __future__ import annotations

import ast
import re

from ...releases import V1_10, V2_0, V2_10
from ...rewrite.analysis.flow import reads_of, stored_in
from ...rewrite.analysis.values import Items, Plain
from ...rewrite.editing.calls import LINE_LENGTH, ArgumentList
from ...rewrite.editing.edits import Edit
from ...rewrite.editing.statements import insert_after, is_alone
from ...rewrite.source.syntax import literal
from ..api.porting import last_name
from ..api.rule import Outcome, Rule, fix, manual, review
from ..api.site import CallSite

_MAP, _BATCH = "dataset.Dataset.map", "dataset.Dataset.batch"
_KEPT_POSITIONS = 3
_TELLING_KEYWORDS = frozenset("operations input_columns output_columns column_order num_parallel_workers".split())
_DATASET_NAME = re.compile(r"data|loader|(^|_)ds($|_|\d)", re.IGNORECASE)
_PROJECT = '''
    def $name(dataset, columns):
        """Keep these columns of the dataset, in this order; all of them for None."""
        return dataset if columns is None else dataset.project(columns)
'''

OLDER_KEYWORDS = Rule(
    "older-dataset-keywords",
    V1_10,
    reason="Releases before 1.10 wrote `dataset_file` for `dataset_files` and `columns_order` for `column_order`.",
    example="""
          from mindspore.mindrecord import FileWriter
          writer = FileWriter("rows.mindrecord", overwrite=True)
          writer.add_schema({"a": {"type": "int32"}})
          writer.write_raw_data([{"a": 7}])
          writer.commit()
        - data = ms.dataset.MindDataset(dataset_file="rows.mindrecord")
        + data = ms.dataset.MindDataset(dataset_files="rows.mindrecord")
          result = list(data)
    """,
)


@OLDER_KEYWORDS.on_call("dataset.MindDataset")
@OLDER_KEYWORDS.on_method(_MAP)
def rename_older_keyword(site: CallSite) -> Outcome | None:
    old, new = ("columns_order", "column_order") if site.receiver else ("dataset_file", "dataset_files")
    if old not in site.passed:
        return None
    arguments = site.arguments()
    arguments.set_keyword(site.passed[old], new)
    return fix(arguments.edit(), message=f"`{old}` is now `{new}`")


COLUMN_ORDER = Rule(
    "column-order",
    V2_0,
    reason="`map` and `batch` no longer take `column_order`, nor more than three arguments by position; "
    "`project` selects and orders columns.",
    example="""
          data = ms.dataset.NumpySlicesDataset({"a": [1, 2], "b": [3, 4], "c": [5, 6]}, shuffle=False)
        - data = data.map(np.negative, "a", column_order=["c", "a"])
        + data = data.map(np.negative, "a").project(["c", "a"])
          result = list(data)
    """,
)


@COLUMN_ORDER.on_method(_MAP, _BATCH)
def project_columns(site: CallSite) -> Outcome | None:
    return None if _target_takes_it(site) else _port_order(site)


OPTIONAL_ORDER = Rule(
    "optional-column-order",
    V2_0,
    reason="On 2.0 `map` takes `column_order` only while it is None, so code for 1.x in which it may be None is ported "
    "as by `column-order`.",
    example="""
          def negated(data, narrow):
        -     data = data.map(np.negative, "a", column_order=["a"] if narrow else None)
        +     data = data.map(np.negative, "a")
        +     if narrow:
        +         data = data.project(["a"])
              return list(data)
          result = [negated(ms.dataset.NumpySlicesDataset({"a": [1], "b": [2]}), narrow) for narrow in (True, False)]
    """,
    evident=False,
)


@OPTIONAL_ORDER.on_method(_MAP)
def project_optional_columns(site: CallSite) -> Outcome | None:
    return _port_order(site) if _target_takes_it(site) else None


def _target_takes_it(site: CallSite) -> bool:
    order = site.arg("column_order")
    takes_none = site.name.endswith(".map") and not site.target.includes(V2_10) and len(site.positional) <= 5
    return takes_none and order is not None and _may_be_none(site, order)


def _port_order(site: CallSite) -> Outcome | None:
    if hidden := _unpacked_keyword(site, "column_order"):
        return manual(f"{hidden} holds `column_order`, which is gone: take it out and call `.project(columns)` after")
    order = site.arg("column_order")
    if (order is None and len(site.positional) <= _KEPT_POSITIONS) or not _is_pipeline_call(site):
        return None
    if site.has_star:
        return manual("take `column_order` out, call `.project(columns)` after, and name all but three arguments")
    if site.name.endswith(".map") and len(site.positional) == 4 and "num_parallel_workers" not in site.passed:
        # On 2.10 this place is the worker count's.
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
    return _is_named_as_dataset(site) or _names_columns(site.constant(site.arg("input_columns")))


def _is_named_as_dataset(site: CallSite) -> bool:
    return bool(_DATASET_NAME.search(getattr(site.receiver, "attr", None) or getattr(site.receiver, "id", "")))


def _names_columns(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and bool(value) and isinstance(value[0], str))


def _has_other_values(site: CallSite, node: ast.expr | None) -> bool:
    return site.value(node) == Plain("NoneType") and site.constant(node) is not None


def _unpacked_keyword(site: CallSite, name: str) -> str | None:
    """The code of a `**` argument that evidently holds the keyword."""
    for keyword in site.double_stars:
        for node in ast.walk(site.resolver.definition(keyword.value)):
            if name in (getattr(node, "arg", None), getattr(node, "value", None)):
                return f"`**{site.code(keyword.value)}`" if isinstance(keyword.value, ast.Name) else "the dictionary"
    return None


def _by_keyword(site: CallSite) -> ArgumentList:
    """An editor in which the arguments that have lost their place are named, or dropped if they are None."""
    arguments = site.arguments()
    for name, argument in list(site.passed.items())[_KEPT_POSITIONS : len(site.positional)]:
        if isinstance(argument, ast.Constant) and argument.value is None:
            arguments.remove(argument)
        else:
            arguments.set_keyword(argument, name)
    return arguments


def _projection(site: CallSite, order: ast.expr) -> list[Edit]:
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
            lines.append(f"{head}{_moved(site, order, len(source.indent(statement) + head))})")
            return [insert_after(source, statement, lines)]
    if optional:
        opening = Edit(start, start, f"{site.helper('project_columns', _PROJECT)}(")
        return [opening, site.append(site.node, f", {site.code(order)})")]
    return [site.append(site.node, f".project({site.code(order)})")]


def _when_given(site: CallSite, order: ast.expr) -> tuple[str, ast.expr]:
    """The condition under which there is an order, and what it is then."""
    if isinstance(order, ast.IfExp) and literal(order.orelse) is None and not _may_be_none(site, order.body):
        test = site.code(order.test)
        return f"({test})" if "\n" in test else test, order.body
    return f"{site.operand(order)} is not None", order


def _moved(site: CallSite, node: ast.expr, column: int) -> str:
    """The expression's text with its later lines shifted as far as its start is, to `column` (from 0)."""
    first, *later = re.split(r"(?<=\n)", site.code(node))
    shift = column - (site.source.position(site.span(node)[0])[1] - 1)
    if first.strip() in ("[", "("):
        shift = len(site.source.indent(site.index.statement(node))) - len(site.source.indent(node))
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


PADDED_BATCH = Rule(
    "padded-batch",
    V2_0,
    reason="`batch` no longer takes `pad_info`; `padded_batch` does.",
    example="""
          data = ms.dataset.GeneratorDataset([(np.arange(n),) for n in (1, 3)], ["ids"], shuffle=False)
        - result = list(data.batch(2, pad_info={"ids": ([4], -1)}))
        + result = list(data.padded_batch(2, pad_info={"ids": ([4], -1)}))
    """,
)


@PADDED_BATCH.on_method(_BATCH)
def use_padded_batch(site: CallSite) -> Outcome | None:
    if hidden := _unpacked_keyword(site, "pad_info"):
        return manual(f"{hidden} holds `pad_info`: call `padded_batch` in place of `batch`")
    if not isinstance(site.passed.get("pad_info"), ast.keyword) or not isinstance(site.node.func, ast.Attribute):
        return None  # by position, column-order names it first
    arguments = site.arguments()
    if site.setting("pad_info") is None:
        arguments.remove(site.passed["pad_info"])
        return fix(arguments.edit())
    if site.constant(site.arg("per_batch_map")) is not None and "per_batch_map" in site.passed:
        return manual("`batch` no longer pads and `padded_batch` takes no `per_batch_map`: call the one that is needed")
    # All of these only serve per_batch_map.
    for name in ("per_batch_map", "input_columns", "output_columns", "python_multiprocessing", "max_rowsize"):
        if name in site.passed:
            arguments.remove(site.passed[name])
    renaming = site.rename(site.node.func, "padded_batch")
    edit = arguments.edit()
    return fix(renaming) if edit.is_empty else fix(renaming, edit)


DATASET_METHODS = Rule(
    "dataset-methods",
    V2_0,
    reason="Datasets have lost `close_pool`, which did nothing, and `to_device`, which was `device_que`.",
    example="""
          data = ms.dataset.NumpySlicesDataset([1, 2], shuffle=False)
          result = list(data)
        - data.close_pool()
    """,
).gone(
    "dataset.Dataset.set_dynamic_columns dataset.Dataset.dynamic_min_max_shapes DatasetHelper.dynamic_min_max_shapes",
    "declare the dimensions that vary on the network, with `net.set_inputs(Tensor(shape=[None, ...], dtype=...))`",
)


@DATASET_METHODS.on_method("dataset.Dataset.close_pool")
def drop_close_pool(site: CallSite) -> Outcome | None:
    return _without_call(site) if site.is_certain or _is_named_as_dataset(site) else None


@DATASET_METHODS.on_method("dataset.Dataset.to_device")
def use_device_que(site: CallSite) -> Outcome | None:
    is_likely = not site.positional and (site.node.keywords or _is_named_as_dataset(site))
    if isinstance(site.node.func, ast.Attribute) and (site.is_certain or is_likely):
        return fix(site.rename(site.node.func, "device_que"))
    return None


def _without_call(site: CallSite) -> Outcome:
    statement = site.parent()
    if isinstance(statement, ast.Expr) and site.receiver and site.is_pure(site.receiver):
        return fix(site.delete(statement))
    return manual(f"`{last_name(site)}` is gone and nothing takes its place: remove the call")


MINDRECORD = Rule(
    "mindrecord-writer",
    V2_10,
    reason="`FileWriter.open_and_set_header` is gone, as writing opens the file; the other methods return no status.",
    example="""
          from mindspore.mindrecord import FileWriter
          writer = FileWriter("rows.mindrecord", overwrite=True)
          writer.add_schema({"a": {"type": "int32"}})
        - writer.open_and_set_header()
          writer.write_raw_data([{"a": 7}])
          writer.commit()
          result = list(ms.dataset.MindDataset("rows.mindrecord"))
    """,
)
MINDRECORD.gone("mindrecord.MindPage.get_category_fields", "read the property `candidate_fields`")
MINDRECORD.gone("mindrecord.MindPage.set_category_field", "assign to the property `category_field`")
MINDRECORD.on_method("mindrecord.FileWriter.open_and_set_header")(_without_call)


@MINDRECORD.on_method(
    *(f"mindrecord.FileWriter.{name}" for name in ("add_index", "write_raw_data", "commit")),
)
def report_status_checks(site: CallSite) -> Outcome | None:
    if isinstance(site.parent(), ast.Expr) or not site.is_certain:
        return None
    target = stored_in(site.resolver, site.node)
    uses = (reads_of(site.resolver, target) or []) if target else [site.node]
    if any(isinstance(site.parent(use), ast.Compare) for use in uses):
        return review("on 2.10 this returns None, not SUCCESS, and raises if it fails: remove the comparison")
    return None


GRAPH_DATASETS = Rule(
    "graph-datasets",
    V2_10,
    reason="The datasets and samplers for graph neural networks have left the framework.",
    example="""
          result = ms.dataset.GraphData.__name__
    """,
).gone(
    "dataset.GraphData dataset.Graph dataset.InMemoryGraphDataset dataset.ArgoverseDataset dataset.SamplingStrategy "
    "dataset.OutputFormat dataset.engine.graphdata",
    "load and sample the graph with NumPy or a graph library, and feed it through `GeneratorDataset`",
)
