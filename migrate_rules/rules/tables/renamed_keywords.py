"""Parameters that have another name."""

from __future__ import annotations

import ast
import itertools

from ....releases import BY_PRECEDENCE, V1_10, V2_0, Signature
from ....rewrite.analysis.unpacking import UnpackedKeys
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix, manual, review
from ...api.site import CallSite, Site
from ...api.target import signature_on

# Old name and new names of parameters that kept their place and their meaning. Which applies to a function follows
# from its recorded signatures.
_RENAMED = {
    "x": "input other x1 vec2",
    "y": "other exponent x2",
    "x1": "input tensor1",
    "x2": "other tensor2 vec2",
    "a": "input",
    "input_x": "input tensors x",
    "input_data": "input",
    "inputs": "input",
    "start": "input",
    "logits": "input",
    "labels": "target",
    "label": "target",
    "cond": "condition",
    "axis": "dim",
    "dim": "axis",
    "keep_dims": "keepdims keepdim",
    "power": "exponent",
    "t": "dtype",
    "type": "dtype",
    "stop": "end",
    "limit": "end",
    "delta": "step",
    "num": "steps",
    "num_sample": "num_samples",
    "output_size": "size",
    "input_shape": "shape",
    "input_perm": "dims",
    "multiples": "dims",
    "interpolation_mode": "mode",
    "return_idx": "return_inverse",
    "dense_matrix": "matrix",
}
# Keywords of functions that take many, with their new names; None for one that 1.10 already ignored.
_OPTIONS = {
    ("set_auto_parallel_context", "mirror_mean"): "gradients_mean",
    ("set_context", "enable_dump"): None,
    ("set_context", "save_dump_path"): None,
}

KEYWORDS = Rule(
    "renamed-keywords",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="A parameter has another name.",
    example="""
        - result = ops.amax(ops.matmul(x1=x, x2=x.T), keep_dims=True), ops.tile(input_x=x, multiples=(1, 2))
        + result = ops.amax(ops.matmul(input=x, other=x.T), keepdims=True), ops.tile(x, (1, 2))
    """,
)


@KEYWORDS.on_rejected_call()
def rename_keywords(site: CallSite) -> Outcome | None:
    signatures = {release: signature_on(release, site.name) for release in BY_PRECEDENCE}
    targets = [signature for release in site.target.releases if (signature := signatures[release])]
    olds = [signature for release, signature in signatures.items() if signature and release < site.target.releases.last]
    later = [
        signature for release, signature in signatures.items() if signature and release >= site.target.releases.first
    ]
    arguments, changes = site.arguments(), []
    places = [_place(olds, keyword.arg) for keyword in site.node.keywords]
    names = [
        {s.positional[place] for s in later if place is not None and place < len(s.positional)} for place in places
    ]
    in_order = places == list(range(len(site.positional), len(site.positional) + len(places))) and not site.is_unpacked
    # Where releases disagree on a name, only the position works on all.
    by_position = in_order and any(len(choices) > 1 for choices in names)
    for keyword, place in zip(site.node.keywords, places):
        old = keyword.arg
        if old is None or not any(target.unknown([old]) for target in targets):
            continue
        new = {target.positional[place] for target in targets if place is not None and place < len(target.positional)}
        if (last_name(site), old) in _OPTIONS:
            option = _OPTIONS[last_name(site), old]
            arguments.set_keyword(keyword, option) if option else arguments.remove(keyword)
            changes.append(f"`{old}` is now `{option}`" if option else f"`{old}` did nothing and is gone")
        elif new - {old} and new <= {old, *_RENAMED.get(old, "").split()} and (by_position or len(new) == 1):
            arguments.set_keyword(keyword, min(new - {old}))
            changes.append(f"`{old}` is now `{min(new - {old})}`")
        else:
            by_position = False
    for keyword in site.node.keywords if by_position else ():
        arguments.set_keyword(keyword, None)
    if changes:
        return fix(arguments.edit(), message=", ".join(changes))
    return _rename_unpacked(site, olds, targets)


def _rename_unpacked(site: CallSite, olds: list[Signature], targets: list[Signature]) -> Outcome | None:
    """Rename a keyword where it is put into a `**` argument, if only calls of this function get that mapping."""
    for old, keyword in itertools.product(site.call.unpacked, site.double_stars):
        place, found = _place(olds, old), UnpackedKeys(site.resolver, keyword.value)
        names = {target.positional[place] for target in targets if place is not None and place < len(target.positional)}
        nodes = [key.node for key in found.keys if key.name == old]
        if len(names) != 1 or not names <= set(_RENAMED.get(old, "").split()) or not nodes:
            continue
        new, view = names.pop(), site.resolver.view
        if not all(map(view.is_own, nodes)) or not all(_goes_to_callee(site, read) for read in found.other_reads):
            return manual(f"`{old}`, which `**{site.code(keyword.value)}` holds, is now `{new}`: rename it here")
        edits = []
        for node in nodes:
            if isinstance(node, ast.keyword):
                arguments = site.arguments(site.index.enclosing(node, ast.Call))
                arguments.set_keyword(node, new)
                edits.append(arguments.edit())
            else:
                edits.append(site.replace(node, site.code(node).replace(old, new)))
        return fix(*edits, message=f"`{old}` is now `{new}`")
    return None


def _goes_to_callee(site: CallSite, read: ast.expr) -> bool:
    holder = site.resolver.view.parent(read)
    call = site.resolver.view.parent(holder) if isinstance(holder, ast.keyword) and holder.arg is None else None
    return isinstance(call, ast.Call) and site.resolver.canonical(call.func) == site.name


@KEYWORDS.on_found(lambda resolver: (it for it in resolver.index.nodes(ast.keyword) if it.arg is None))
def report_unseen_keywords(site: Site) -> Outcome | None:
    call = next((call for call in site.draft.usage.calls if call.node is site.parent()), None)
    old = signature_on(V1_10, call.name.canonical) if call else None
    if call is None or old is None:
        return None
    given = {*old.positional[: len(call.node.args) - call.skipped], *(keyword.arg for keyword in call.node.keywords)}
    renamed = [name for name in site.target.lost_parameters(call) if name in _RENAMED and name not in given]
    found = UnpackedKeys(site.resolver, site.node.value) if renamed else None
    if found is None or found.is_complete or any(key.name in renamed for key in found.keys):
        return None
    names = " or ".join(f"`{name}`" for name in renamed)
    return review(f"check whether `**{site.code(site.node.value)}` holds {names}, which now has another name")


def _place(signatures: list[Signature], keyword: str | None) -> int | None:
    return next((s.positional.index(keyword) for s in signatures if keyword and keyword in s.positional), None)


@KEYWORDS.on_method("Tensor.amax", "Tensor.amin")
def rename_on_any_receiver(site: CallSite) -> Outcome | None:
    """No other library spells it `keep_dims`."""
    return rename_keywords(site) if isinstance(site.passed.get("keep_dims"), ast.keyword) else None
