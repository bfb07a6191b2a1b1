from __future__ import annotations

import ast

from ....releases import V2_1, V2_3
from ....rewrite.analysis.flow import reads_of, stored_in
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite
from ._pipelines import without_call

MINDRECORD = Rule(
    "mindrecord-writer",
    V2_3,
    evidence="read in v2.3.0 mindrecord/filewriter.py; ran on 2.0 and 2.5",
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
PAGES = MINDRECORD.also(
    V2_1, reason="`MindPage` has lost two methods.", evidence="read in v2.0.0 and v2.1.1 mindrecord"
)
PAGES.gone("mindrecord.MindPage.get_category_fields", "read the property `candidate_fields`")
PAGES.gone("mindrecord.MindPage.set_category_field", "assign to the property `category_field`")
MINDRECORD.on_method("mindrecord.FileWriter.open_and_set_header")(without_call)


@MINDRECORD.on_method(
    *(f"mindrecord.FileWriter.{name}" for name in ("add_index", "write_raw_data", "commit")),
)
def report_status_checks(site: CallSite) -> Outcome | None:
    if isinstance(site.parent(), ast.Expr) or not site.is_certain:
        return None
    target = stored_in(site.resolver, site.node)
    uses = (reads_of(site.resolver, target) or []) if target else [site.node]
    if any(isinstance(site.parent(use), ast.Compare) for use in uses):
        return review("from 2.3 this returns None, not SUCCESS, and raises if it fails: remove the comparison")
    return None
