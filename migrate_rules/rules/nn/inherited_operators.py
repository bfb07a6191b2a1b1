from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Method
from ....rewrite.editing.statements import insert_after
from ....rewrite.source.syntax import is_read
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

INHERITED = Rule(
    "inherited-operators",
    V2_0,
    evidence="ran on 1.10 and 2.0",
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
                if isinstance(owner, ast.ClassDef) and cls in site.resolver.classes.lineage(owner):
                    if isinstance(site.value(read), Method):
                        lines.append(f"{this}.{name} = {site.spell(operator)}{arguments}")
    statement = site.index.statement(site.node)
    return fix(insert_after(site.source, statement, list(dict.fromkeys(lines)))) if lines else None
