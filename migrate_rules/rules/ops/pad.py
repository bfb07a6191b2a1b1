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
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.pad` took a pair for each axis; it now takes a flat sequence that starts from the last axis.",
    example="""
        - result = ops.pad(img, ((0, 0), (0, 0), (1, 0), (3, 2)))
        + result = ops.pad(img, padding=(3, 2, 1, 0))
    """,
)
# On Ascend, the new `ops.pad` takes no negative number and at most five axes (read in 2.10's nn_func.py, not run).
# The primitive and a slice are what 1.10 itself used, on every device.
_MAX_AXES = 5
_PAD_PAIRS = '''
    def $name(input_x, paddings):
        """Pad with a (before, after) pair for each axis; a negative number crops."""
        margins, begin, size = (), (), ()
        for length, (before, after) in zip(input_x.shape, paddings):
            margins += ((max(before, 0), max(after, 0)),)
            begin += (max(-before, 0),)
            size += (before + length + after,)
        return ${ops.Slice}()(${ops.Pad}(margins)(input_x), begin, size)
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
    only_grows = has_pairs and all(isinstance(width := site.constant(it), int) and width >= 0 for it in numbers)
    if only_grows and len(pairs) <= _MAX_AXES and isinstance(paddings, ast.Tuple) and "#" not in site.code(paddings):
        while len(numbers) > 2 and [literal(number) for number in numbers[-2:]] == [0, 0]:
            del numbers[-2:]
        arguments = site.arguments()
        arguments.set_keyword(site.passed["paddings"], "padding")
        arguments.set_value(site.passed["paddings"], f"({', '.join(map(site.code, numbers))})")
        return fix(arguments.edit(), evident=True)
    if only_grows:  # the primitive cannot crop
        return as_primitive(site, "ops.Pad")._replace(evident=True)
    return use_helper(site, "pad_pairs", _PAD_PAIRS)._replace(evident=has_pairs)
