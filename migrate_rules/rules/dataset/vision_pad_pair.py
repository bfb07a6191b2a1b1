from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Items, Plain
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

_PADDERS = [
    f"dataset.vision.{module}{name}"
    for module in ("", "c_transforms.", "py_transforms.")
    for name in ("Pad", "RandomCrop", "RandomCropWithBBox")
]

PAD_PAIR = Rule(
    "vision-pad-pair",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="A padding of `(a, b)` meant a on the left and top and b on the right and bottom; it now means a on the "
    "left and right and b on the top and bottom. Four numbers mean the same on both.",
    example="""
        - pad = ms.dataset.vision.Pad((1, 2))
        + pad = ms.dataset.vision.Pad((1, 1, 2, 2))
          result = pad(np.ones((2, 2, 3), np.uint8))
    """,
    evident=False,
)


@PAD_PAIR.on_call(*_PADDERS)
def spell_out_sides(site: CallSite) -> Outcome | None:
    padding = site.arg("padding")
    if padding is None:
        return None
    definition, value = site.resolver.definition(padding), site.value(padding)
    items = getattr(definition, "elts", None)
    if items is None or any(isinstance(item, ast.Starred) for item in items):
        is_number = isinstance(value, Plain) and value.kind in ("int", "NoneType")
        if is_number or (isinstance(definition, ast.BinOp) and not isinstance(value, Items)):
            return None
        return review(f"if `{site.code(padding)}` is a pair (a, b), pass (a, a, b, b): a pair now means other sides")
    if len(items) != 2 or ast.dump(items[0]) == ast.dump(items[1]):
        return None
    if not site.is_pure(padding):
        return review("a pair (a, b) now means other sides: compute both numbers first, and pass (a, a, b, b)")
    if definition is padding:
        first, second = map(site.code, items)
        return fix(site.append(items[0], f", {first}, {second}"))
    pair = site.operand(padding)
    return fix(site.replace(padding, f"({pair}[0], {pair}[0], {pair}[1], {pair}[1])"))
