"""The image transforms, and the steps of a list of them.

Most merged image transforms have two implementations, OpenCV's and Pillow's, which give different pixels. In a
pipeline each takes Pillow's if the step before it is one of MindSpore's that did, and OpenCV's otherwise.
"""

from __future__ import annotations

import ast

from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.analysis.values import Instance
from ...api.site import CallSite, Site

VISION, TRANSFORMS = "mindspore.dataset.vision", "mindspore.dataset.transforms"
C_HOME, PY_HOME = f"{VISION}.c_transforms", f"{VISION}.py_transforms"

TWO_IMPLEMENTATIONS = frozenset(
    "AdjustGamma AutoContrast CenterCrop Equalize Invert Pad RandomAffine RandomColor RandomColorAdjust RandomCrop "
    "RandomHorizontalFlip RandomLighting RandomResizedCrop RandomRotation RandomSharpness RandomVerticalFlip Resize "
    "UniformAugment".split()
)
PYTHON_ONLY = frozenset(
    "FiveCrop Grayscale HsvToRgb LinearTransformation RandomErasing RandomGrayscale RandomPerspective RgbToHsv TenCrop "
    "ToPIL".split()
)
GIVES_IMAGE = TWO_IMPLEMENTATIONS | {"Decode", "Grayscale", "RandomGrayscale", "RandomPerspective", "ToPIL"}


def takes_tuple(site: Site, call: ast.Call) -> bool:
    target = stored_in(site.resolver, call)
    uses = (reads_of(site.resolver, target) or []) if target else [call]
    return isinstance(target, ast.Tuple) or any(
        isinstance(site.parent(use), (ast.Subscript, ast.Starred)) for use in uses
    )


def steps_of(site: CallSite) -> list[ast.expr]:
    steps = site.arg("transforms")
    return getattr(site.resolver.definition(steps), "elts", []) if steps else []


def transform_of(site: Site, node: ast.expr) -> tuple[str, str]:
    """The module and name of a transform of MindSpore's; empty for anything else."""
    node = site.resolver.definition(node)
    made = site.value(node)
    called = site.resolver.canonical(node.func) if isinstance(node, ast.Call) else None
    name = made.cls if isinstance(made, Instance) else called or ""
    home, _, name = name.rpartition(".")
    return (home, name) if f"{home}.".startswith("mindspore.dataset.") else ("", "")
