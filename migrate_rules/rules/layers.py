"""Layers that compute or hold something else than they did."""

from __future__ import annotations

import ast

from ...releases import V2_0, V2_10
from ...rewrite.analysis.names import CELL, lineage
from ...rewrite.analysis.values import Method
from ...rewrite.editing.statements import insert_after
from ...rewrite.source.syntax import is_read
from ..api.porting import use_helper
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import CallSite, Site

PRELU = Rule(
    "prelu-clamp",
    V2_0,
    evident=False,
    reason="`nn.PReLU` clamped its weight at zero before use; it now uses the weight as it is.",
    example="""
          layer = nn.PReLU(4, [0.25, -0.5, -1.0, 0.1])
          result = [name for name in ("relu", "assign") if hasattr(layer, name)]
    """,
)


@PRELU.on_call("nn.PReLU")
def report_clamp(site: CallSite) -> Outcome:
    advice = "Results differ once a weight is negative, in a checkpoint or in training; to keep them, apply relu to it."
    return review(f"{PRELU.reason} {advice}")


HARDTANH = Rule(
    "hardtanh-bounds",
    V2_0,
    reason="`nn.Hardtanh` no longer accepts equal bounds.",
    example='''
        + class Clamp(nn.Cell):
        +     """Hardtanh that accepts equal bounds."""
        +     def __init__(self, min_val=-1.0, max_val=1.0):
        +         super().__init__()
        +         self.min_val, self.max_val = min_val, max_val
        +     def construct(self, x):
        +         return ops.minimum(ops.maximum(x, self.min_val), self.max_val)
        - result = nn.Hardtanh(0.5, 0.5)(x)
        + result = Clamp(0.5, 0.5)(x)
    ''',
)
_CLAMP = '''
    class $name(${nn.Cell}):
        """Hardtanh that accepts equal bounds."""

        def __init__(self, min_val=-1.0, max_val=1.0):
            super().__init__()
            self.min_val, self.max_val = min_val, max_val

        def construct(self, x):
            return ${ops.minimum}(${ops.maximum}(x, self.min_val), self.max_val)
'''


@HARDTANH.on_call("nn.Hardtanh")
def clamp_by_hand(site: CallSite) -> Outcome | None:
    low, high = site.arg("min_val"), site.arg("max_val")
    are_equal = site.setting("min_val") == site.setting("max_val") != ... or (
        low and high and site.code(low) == site.code(high)
    )
    if not are_equal or site.form != "direct":
        return None
    return use_helper(site, "Clamp", _CLAMP)


INHERITED = Rule(
    "inherited-operators",
    V2_0,
    reason="A layer no longer makes the operators that its subclass uses, so the subclass makes them itself.",
    example="""
          class RootLoss(nn.L1Loss):
              def __init__(self):
                  super().__init__()
        +         self.abs = ops.Abs()
              def construct(self, logits, labels):
                  return self.abs(logits - labels) ** 0.5
          result = RootLoss()(x, x * 2)
    """,
)
# What each layer's constructor assigned in 1.10: the operator, and its arguments if it is a class.
_OPERATORS = {
    "nn.GroupNorm": {
        "shape": ("ops.shape", ""),
        "reshape": ("ops.reshape", ""),
        "square": ("ops.square", ""),
        "sqrt": ("ops.Sqrt", "()"),
        "reduce_mean": ("ops.ReduceMean", "(keep_dims=True)"),
        "reduce_sum": ("ops.ReduceSum", "(keep_dims=True)"),
    },
    "nn.BCELoss": {"ones": ("ops.OnesLike", "()")},
    "nn.BCEWithLogitsLoss": {"ones": ("ops.OnesLike", "()")},
    "nn.GELU": {"gelu": ("ops.GeLU", "()"), "erf": ("ops.Erf", "()"), "sqrt": ("ops.Sqrt", "()")},
    "nn.L1Loss": {"abs": ("ops.Abs", "()")},
    "nn.LeakyReLU": {"greater_equal": ("ops.GreaterEqual", "()"), "mul": ("ops.Mul", "()")},
    "nn.PReLU": {"relu": ("ops.ReLU", "()"), "assign": ("ops.Assign", "()")},
    "nn.SiLU": {"sigmoid": ("ops.Sigmoid", "()")},
    "nn.Tanhshrink": {"tanh": ("ops.Tanh", "()")},
}


@INHERITED.on_call(*_OPERATORS)
def make_operators(site: CallSite) -> Outcome | None:
    cls, constructor = site.index.enclosing(site.node, ast.ClassDef), site.index.enclosing(site.node, ast.FunctionDef)
    if cls is None or constructor is None or getattr(site.node.func, "attr", "") != "__init__":
        return None
    lines, this = [], constructor.args.args[0].arg
    for name, (operator, arguments) in _OPERATORS[site.name.removeprefix("mindspore.")].items():
        if not site.target.has(f"{site.name}.{name}"):
            for read in filter(is_read, site.index.attributes.get(name, ())):
                owner = getattr(site.value(read.value), "cls", None)
                if isinstance(owner, ast.ClassDef) and cls in site.resolver.local_lineage(owner):
                    if isinstance(site.value(read), Method):
                        lines.append(f"{this}.{name} = {site.spell(operator)}{arguments}")
    statement = site.index.statement(site.node)
    return fix(insert_after(site.source, statement, list(dict.fromkeys(lines)))) if lines else None


CELL_CAST = Rule(
    "cell-cast",
    V2_10,
    reason="Every Cell had a `cast` of its own, and no longer has.",
    example="""
          class Half(nn.Cell):
              def construct(self, t):
        -         return self.cast(t, ms.float16)
        +         return ops.cast(t, ms.float16)
          result = Half()(x)
    """,
)


@CELL_CAST.on_attribute("cast")
def use_cast_function(site: Site) -> Outcome | None:
    value = site.value(site.node)
    if not isinstance(value, Method) or CELL not in lineage(value.cls) or site.target.has(f"{value.cls}.cast"):
        return None
    if isinstance(site.node.value, ast.Name):
        return fix(site.replace(site.node, site.spell("ops.cast")))
    return None
