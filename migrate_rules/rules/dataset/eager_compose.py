from __future__ import annotations

import ast

from ....releases import V2_2
from ...api.porting import visible_calls
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite
from ._transforms import GIVES_IMAGE, PYTHON_ONLY, TRANSFORMS, TWO_IMPLEMENTATIONS, steps_of, takes_tuple, transform_of

EAGER_COMPOSE = Rule(
    "eager-compose",
    V2_2,
    evidence="read in v2.1.0 and v2.2.0 dataset/transforms/transforms.py; ran on 2.0 and 2.5",
    reason="Called by hand on an array, a `Compose` with a Python step such as `ToPIL` now gives a tuple of one, and "
    "runs its other steps with Pillow where it used OpenCV.",
    example="""
          from mindspore.dataset import transforms, vision
          prepare = transforms.Compose([vision.ToPIL(), vision.ToTensor()])
          result = prepare(np.zeros((2, 2, 3), np.uint8))
    """,
    evident=False,
)


@EAGER_COMPOSE.on_call(f"{TRANSFORMS}.Compose")
def report_tuple_result(site: CallSite) -> Outcome | None:
    nodes = steps_of(site)
    names = [name for _, name in (transform_of(site, node) for node in nodes)]
    in_python = [name in PYTHON_ONLY or (name == "Decode" and _has_arguments(node)) for name, node in zip(names, nodes)]
    in_c = [name not in TWO_IMPLEMENTATIONS and not python for name, python in zip(names, in_python)]
    if not any(in_python) or not any(in_c) or names[0] in GIVES_IMAGE - {"Decode", "ToPIL"}:
        return None  # it gave a tuple before too, as it does for a PIL image
    lines = [call.lineno for call in visible_calls(site)[0] if not takes_tuple(site, call)]
    if not lines:
        return None
    return review(
        f"from 2.2 the call on line {lines[0]} gives `(image,)` where it gave `image`, and steps such as Resize use "
        "Pillow where they used OpenCV: take `[0]`, and drop `ToPIL` if the pixels must stay the same"
    )


def _has_arguments(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(node.args or node.keywords)
