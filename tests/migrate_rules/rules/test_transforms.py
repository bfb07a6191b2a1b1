import re

import pytest

from support.snippets import ported

LEGACY = "import mindspore.dataset.vision.c_transforms as C\nimport mindspore.dataset.vision.py_transforms as P\n"
MERGED = "import mindspore.dataset.vision as C\nimport mindspore.dataset.vision as P\n"
COMPOSE = "from mindspore.dataset.transforms.py_transforms import Compose\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from mindspore.dataset.vision.c_transforms import Decode, Resize as R\nDecode(rgb=True), R(1)",
            "from mindspore.dataset.vision import Decode, Resize as R\nDecode(), R(1)",
        ),
        (
            "from mindspore.dataset.vision.py_transforms import *\nDecode()",
            "from mindspore.dataset.vision import *\nDecode(to_pil=True)",
        ),
        (
            "from mindspore.dataset.transforms import c_transforms\nc_transforms.OneHot(2)",
            "from mindspore.dataset import transforms as c_transforms\nc_transforms.OneHot(2)",
        ),
        (
            "import mindspore.dataset as ds\nds.vision.py_transforms.Normalize(m, s)",
            "import mindspore.dataset as ds\nds.vision.Normalize(m, s, is_hwc=False)",
        ),
        (
            "import mindspore.dataset.transforms.vision.py_transforms as P\nP.Decode()",
            "import mindspore.dataset.vision as P\nP.Decode(to_pil=True)",
        ),
        (
            "from mindspore.dataset.transforms.vision import Inter\nInter.CUBIC",
            "from mindspore.dataset.vision import Inter\nInter.CUBIC",
        ),
    ],
)
def test_every_form_of_import(before, after):
    assert ported(before, header="") == (after, [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("C.Normalize(m, s), P.NormalizePad(m, s)", "C.Normalize(m, s), P.NormalizePad(m, s, is_hwc=False)"),
        ("C.Decode(True), P.Normalize(**stats)", "C.Decode(), P.Normalize(is_hwc=False, **stats)"),
        ("C.RgbToBgr()", "C.ConvertColor(C.ConvertMode.COLOR_RGB2BGR)"),
        ("[own, P.Resize(2), P.CenterCrop(1)]", "[own, P.ToPIL(), P.Resize(2), P.CenterCrop(1)]"),
        ("[\n    own,\n    P.Resize(2),\n]", "[\n    own,\n    P.ToPIL(),\n    P.Resize(2),\n]"),
        ("[P.Grayscale(), C.Resize(2)]", "[P.Grayscale(), C.ToNumpy(), C.Resize(2)]"),
        ("[own, C.Resize(2)], random.choice([own, P.Invert()])", None),
        (
            "class N(P.Normalize):\n    def __init__(self):\n        super().__init__(m, s)",
            "class N(P.Normalize):\n    def __init__(self):\n        super().__init__(m, s, is_hwc=False)",
        ),
    ],
)
def test_merged_classes_do_as_the_old_ones_did(before, after):
    assert ported(before, header=LEGACY) == (MERGED + (after or before), [])
    assert ported(before, "2.0", header=LEGACY) == (before, [])


def test_a_class_that_is_handed_on_keeps_its_defaults():
    text, left = ported('STEPS = {"decode": P.Decode}', header=LEGACY)
    assert text.endswith('STEPS = {"decode": partial(P.Decode, to_pil=True)}') and left == []


@pytest.mark.parametrize(("name", "stand_in"), [("Cutout", "CentredCutout"), ("RgbToBgr", "ReverseChannels")])
def test_classes_without_an_equal_get_a_stand_in(name, stand_in):
    text, left = ported(f"from mindspore.dataset.vision.py_transforms import {name}\nstep = {name}(a)", header="")
    assert text.endswith(f"step = {stand_in}(a)") and f"class {stand_in}:" in text
    assert "mindspore" not in text and left == []


@pytest.mark.parametrize(
    ("code", "to", "needs_helper"),
    [
        ("data.map(Compose([P.ToTensor()]))", "2.10", False),
        ("Compose([P.ToPIL(), P.ToTensor()])(image)[0]", "2.10", False),
        ("Compose([P.ToPIL(), P.ToTensor()])(image)[0]", "2.0..2.10", True),
        ("Compose([P.ToTensor()])(image)[0]", "2.10", True),
        ("prepare = Compose(steps)\nprepare(image)", "2.10", True),
    ],
)
def test_compose_called_by_hand_still_gives_a_tuple(code, to, needs_helper):
    text, left = ported(code, to, header=LEGACY + COMPOSE)
    assert ("TupleCompose(" in text, left) == (needs_helper, [])


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("f = transforms.Compose([vision.Decode(True), vision.ToTensor()])\ny = f(image)", ["review eager-compose"]),
        ("f = transforms.Compose([vision.Decode(), vision.ToTensor()])\ny = f(image)", []),
        ("f = transforms.Compose([vision.ToPIL(), vision.Grayscale()])\ny = f(image)", []),
        ("data.map(transforms.Compose([vision.ToPIL(), vision.ToTensor()]))", []),
        ("vision.ComposeOp([])", ["manual older-transform-paths"]),
    ],
)
def test_reports(code, left):
    assert ported(code) == (code, left)


@pytest.mark.parametrize(
    "code",
    [
        "a = [P.ToPIL()]\nb = a + [<C.ToNumpy(), >C.Resize(1)]",
        "a = [f]\na += [<P.ToPIL(), >P.Resize(1)]",
        "step = P.Resize(1)\na = [f, <P.ToPIL(), >step]",
        "def start():\n    return [P.ToPIL()]\na = [*start(), <C.ToNumpy(), >C.Resize(1)]",
        "from PIL import Image\nstep = C.Resize(1)\nstep(<C.ToNumpy()(>Image.open(a).convert(b)<)>)",
        # Nothing is needed in these.
        "a = [P.ToPIL()]\na += [P.ToTensor()]\na += [C.Resize(1)]",
        "a = [C.Decode()]\nif b:\n    a.append(C.Resize(1))\na.extend([C.CenterCrop(1)])",
        "a = [f]\na.append(P.ToPIL())\na.append(P.Resize(1))",
        "import cv2, PIL.Image as Image\nC.Resize(1)(cv2.imread(a)), P.Resize(1)(Image.open(a))",
    ],
)
def test_steps_keep_their_image_library_across_lists(code):
    before, after = re.sub("<.*?>", "", code), re.sub("[<>]", "", code)
    text, left = ported(LEGACY + before, header="")
    assert (text.split("\n")[-after.count("\n") - 1 :], left) == (after.split("\n"), [])


def test_image_is_converted_once_where_the_converter_needs_an_import():
    code = "from PIL import Image\nfrom mindspore.dataset.vision.c_transforms import Resize\nResize(1)(Image.open(a))"
    text, left = ported(code, header="")
    assert (text.count("ToNumpy()("), left) == (1, [])
