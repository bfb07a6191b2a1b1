"""Lists of image transforms: which library runs each step, and what a Compose gives when it is called by hand.

Most merged image transforms have two implementations, OpenCV's and Pillow's, which give different pixels. In a
pipeline each takes Pillow's if the step before it is one of MindSpore's that did, and OpenCV's otherwise.
"""

from __future__ import annotations

import ast

from ...releases import V2_10
from ...rewrite.analysis.flow import reads_of, stored_in
from ...rewrite.analysis.values import Instance
from ...rewrite.editing.edits import Edit
from ..api.porting import visible_calls
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import CallSite, Site
from .legacy_transforms import C_HOME, MERGED, PY_HOME, TRANSFORMS, sibling

_TWO_IMPLEMENTATIONS = frozenset(
    "AdjustGamma AutoContrast CenterCrop Equalize Invert Pad RandomAffine RandomColor RandomColorAdjust RandomCrop "
    "RandomHorizontalFlip RandomLighting RandomResizedCrop RandomRotation RandomSharpness RandomVerticalFlip Resize "
    "UniformAugment".split()
)
_PYTHON_ONLY = frozenset(
    "FiveCrop Grayscale HsvToRgb LinearTransformation RandomErasing RandomGrayscale RandomPerspective RgbToHsv TenCrop "
    "ToPIL".split()
)
_GIVES_IMAGE = _TWO_IMPLEMENTATIONS | {"Decode", "Grayscale", "RandomGrayscale", "RandomPerspective", "ToPIL"}
_TUPLE_COMPOSE = '''
    class $name:
        """Applies transforms in turn, and always gives a tuple."""

        def __init__(self, transforms):
            self.transforms = transforms

        def __call__(self, *columns):
            for step in self.transforms:
                output = step(*columns)
                columns = output if isinstance(output, tuple) else (output,)
            return columns
'''


@MERGED.on_call(*(f"{home}.{name}" for home in (C_HOME, PY_HOME) for name in _TWO_IMPLEMENTATIONS))
def keep_implementation(site: CallSite) -> Outcome | None:
    steps = getattr(site.parent(), "elts", [])
    if site.node not in steps[1:] or _is_choice(site, site.parent()):
        return None
    home, name = _step(site, steps[steps.index(site.node) - 1])
    if site.name.startswith(PY_HOME):
        converter = None if home else "ToPIL"
    else:
        converter = "ToNumpy" if home == PY_HOME and name in _GIVES_IMAGE else None
    if converter is None:
        return None
    start = site.span(site.node)[0]
    starts_line = not site.source.text[site.source.line_start(start) : start].strip()
    gap = site.source.newline + site.source.indent(site.node) if starts_line else " "
    message = f"without `{converter}` before it, the merged class would switch between OpenCV and Pillow"
    return fix(Edit(start, start, f"{sibling(site, converter)}(),{gap}"), message=message)


def _is_choice(site: Site, steps: ast.AST) -> bool:
    """Whether the list holds alternatives, and so is no sequence."""
    call = site.parent(steps)
    call = site.parent(call) if isinstance(call, ast.keyword) else call
    callee = ast.unparse(call.func).lower() if isinstance(call, ast.Call) else ""
    return callee.endswith(("choice", "order", "augment", "sample"))


@MERGED.on_call(f"{TRANSFORMS}.py_transforms.Compose")
def keep_tuple_result(site: CallSite) -> Outcome | None:
    """Called by hand it gave a tuple. On 2.10 the merged one does so for a PIL image, or if a step is in Python."""
    calls, _ = visible_calls(site)
    if not calls or site.form != "direct":
        return None
    steps = [_step(site, node) for node in _steps_of(site)]
    in_python = any(name in _PYTHON_ONLY or (home == PY_HOME and name in _GIVES_IMAGE) for home, name in steps)
    if in_python and len(site.target.measured) == 1 and all(_takes_tuple(site, call) for call in calls):
        return None
    helper = site.helper("TupleCompose", _TUPLE_COMPOSE)
    return fix(site.replace(site.node.func, helper), message="the merged `Compose` does not always give a tuple")


EAGER_COMPOSE = Rule(
    "eager-compose",
    V2_10,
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
    nodes = _steps_of(site)
    names = [name for _, name in (_step(site, node) for node in nodes)]
    in_python = [
        name in _PYTHON_ONLY or (name == "Decode" and _has_arguments(node)) for name, node in zip(names, nodes)
    ]
    in_c = [name not in _TWO_IMPLEMENTATIONS and not python for name, python in zip(names, in_python)]
    if not any(in_python) or not any(in_c) or names[0] in _GIVES_IMAGE - {"Decode", "ToPIL"}:
        return None  # it gave a tuple before too, as it does for a PIL image
    lines = [call.lineno for call in visible_calls(site)[0] if not _takes_tuple(site, call)]
    if not lines:
        return None
    return review(
        f"on 2.10 the call on line {lines[0]} gives `(image,)` where it gave `image`, and steps such as Resize use "
        "Pillow where they used OpenCV: take `[0]`, and drop `ToPIL` if the pixels must stay the same"
    )


def _has_arguments(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(node.args or node.keywords)


def _takes_tuple(site: Site, call: ast.Call) -> bool:
    target = stored_in(site.resolver, call)
    uses = (reads_of(site.resolver, target) or []) if target else [call]
    return isinstance(target, ast.Tuple) or any(
        isinstance(site.parent(use), (ast.Subscript, ast.Starred)) for use in uses
    )


def _steps_of(site: CallSite) -> list[ast.expr]:
    steps = site.arg("transforms")
    return getattr(site.resolver.definition(steps), "elts", []) if steps else []


def _step(site: Site, node: ast.expr) -> tuple[str, str]:
    """The module and name of a transform of MindSpore's; empty for anything else."""
    node = site.resolver.definition(node)
    made = site.value(node)
    called = site.resolver.canonical(node.func) if isinstance(node, ast.Call) else None
    name = made.cls if isinstance(made, Instance) else called or ""
    home, _, name = name.rpartition(".")
    return (home, name) if home.startswith("mindspore.dataset.") else ("", "")
