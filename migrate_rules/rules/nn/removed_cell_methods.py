from __future__ import annotations

import ast

from ....releases import V2_7
from ....rewrite.analysis.names import CELL, lineage
from ....rewrite.analysis.values import DefinedInstance, Method
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import Site

CELL_METHODS = Rule(
    "removed-cell-methods",
    V2_7,
    reason="Cells have lost a method.",
    evidence="read in v2.6.0 and 2.7 nn/cell.py; ran on 2.0 and 2.10",
    example="""
          layer = nn.Dense(4, 2, weight_init="ones", bias_init="zeros")
        - layer.flatten_weights()
          result = layer(x)
    """,
)
_ADVICE = {
    "auto_cast_inputs": "cast the inputs with `ops.cast`, or call `to_float` on the Cell",
    "cast_param": "cast the parameter with `ops.cast`, or call `to_float` on the Cell",
    "auto_parallel_compile_and_run": "call the Cell; the context chooses the parallel mode",
    "exec_checkpoint_graph": "remove the call; `save_checkpoint` needs no preparation",
    "infer_param_pipeline_stage": "set `pipeline_stage` on the Cells, and pass all parameters to the optimizer",
    "load_parameter_slice": "load the checkpoint with `load_distributed_checkpoint`",
    "set_parallel_input_with_inputs": "remove the call, and slice the inputs with the dataset's strategy",
    "set_param_fl": "federated learning has left the framework",
}


@CELL_METHODS.on_attribute("flatten_weights", *_ADVICE)
def port_removed_method(site: Site) -> Outcome | None:
    name, call = site.node.attr, site.index.call_of(site.node)
    if not _may_be_cells(site):
        return None
    if name in _ADVICE:
        return manual(f"`Cell.{name}` is gone: {_ADVICE[name]}")
    message, statement = (
        "`Cell.flatten_weights` is gone; it only placed the weights side by side in memory",
        site.parent(call),
    )
    if call and isinstance(statement, ast.Expr) and all(map(site.is_pure, [call.func, *call.args, *call.keywords])):
        return fix(site.delete(statement), message=message)
    return manual(f"{message}: remove the call")


def _may_be_cells(site: Site) -> bool:
    """No other library has these names, so on an unknown object they are a Cell's, unless the project defines them."""
    resolver, name, owner = site.resolver, site.node.attr, site.value(site.node.value)
    if owner is None or isinstance(owner, Method):
        is_defined = any(module.scopes.bindings(name) for module in resolver.view.mentioning(name))
        return not is_defined and site.index.call_of(site.node) is not None
    if isinstance(owner, DefinedInstance):
        is_super = isinstance(site.node.value, ast.Call) and getattr(site.node.value.func, "id", None) == "super"
        return resolver.is_cell(owner) and (is_super or not resolver.storage.attribute_binders(owner.cls, name))
    return CELL in lineage(resolver.mindspore_class(site.node.value) or "")
