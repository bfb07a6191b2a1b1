"""Defaults that have changed. The port passes the old one."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from ...releases import V2_0, V2_10, surface
from ...rewrite.analysis.flow import reads_of, stored_in
from ...rewrite.analysis.names import imported_name, name_of
from ...rewrite.analysis.project import Project, module_stem
from ...rewrite.analysis.usage import Call
from ..api.porting import is_alias, last_name, pin_defaults, wrap_values
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import CallSite, Site

BCE = Rule(
    "bce-reduction",
    V2_0,
    evident=False,
    reason='The default reduction of `nn.BCELoss` went from "none" to "mean".',
    example="""
        - result = nn.BCELoss()(ops.sigmoid(x), ops.ones_like(x))
        + result = nn.BCELoss(reduction="none")(ops.sigmoid(x), ops.ones_like(x))
    """,
)


@BCE.on_call("nn.BCELoss")
def keep_reduction(site: CallSite) -> Outcome | None:
    return pin_defaults(site, {"reduction": site.string("none")})


wrap_values(BCE, "nn.BCELoss", port=lambda _: review(f'{BCE.reason} Where this is called, pass reduction="none".'))


INITIALISERS = Rule(
    "initialisers",
    V2_10,
    evident=False,
    reason="Dense and convolution layers started from N(0, 0.01) weights and zero biases; both are now uniform.",
    example="""
        - dense = nn.Dense(64, 256)
        - conv = nn.Conv2d(16, 64, 3)
        + dense = nn.Dense(64, 256, weight_init="normal", bias_init="zeros")
        + conv = nn.Conv2d(16, 64, 3, weight_init="normal")
          result = [round(float(weights.asnumpy().std()), 2) for weights in (dense.weight, dense.bias, conv.weight)]
    """,
)
_LAYERS = ["nn.Dense", *(f"nn.Conv{rank}d{kind}" for rank in "123" for kind in ("", "Transpose"))]


@INITIALISERS.on_call(*_LAYERS)
def keep_initialisers(site: CallSite) -> Outcome | None:
    return _pin_initialisers(site)


def _pin_initialisers(site: CallSite) -> Outcome | None:
    defaults = {"weight_init": site.string("normal")}
    if site.setting("has_bias") is not False:
        defaults["bias_init"] = site.string("zeros")
    return pin_defaults(site, defaults)


@INITIALISERS.on_value(*_LAYERS)
def port_chosen_layer(site: Site) -> Outcome | None:
    """A variable that holds one of these classes or another, by a condition, is called alike for all of them."""
    holder = site.parent() if isinstance(site.parent(), ast.IfExp) else site.node
    target = stored_in(site.resolver, holder)
    reads = reads_of(site.resolver, target) if isinstance(target, ast.Name) else None
    calls = [call for read in reads or () if (call := site.index.call_of(read)) and _holds_only_layers(site, read)]
    if reads and len(calls) == len(reads):
        name, signature = name_of(site.name), surface(V2_0).signature(site.name)
        outcomes = [_pin_initialisers(CallSite(site.workspace, Call(call, name), signature)) for call in calls]
        return next(filter(None, outcomes), None)
    advice = 'Where this class is called, pass weight_init="normal" and bias_init="zeros" unless others are passed.'
    return None if is_alias(site, site.node) else review(f"{INITIALISERS.reason} {advice}")


def _holds_only_layers(site: Site, read: ast.expr) -> bool:
    bindings = site.resolver.scopes.reaching(getattr(read, "id", ""), read)
    values = [getattr(site.parent(binding.node), "value", read) for binding in bindings]
    choices = [choice for v in values for choice in ((v.body, v.orelse) if isinstance(v, ast.IfExp) else (v,))]
    return all((site.resolver.canonical(choice) or "").removeprefix("mindspore.") in _LAYERS for choice in choices)


SINK_MODE = Rule(
    "sink-mode",
    V2_0,
    evident=False,
    reason="The default `dataset_sink_mode` of `Model` went from True to False, which changes when callbacks run.",
    example="""
          data = ms.dataset.NumpySlicesDataset((x.asnumpy(), x.asnumpy()), shuffle=False).batch(3)
          model = ms.Model(nn.ReLU(), nn.MSELoss(), metrics={"mae"})
        - result = model.eval(data)["mae"]
        + result = model.eval(data, dataset_sink_mode=True)["mae"]
    """,
)


@SINK_MODE.on_method("Model.train", "Model.eval")
@SINK_MODE.on_method("Model.fit")
def keep_sinking(site: CallSite) -> Outcome | None:
    names = ["dataset_sink_mode", *["valid_dataset_sink_mode"] * (last_name(site) == "fit")]
    outcome = pin_defaults(site, dict.fromkeys(names, "True"))
    if site.is_certain or outcome is None:
        return outcome
    has_own_keyword = any(keyword.arg in ("callbacks", "sink_size") for keyword in site.node.keywords)
    is_named_so = getattr(site.receiver, "id", "") == "model" and site.resolver.scopes.is_taken("Model")
    if (has_own_keyword or is_named_so) and last_name(site) != "fit":
        return review(f"{SINK_MODE.reason} If this is a MindSpore Model, pass dataset_sink_mode=True.")
    return None


MODE = Rule(
    "default-mode",
    V2_0,
    evident=False,
    reason="The default execution mode went from graph mode to PyNative.",
    example="""
        - ms.set_context(max_call_depth=2000)
        + ms.set_context(max_call_depth=2000, mode=ms.GRAPH_MODE)
          result = ms.get_context("max_call_depth")
    """,
)
_SETS_MODE = re.compile(r"set_context\s*\((?:[^()]|\([^()]*\))*(?:\bmode\s*=|\*\*)")


@MODE.on_call("set_context")
def keep_graph_mode(site: CallSite) -> Outcome | None:
    """One fix for the whole file, since any mode that is set in it ends the search."""
    if site.form != "direct" or _SETS_MODE.search(site.source.text) or _neighbour_sets_mode(site):
        return None
    calls = [call.node for call in site.workspace.usage.calls if call.name.canonical == site.name]
    if any(keyword.arg in ("mode", None) for call in calls for keyword in call.keywords):
        return None
    edits, blocks = [], []
    for call in sorted(calls, key=lambda call: call.lineno):
        holders = [call, *site.index.ancestors(call)]
        if not any(holder in block for block in blocks for holder in holders):  # no earlier call has certainly run
            blocks.append(site.index.block(site.index.statement(call)))
            arguments = site.arguments(call)
            prefix = site.code(call.func.value) if isinstance(call.func, ast.Attribute) else None
            arguments.add(f"{prefix}.GRAPH_MODE" if prefix else site.spell("context.GRAPH_MODE"), "mode")
            edits.append(arguments.edit())
    return fix(*edits)


def _neighbour_sets_mode(site: Site) -> bool:
    """Whether a file that imports this one, or that this one imports, sets the mode: it must not be overridden."""
    project, path = site.resolver.project, site.resolver.path
    if project is None or path is None:
        return False
    if _is_library_of_a_mode(project, path):
        return True
    names = {imported_name(statement, alias) for statement, alias in site.resolver.imports}
    files = (
        project.find_module(path, module) for name in names for module in (name, name.rpartition(".")[0]) if module
    )
    return any(_SETS_MODE.search(project.text(file)) for file in files if file)


def _is_library_of_a_mode(project: Project, path: Path) -> bool:
    """A file that is imported may be reached by way of others, so a mode that is set anywhere in the project counts."""
    stem = module_stem(path)
    imports_this = re.compile(rf"^[ \t]*(?:from|import)[ \t][^\n]*\b{re.escape(stem)}\b", re.MULTILINE)
    is_library = any(map(imports_this.search, (project.files_with(path, stem) or {}).values()))
    return is_library and any(map(_SETS_MODE.search, (project.files_with(path, "set_context") or {}).values()))
