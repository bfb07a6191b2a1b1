from __future__ import annotations

import ast

from ....releases import V1_7
from ....rewrite.analysis.dataset_sources import DatasetSources
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import is_kind, item_of
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

ARRAY_ROWS = Rule(
    "array-rows",
    V1_7,
    evident=False,
    evidence="read in v1.6.2 and v1.7.1 dataset/engine/datasets_user_defined.py; ran on 1.5 and 1.10",
    reason="`GeneratorDataset` split an array from its source into columns, and now takes it as one column.",
    example="""
          class Pairs:
              def __len__(self):
                  return 1
              def __getitem__(self, index):
        -         return np.arange(6).reshape(2, 3)
        +         return tuple(np.arange(6).reshape(2, 3))
          data = ms.dataset.GeneratorDataset(Pairs(), ["a", "b"])
          result = list(data.create_tuple_iterator(output_numpy=True, num_epochs=1))
    """,
)


def _array_rows(resolver: Resolver) -> list[ast.expr]:
    sources = resolver.ask(DatasetSources)
    return [
        row
        for function, rows in sources.rows()
        for row in rows
        if not isinstance(row, ast.Tuple) and is_kind(resolver.value(row), "array") and sources.fed_by(function)
    ]


@ARRAY_ROWS.on_found(_array_rows)
def split_into_columns(site: Site) -> Outcome:
    return fix(site.replace(site.node, f"tuple({site.code(site.node)})"))


@ARRAY_ROWS.on_call("dataset.GeneratorDataset")
def report_list_of_arrays(site: CallSite) -> Outcome | None:
    source = site.arg("source")
    if source is None or not is_kind(item_of(site.value(source)), "array"):
        return None
    is_call = isinstance(made := site.resolver.definition(source), ast.Call) and site.resolver.calls.callees(made)
    if is_call and all(site.resolver.view.module_of(it).yields(it) for it, _ in is_call):
        return None  # a generator, whose rows are ported where it yields them
    return review(f"{ARRAY_ROWS.reason} If each item of the source is one array, make it `tuple(item)`.")
