"""Parameters that have another name."""

from __future__ import annotations

import ast

from ....releases import MEASURED, V2_0, Signature
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite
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
    reason="A parameter has another name.",
    example="""
        - result = ops.amax(ops.matmul(x1=x, x2=x.T), keep_dims=True), ops.tile(input_x=x, multiples=(1, 2))
        + result = ops.amax(ops.matmul(input=x, other=x.T), keepdims=True), ops.tile(x, (1, 2))
    """,
)


@KEYWORDS.on_rejected_call()
def rename_keywords(site: CallSite) -> Outcome | None:
    signatures = {release: signature_on(release, site.name) for release in MEASURED}
    targets = [signature for release in site.target.measured if (signature := signatures[release])]
    olds = [signature for release, signature in signatures.items() if signature and release < site.target.measured[-1]]
    later = [signature for release, signature in signatures.items() if signature and release >= site.target.measured[0]]
    arguments, changes = site.arguments(), []
    places = [_place(olds, keyword.arg) for keyword in site.node.keywords]
    names = [
        {s.positional[place] for s in later if place is not None and place < len(s.positional)} for place in places
    ]
    in_order = places == list(range(len(site.positional), len(site.positional) + len(places))) and not site.is_unpacked
    # Where 2.0 and 2.10 disagree on a name, only the position works on both.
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
        elif new and new <= {old, *_RENAMED.get(old, "").split()} and (by_position or len(new) == 1):
            arguments.set_keyword(keyword, min(new - {old}))
            changes.append(f"`{old}` is now `{min(new - {old})}`")
        else:
            by_position = False
    for keyword in site.node.keywords if by_position else ():
        arguments.set_keyword(keyword, None)
    return fix(arguments.edit(), message=", ".join(changes)) if changes else None


def _place(signatures: list[Signature], keyword: str | None) -> int | None:
    return next((s.positional.index(keyword) for s in signatures if keyword and keyword in s.positional), None)


@KEYWORDS.on_method("Tensor.amax", "Tensor.amin")
def rename_on_any_receiver(site: CallSite) -> Outcome | None:
    """No other library spells it `keep_dims`."""
    return rename_keywords(site) if isinstance(site.passed.get("keep_dims"), ast.keyword) else None
