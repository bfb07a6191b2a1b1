"""Results whose dtype or value has changed: division, sums, clipping and epsilon."""

from __future__ import annotations

import ast

from ...releases import V2_0, V2_10
from ...rewrite.analysis.results import dtype_of, tensor_dtype
from ...rewrite.analysis.values import TensorValue, is_float, is_integer
from ..api.porting import (
    is_cast,
    is_kind,
    on_tensor,
    pin_defaults,
    replace_callee,
    visible_calls,
)
from ..api.rule import Outcome, Rule, fix, manual
from ..api.site import CallSite, Site

DIVISION = Rule(
    "integer-division",
    V2_10,
    evident=False,
    reason="Dividing integer Tensors gave a truncated integer, and now gives float32; `RealDiv` still truncates.",
    example="""
        - result = i / 2, ops.Div()(i, i[0])
        + result = ops.RealDiv()(i, 2), ops.RealDiv()(i, i[0])
    """,
)


def _has_float(site: Site, operands: list[ast.expr]) -> bool:
    return any(is_float(dtype_of(site.value(operand))) for operand in operands)


@DIVISION.on_call("ops.Div")
def use_real_div(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    if site.form != "direct" or (not is_handed_on and all(_has_float(site, call.args) for call in calls)):
        return None
    return fix(replace_callee(site, site.spell("ops.RealDiv")))


@DIVISION.on_call("ops.div")
def divide_with_real_div(site: CallSite) -> Outcome | None:
    operands = [operand for name in ("input", "other") if (operand := site.arg(name))]
    if "rounding_mode" in site.passed or site.form != "direct" or _has_float(site, operands):
        return None
    if site.node.keywords and len(operands) == 2:
        return fix(site.replace(site.node, f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"))
    return fix(replace_callee(site, f"{site.spell('ops.RealDiv')}()"))


@DIVISION.on_node(ast.Div)
def divide_integer_tensors(site: Site) -> Outcome | None:
    node = site.node
    operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.target, node.value]
    if _has_float(site, operands[::-1]):  # the divisor is usually the quicker to tell
        return None
    if not any(isinstance(value, TensorValue) and is_integer(value.dtype) for value in map(site.value, operands)):
        return None
    if not (isinstance(node, ast.BinOp) or site.is_pure(node.target)):
        return None
    quotient = f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"
    return fix(
        site.replace(node, quotient if isinstance(node, ast.BinOp) else f"{site.code(node.target)} = {quotient}")
    )


SUM = Rule(
    "integer-sum",
    V2_10,
    evident=False,
    reason="The sum of an integer or bool Tensor is now int64; it had the Tensor's dtype, or int32 for bool.",
    example="""
        - result = i.sum(axis=1), (x > 0).sum()
        + result = i.sum(axis=1, dtype=ms.int32), (x > 0).sum(dtype=ms.int32)
    """,
)


@SUM.on_call("numpy.sum")
@SUM.on_method("Tensor.sum")
def keep_sum_dtype(site: CallSite) -> Outcome | None:
    value = site.value(site.receiver or site.arg("a"))
    dtype = value.dtype if isinstance(value, TensorValue) else None
    if dtype == "int64" or not (dtype == "bool" or is_integer(dtype)) or is_cast(site, site.node):
        return None
    return pin_defaults(site, {"dtype": site.spell("int32" if dtype == "bool" else str(dtype))}, SUM.reason)


CLIP = Rule(
    "tensor-clip",
    V2_0,
    reason="`Tensor.clip` takes `min` and `max` where it took `xmin` and `xmax`, and has lost `dtype`.",
    example="""
        - result = x.clip(xmin=0, xmax=2), x.clip(0, 3, ms.int32)
        + result = x.clip(min=0, max=2), x.clip(0, 3).astype(ms.int32)
    """,
)


@CLIP.on_method("Tensor.clip")
def port_clip(site: CallSite) -> Outcome | None:
    renamed = [keyword for keyword in site.node.keywords if keyword.arg in ("xmin", "xmax")]
    dtype = site.arg("dtype")

    def port() -> Outcome:
        arguments, edits = site.arguments(), []
        for keyword in renamed:
            arguments.set_keyword(keyword, str(keyword.arg)[1:])
        if dtype is not None:
            arguments.remove(site.passed["dtype"])
            edits += [] if site.constant(dtype) is None else [site.append(site.node, f".astype({site.code(dtype)})")]
        return fix(arguments.edit(), *edits, message=CLIP.reason)

    if renamed or getattr(site.value(dtype), "canonical", "").startswith("mindspore."):
        return port()
    return on_tensor(site, port) if dtype else None


CLIP_DTYPE = Rule(
    "clip-dtype",
    V2_10,
    evident=False,
    reason="`Tensor.clip` kept the Tensor's dtype; it now promotes it to that of the bounds.",
    example="""
        - result = i.clip(-2.0, 5.0)
        + result = i.clip(-2.0, 5.0).astype(ms.int32)
    """,
)


@CLIP_DTYPE.on_method("Tensor.clip")
def keep_clip_dtype(site: CallSite) -> Outcome | None:
    bounds = [bound for name in ("min", "max") if (bound := site.arg(name))]
    if not site.is_certain:
        return None
    tensors = [bound for bound in bounds if isinstance(site.value(bound), TensorValue)]
    if tensors and any(is_kind(site, bound, "int", "float") for bound in bounds):
        return manual("`clip` no longer takes one number and one Tensor: make both bounds Tensors", evident=True)
    dtype = dtype_of(site.value(site.receiver))
    is_narrower = _has_float(site, bounds) if is_integer(dtype) else dtype == "float16" and bool(tensors)
    if not is_narrower or is_cast(site, site.node):
        return None
    return fix(site.append(site.node, f".astype({site.spell(str(dtype))})"))


CLIP_BY_VALUE = Rule(
    "clip-by-value",
    V2_0,
    evident=False,
    reason="`clip_by_value` promoted its input to the dtype of the bounds; it now keeps the input's dtype.",
    example="""
          low, high = Tensor(-1, ms.float32), Tensor(1, ms.float32)
        - result = ops.clip_by_value(x.astype(ms.float16), low, high)
        + result = ops.maximum(ops.minimum(x.astype(ms.float16), high), low)
    """,
)


@CLIP_BY_VALUE.on_call("ops.clip_by_value")
def keep_promotion(site: CallSite) -> Outcome | None:
    tensor = site.arg("x")
    bounds = {
        function: bound
        for function, name in (("ops.minimum", "clip_value_max"), ("ops.maximum", "clip_value_min"))
        if (bound := site.arg(name)) and site.constant(bound) is not None
    }
    if tensor is None or site.is_unpacked or not site.can_reorder(bounds.values()):
        return None
    dtype, values = tensor_dtype(site.value(tensor)), [site.value(bound) for bound in bounds.values()]
    wide = [value.dtype for value in values if isinstance(value, TensorValue) and value.dtype in ("float32", "float64")]
    if not (_has_float(site, list(bounds.values())) if is_integer(dtype) else any(other != dtype for other in wide)):
        return None
    code = site.code(tensor)
    for function, bound in bounds.items():
        code = f"{site.spell(function)}({code}, {site.code(bound)})"
    return fix(site.replace(site.node, code))


EPS = Rule(
    "eps",
    V2_10,
    evident=False,
    reason="`ops.Eps` gave 2**-16 for float32 and 2**-14 for float16; it now gives 2**-23 and 2**-10.",
    example='''
        + def eps_like(x):
        +     """A Tensor like x, filled with what ops.Eps gave in MindSpore 1.x."""
        +     exponent = -14 if x.dtype == ms.float16 else -16 if x.dtype == ms.float32 else -52
        +     return ops.fill(x.dtype, x.shape, 2.0**exponent)
        - result = ops.Eps()(x) * 1000
        + result = eps_like(x) * 1000
    ''',
)
_EPS_LIKE = '''
    def $name(x):
        """A Tensor like x, filled with what ops.Eps gave in MindSpore 1.x."""
        exponent = -14 if x.dtype == ${float16} else -16 if x.dtype == ${float32} else -52
        return ${ops.fill}(x.dtype, x.shape, 2.0**exponent)
'''


@EPS.on_call("ops.Eps")
def keep_epsilon(site: CallSite) -> Outcome | None:
    return fix(site.replace(site.node, site.helper("eps_like", _EPS_LIKE))) if site.form == "direct" else None
