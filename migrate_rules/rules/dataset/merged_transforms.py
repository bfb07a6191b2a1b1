from __future__ import annotations

import ast

from ....releases import V2_2, V2_8
from ....rewrite.editing.statements import starts_line
from ...api.porting import last_name, visible_calls
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site
from ._sequences import Sequences
from ._transforms import (
    C_HOME,
    GIVES_IMAGE,
    PY_HOME,
    PYTHON_ONLY,
    TRANSFORMS,
    TWO_IMPLEMENTATIONS,
    VISION,
    steps_of,
    takes_tuple,
    transform_of,
)

# What makes the merged class do as the one in py_transforms did.
_PY_SETTINGS = {
    f"{PY_HOME}.Decode": ("to_pil", "True"),
    f"{PY_HOME}.Normalize": ("is_hwc", "False"),
    f"{PY_HOME}.NormalizePad": ("is_hwc", "False"),
}

# Classes whose namesakes give other results, each with a class of the same arguments to add to the file.
_STAND_INS = {
    f"{TRANSFORMS}.py_transforms.OneHotOp": '''
        class SmoothOneHot:
            """Turns labels of any shape into float64 one-hot rows, with optional smoothing."""

            def __init__(self, num_classes, smoothing_rate=0.0):
                self.num_classes = num_classes
                self.smoothing_rate = smoothing_rate

            def __call__(self, label):
                hot = ${:numpy}.expand_dims(label, -1) == ${:numpy}.arange(self.num_classes)
                return hot * (1.0 - self.smoothing_rate) + self.smoothing_rate / self.num_classes
    ''',
    f"{PY_HOME}.Cutout": '''
        class CentredCutout:
            """Zeroes squares around random points of a channels-first image."""

            def __init__(self, length, num_patches=1):
                self.length = length
                self.num_patches = num_patches

            def __call__(self, image):
                image, half = image.copy(), self.length // 2
                for _ in range(self.num_patches if self.length < min(image.shape[1:]) else 0):
                    column, row = (${:random}.randint(0, size) for size in image.shape[:0:-1])
                    image[:, max(row - half, 0):row + half, max(column - half, 0):column + half] = 0
                return image
    ''',
    f"{PY_HOME}.RgbToBgr": '''
        class ReverseChannels:
            """Turns RGB into BGR, in one image or in a batch."""

            def __init__(self, is_hwc=False):
                self.is_hwc = is_hwc

            def __call__(self, images):
                return ${:numpy}.flip(images, -1 if self.is_hwc else -3)
    ''',
}

MERGED = Rule(
    "merged-transforms",
    V2_8,
    evidence="ran on 2.7 and 2.8",
    reason="`c_transforms` and `py_transforms` are gone. Their classes are merged into the parent packages, where "
    "`Decode` gives an array and `Normalize` expects channels last unless told otherwise.",
    example="""
        - import mindspore.dataset.vision.py_transforms as vision
        + import mindspore.dataset.vision as vision
          image = vision.ToTensor()(np.arange(27, dtype=np.uint8).reshape(3, 3, 3))
        - result = vision.Normalize([0.1, 0.5, 0.9], [0.2, 0.3, 0.4])(image)
        + result = vision.Normalize([0.1, 0.5, 0.9], [0.2, 0.3, 0.4], is_hwc=False)(image)
    """,
).moves(
    {
        C_HOME: VISION,
        PY_HOME: VISION,
        f"{TRANSFORMS}.vision.c_transforms": VISION,
        f"{TRANSFORMS}.vision.py_transforms": VISION,
        f"{TRANSFORMS}.c_transforms": TRANSFORMS,
        f"{TRANSFORMS}.py_transforms": TRANSFORMS,
        f"{TRANSFORMS}.c_transforms.TensorOperation": f"{TRANSFORMS}.transforms.TensorOperation",
        f"{TRANSFORMS}.py_transforms.PyTensorOperation": f"{TRANSFORMS}.transforms.PyTensorOperation",
    }
)
MERGED.gone(f"{VISION}.SoftDvppDecodeResizeJpeg", "use `Decode` and then `Resize`")
MERGED.gone(f"{VISION}.SoftDvppDecodeRandomCropResizeJpeg", "use `RandomCropDecodeResize`")


@MERGED.on_call(*_PY_SETTINGS)
def keep_python_defaults(site: CallSite) -> Outcome | None:
    keyword, value = _PY_SETTINGS[site.name]
    if keyword in site.passed:
        return None
    arguments = site.arguments()
    arguments.add(value, keyword)
    return fix(arguments.edit(), message=f"the merged class needs `{keyword}={value}` to do as py_transforms did")


@MERGED.on_value(*_PY_SETTINGS)
def bind_python_defaults(site: Site) -> Outcome | None:
    if isinstance(site.parent(), ast.ClassDef):
        return None
    keyword, value = _PY_SETTINGS[site.name]
    code = f"{site.spell(':functools.partial')}({site.code(site.node)}, {keyword}={value})"
    return fix(site.replace(site.node, code), message=f"the merged class needs `{keyword}={value}`")


@MERGED.on_call(f"{C_HOME}.Decode")
def drop_rgb(site: CallSite) -> Outcome | None:
    if site.is_unpacked or not (given := [*site.positional, *site.node.keywords]):
        return None
    arguments = site.arguments()
    arguments.remove(given[0])
    return fix(arguments.edit(), message="`rgb` could only be True, and in its place True now asks for a PIL image")


@MERGED.on_call(f"{C_HOME}.RgbToBgr")
def convert_colour(site: CallSite) -> Outcome | None:
    if site.form != "direct":
        return None
    code = f"{sibling(site, 'ConvertColor')}({sibling(site, 'ConvertMode')}.COLOR_RGB2BGR)"
    return fix(site.replace(site.node, code), message="`RgbToBgr` is now a mode of `ConvertColor`")


@MERGED.on_name(*_STAND_INS)
def use_stand_in(site: Site) -> Outcome:
    definition = _STAND_INS[site.name]
    name = definition.split()[1].rstrip(":")
    helper = site.helper(name, definition.replace(name, "$name"))
    message = f"`{last_name(site)}` is gone, and no merged class gives its results: `{helper}` does"
    return fix(site.replace(site.node, helper), message=message)


def sibling(site: CallSite, name: str) -> str:
    """A name of the merged `vision`, through the module that a call uses: that module is moved there afterwards."""
    function = site.node.func
    if isinstance(function, ast.Attribute) and site.resolver.canonical(function.value) in (C_HOME, PY_HOME):
        return f"{site.code(function.value)}.{name}"
    return site.spell(f"{VISION}.{name}")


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


@MERGED.on_call(*(f"{home}.{name}" for home in (C_HOME, PY_HOME) for name in TWO_IMPLEMENTATIONS))
def keep_implementation(site: CallSite) -> Outcome | None:
    """Convert the image before a step that would otherwise get it in another form than on 1.x."""
    sequences, converter = Sequences(site.resolver), "ToPIL" if site.name.startswith(PY_HOME) else "ToNumpy"
    for place in sequences.places(site.node):
        if not any(_needs_converter(site, earlier) for earlier in sequences.before(place)):
            continue
        message = f"without `{converter}` before it, the merged class would switch between OpenCV and Pillow"
        step, conversion = site.code(place), f"{sibling(site, converter)}()"
        if call := site.index.call_of(place):
            return fix(site.replace(call.args[0], f"{conversion}({site.code(call.args[0])})"), message=message)
        if not sequences.is_in_turn(place):
            compose = site.spell(f"{TRANSFORMS}.Compose")
            return fix(site.replace(place, f"{compose}([{conversion}, {step}])"), message=message)
        gap = f"\n{site.source.indent(place)}" if starts_line(site.source, place) else " "
        return fix(site.replace(place, f"{conversion},{gap}{step}"), message=message)
    return None


def _needs_converter(site: CallSite, earlier: ast.expr) -> bool:
    """A pipeline makes an array of what your own function gives, and keeps a PIL image that a transform gives."""
    is_python = site.name.startswith(PY_HOME)
    if isinstance(earlier, ast.Call) and transform_of(site, earlier.func)[0]:  # the steps are called by hand
        return not is_python and any(_may_be_image(site, image) for image in earlier.args[:1])
    home, name = transform_of(site, earlier)
    return not home if is_python else name == "ToPIL" or (home == PY_HOME and name in GIVES_IMAGE)


def _may_be_image(site: Site, node: ast.expr) -> bool:
    """Whether a value that is passed to a transform by hand may be a PIL image."""
    made = site.resolver.definition(node)
    while isinstance(made, ast.Call):
        home, name = transform_of(site, made.func)
        if home:
            return (home == PY_HOME and name in GIVES_IMAGE) or name == "Compose"
        if maker := site.resolver.canonical(made.func):
            return maker.startswith("PIL.")
        if not isinstance(made.func, ast.Attribute):
            break
        made = site.resolver.definition(made.func.value)
    return any(module.scopes.is_taken("Image") for module in site.resolver.view.mentioning("PIL"))


@MERGED.on_call(f"{TRANSFORMS}.py_transforms.Compose")
def keep_tuple_result(site: CallSite) -> Outcome | None:
    """Called by hand it gave a tuple. From 2.2 the merged one does so for a PIL image, or if a step is in Python."""
    calls, _ = visible_calls(site)
    if not calls or site.form != "direct":
        return None
    steps = [transform_of(site, node) for node in steps_of(site)]
    in_python = any(name in PYTHON_ONLY or (home == PY_HOME and name in GIVES_IMAGE) for home, name in steps)
    if in_python and site.target.releases.first >= V2_2 and all(takes_tuple(site, call) for call in calls):
        return None
    helper = site.helper("TupleCompose", _TUPLE_COMPOSE)
    return fix(site.replace(site.node.func, helper), message="the merged `Compose` does not always give a tuple")
