from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.source.syntax import literal
from ...api.porting import as_primitive, is_kind, use_helper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

PAD = Rule(
    "pad",
    V2_0,
    evident=False,
    reason="`ops.pad` took a pair for each axis; it now takes a flat sequence that starts from the last axis.",
    example="""
        - result = ops.pad(img, ((0, 0), (0, 0), (1, 0), (-1, 2)))
        + result = ops.pad(img, padding=(-1, 2, 1, 0))
    """,
)
_PAD_PAIRS = '''
    def $name(input_x, paddings):
        """Pad with a (before, after) pair for each axis; a negative number crops."""
        flat = ()
        for before, after in paddings:
            flat = (before, after) + flat
        return ${ops.pad}(input_x, padding=flat)
'''
wrap_values(PAD, "ops.pad", port=lambda site: use_helper(site, "pad_pairs", _PAD_PAIRS))


@PAD.on_call("ops.pad")
def flatten_pairs(site: CallSite) -> Outcome | None:
    paddings = site.arg("paddings")
    items = getattr(site.resolver.definition(paddings), "elts", ()) if paddings else ()
    if any(is_kind(site, item, "int") for item in items):
        return None
    pairs = [item.elts for item in items if isinstance(item, (ast.Tuple, ast.List)) and len(item.elts) == 2]
    has_pairs = bool(pairs) and len(pairs) == len(items)
    numbers = [number for pair in reversed(pairs) for number in pair]
    if has_pairs and isinstance(paddings, ast.Tuple) and site.can_reorder(numbers) and "#" not in site.code(paddings):
        while len(numbers) > 2 and [literal(number) for number in numbers[-2:]] == [0, 0]:
            del numbers[-2:]
        arguments = site.arguments()
        arguments.set_keyword(site.passed["paddings"], "padding")
        arguments.set_value(site.passed["paddings"], f"({', '.join(map(site.code, numbers))})")
        return fix(arguments.edit(), evident=True)
    if has_pairs and all(isinstance(number, ast.Constant) for number in numbers):  # the primitive cannot crop
        return as_primitive(site, "ops.Pad")._replace(evident=True)
    return use_helper(site, "pad_pairs", _PAD_PAIRS)._replace(evident=has_pairs)
