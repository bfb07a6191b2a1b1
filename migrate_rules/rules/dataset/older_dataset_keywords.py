from __future__ import annotations

import ast

from ....releases import V1_6
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
from ._pipelines import MAP

OLDER_KEYWORDS = Rule(
    "older-dataset-keywords",
    V1_6,
    evidence="recorded from 1.5 and 1.6",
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
@OLDER_KEYWORDS.on_method(MAP)
def rename_older_keyword(site: CallSite) -> Outcome | None:
    old, new = ("columns_order", "column_order") if site.receiver else ("dataset_file", "dataset_files")
    if not isinstance(site.passed.get(old), ast.keyword):
        return None
    arguments = site.arguments()
    arguments.set_keyword(site.passed[old], new)
    return fix(arguments.edit(), message=f"`{old}` is now `{new}`")
