"""Functions that split, pad, repeat and lay out Tensors."""

from __future__ import annotations

import ast

from ...releases import V2_0, V2_10
from ...rewrite.analysis.values import Items, Plain, TensorValue
from ...rewrite.source.syntax import literal
from ..api.porting import (
    as_function,
    as_primitive,
    is_kind,
    on_tensor,
    replace_callee,
    through_wrapper,
    use_helper,
    wrap_values,
)
from ..api.rule import Outcome, Rule, fix
from ..api.site import CallSite

SPLIT = Rule(
    "split",
    V2_0,
    evident=False,
    reason="`split` took an axis and a number of parts; it now takes the size of a part and an axis.",
    example="""
        - result = ops.split(x, 1, 2), x.split(axis=0, output_num=3)
        + result = ops.Split(1, 2)(x), ops.Split(axis=0, output_num=3)(x)
    """,
)
wrap_values(SPLIT, "ops.split")


@SPLIT.on_call("ops.split")
@SPLIT.on_method("Tensor.split")
def use_split_primitive(site: CallSite) -> Outcome | None:
    axis = site.arg("axis")
    if is_kind(site, axis, "str", "NoneType") or isinstance(site.value(axis), Items):  # str's, or 2.x's sections
        return None
    if isinstance(site.passed.get("output_num"), ast.keyword):
        return as_primitive(site, "ops.Split")
    if site.receiver is not None and not site.passed and not site.is_unpacked:  # far more likely str's
        return None
    suggestive = is_kind(site, axis, "int") and "output_num" in site.passed and "torch" not in site.source.text
    return on_tensor(site, lambda: as_primitive(site, "ops.Split", SPLIT.reason), suggestive=suggestive)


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


MESHGRID = Rule(
    "meshgrid",
    V2_0,
    evident=False,
    reason="`ops.meshgrid` took one tuple of Tensors; it now takes them as separate arguments.",
    example="""
        - result = ops.meshgrid((i[0], i[1, :2]), "ij")
        + result = ops.meshgrid(i[0], i[1, :2], indexing="ij")
    """,
)


@MESHGRID.on_call("ops.meshgrid")
def unpack_inputs(site: CallSite) -> Outcome | None:
    inputs, indexing = site.arg("inputs"), site.passed.get("indexing")
    second = site.value(indexing) if isinstance(indexing, ast.expr) else Plain("str")
    if (
        inputs is None
        or isinstance(second, TensorValue)
        or (second is None and not isinstance(site.value(inputs), Items))
    ):
        return None
    if isinstance(site.passed["inputs"], ast.keyword):
        return as_primitive(site, "ops.Meshgrid")
    arguments = site.arguments()
    is_display = isinstance(inputs, (ast.Tuple, ast.List)) and len(inputs.elts) > 2 - (indexing is not None)
    is_display = is_display or (
        isinstance(inputs, ast.Tuple) and all(isinstance(site.value(e), TensorValue) for e in inputs.elts)
    )
    if is_display and "\n" not in site.code(inputs):
        arguments.set_value(site.passed["inputs"], ", ".join(map(site.code, getattr(inputs, "elts", ()))))
    else:
        arguments.remove(site.passed["inputs"])
        arguments.add(f"*{site.operand(inputs)}")
    if isinstance(indexing, ast.expr):
        arguments.set_keyword(indexing, "indexing")
    return fix(arguments.edit(), evident=isinstance(site.value(inputs), Items))


ARANGE = Rule(
    "arange",
    V2_0,
    evident=False,
    reason="`ops.arange` of ints gives int64 where it gave int32; `stop` is now `end`, and `rtype` is `dtype`.",
    example="""
        - result = ops.arange(1, stop=7, step=2), ops.arange(3, rtype=ms.float32)
        + result = ops.arange(1, end=7, step=2, dtype=ms.int32), ops.arange(3, dtype=ms.float32)
    """,
)
wrap_values(ARANGE, "ops.arange")


@ARANGE.on_call("ops.arange")
def keep_arange_dtype(site: CallSite) -> Outcome | None:
    if site.is_unpacked:
        return through_wrapper(site)
    bounds = [bound for name in ("start", "stop", "step") if (bound := site.arg(name))]
    has_dtype = site.setting("rtype") is not None and isinstance(site.value(site.arg("rtype")), tuple)
    is_float = any(is_kind(site, bound, "float") for bound in bounds) and "rtype" not in site.passed
    is_int = all(is_kind(site, bound, "int") for bound in bounds) and "rtype" not in site.passed
    arguments, edits = site.arguments(), []
    if "rtype" in site.passed:
        arguments.set_keyword(site.passed["rtype"], "dtype")
    if not (has_dtype or is_float or is_int):  # this one still chooses the dtype by the arguments, as 1.x did
        edits.append(replace_callee(site, site.spell("numpy.arange")))
    elif isinstance(site.passed.get("stop"), ast.keyword):
        arguments.set_keyword(site.passed["stop"], "end")
    if is_int:
        arguments.add(site.spell("int32"), "dtype")
    if not (edit := arguments.edit()).is_empty:
        edits.append(edit)
    return fix(*edits) if edits else None


REPEAT = Rule(
    "tensor-repeat",
    V2_10,
    evident=False,
    reason="`Tensor.repeat` repeated each element, as NumPy's does; it now tiles the Tensor and has no axis.",
    example="""
        + import mindspore.numpy as mnp
        - result = x.repeat(2, axis=1)
        + result = mnp.repeat(x, 2, axis=1)
    """,
)


@REPEAT.on_method("Tensor.repeat")
def use_numpy_repeat(site: CallSite) -> Outcome | None:
    def port() -> Outcome:
        outcome = as_function(site, site.spell("numpy.repeat"), REPEAT.reason)
        return outcome._replace(evident=isinstance(site.passed.get("axis"), ast.keyword))

    return on_tensor(site, port)
