from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite
from ._pipelines import BATCH, unpacked_keyword

PADDED_BATCH = Rule(
    "padded-batch",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`batch` no longer takes `pad_info`; `padded_batch` does.",
    example="""
          data = ms.dataset.GeneratorDataset([(np.arange(n),) for n in (1, 3)], ["ids"], shuffle=False)
        - result = list(data.batch(2, pad_info={"ids": ([4], -1)}))
        + result = list(data.padded_batch(2, pad_info={"ids": ([4], -1)}))
    """,
)


@PADDED_BATCH.on_method(BATCH)
def use_padded_batch(site: CallSite) -> Outcome | None:
    if hidden := unpacked_keyword(site, "pad_info"):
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
