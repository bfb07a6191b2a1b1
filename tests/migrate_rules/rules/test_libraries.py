import importlib

import numpy as np
import pytest

from msrewrite.migrate_rules.rules.libraries.numpy_2_names import EXPRESSIONS, RENAMED
from support.snippets import HEADER, ported

PILLOW = HEADER + "from PIL import Image, ImageDraw, ImageFont\nALSO_KEPT = Image, ImageDraw, ImageFont\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a.astype(np.int), np.float(a), np.object", "a.astype(int), float(a), object"),
        ("np.zeros(2, np.bool), np.ones(2, dtype=np.long)", "np.zeros(2, bool), np.ones(2, dtype=int)"),
        ("isinstance(a, (np.bool, np.unicode))", "isinstance(a, (bool, str))"),
        ("import numpy\nb = numpy.NaN, numpy.float_", "import numpy\nb = numpy.nan, numpy.float64"),
        ("xp = np\nb = xp.Inf", "xp = np\nb = xp.inf"),
        ("from numpy import NaN, zeros", "from numpy import nan as NaN, zeros"),
        ("from numpy import float, zeros\nb = float(a)", "from numpy import zeros\nb = float(a)"),
        ("from numpy import int as whole", "from builtins import int as whole"),
        ("from numpy.lib.function_base import average", "from numpy import average"),
        ("np.lib.pad(a, 1), np.lib.arraypad.pad(a, 1)", "np.pad(a, 1), np.pad(a, 1)"),
        ("np.asscalar(np.ones(1) + 1)", "(np.ones(1) + 1).item()"),
        ("np.asfarray(a), np.asfarray(a, np.float32)", "np.asarray(a, dtype=float), np.asarray(a, np.float32)"),
        ("np.in1d(a, b, invert=True)", "np.isin(a, b, invert=True).ravel()"),
        ("np.NINF**2", "(-np.inf)**2"),
        ("np.ones(2).ptp(axis=0), np.ones(2).tostring()", "np.ptp(np.ones(2), axis=0), np.ones(2).tobytes()"),
        ("a.resize(size, Image.ANTIALIAS), Image.CUBIC", "a.resize(size, Image.LANCZOS), Image.BICUBIC"),
        ("import PIL.Image\nb = PIL.Image.LINEAR", "import PIL.Image\nb = PIL.Image.BILINEAR"),
        ("font.getoffset(a)", "font.getbbox(a)[:2]"),
    ],
)
def test_removed_name_is_ported(before, after):
    assert ported(before, header=PILLOW) == (after, [])


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("def f(a, int):\n    return a.astype(np.int)", "return a.astype(builtins.int)"),
        ("np.math.factorial(3)", "\nmath.factorial(3)"),
        ("from numpy import *\nb = NaN", "b = np.nan"),
        ("w, h = ImageFont.truetype('a.ttf').getsize(a)", "w, h = line_size(a, ImageFont.truetype('a.ttf'))"),
        ("d = ImageDraw.Draw(a)\nw, h = d.textsize(b)", "w, h = text_size(b, d.getfont())"),
    ],
)
def test_port_that_needs_an_import_or_a_helper(code, line):
    text, left = ported(code, header=PILLOW)
    assert line in text
    assert left == []


@pytest.mark.parametrize(
    "code",
    [
        "np.int32, np.bool_, np.float64, np.nan, np.prod",
        "a.int, a.float(), a.bool, a.product, ms.float32, vision.Inter.LINEAR",
        "import itertools, torch\nitertools.product(a), torch.float, torch.bool",
        "def f(np):\n    return np.float",
        "np.int = int\nb = np.int",
        "np.fromstring(a, sep=' ')",
        "import os\nos.path.getsize(a), a.getsize(b), Tensor(a).ptp()",
        "import xml.etree.ElementTree as ET\nET.tostring(a)",
        "try:\n    mode = Image.Resampling.LANCZOS\nexcept AttributeError:\n    mode = Image.ANTIALIAS",
        "b = font.getbbox(a) if hasattr(font, 'getbbox') else font.getsize(a)",
        "b = np.float if np.__version__ < '1.20' else float",
        "b = getattr(np, 'trapezoid', None) or np.trapz",
    ],
)
def test_look_alike_is_left_alone(code):
    assert ported(code, header=PILLOW) == (code, [])


@pytest.mark.parametrize("code", ["np.cast['f'](a)", "np.ones(2).itemset(0, 1)", "np.fromstring(a, np.uint8)"])
def test_name_without_a_common_spelling_is_reported(code):
    assert ported(code) == (code, ["review numpy-2-names"])


def test_hook_ports_only_what_no_installation_takes():
    working = "np.NaN, np.zeros(2, np.bool), isinstance(a, np.bool), np.cast, "
    assert ported(working + "np.float", source="target") == (working + "float", [])


def test_code_for_2_x_keeps_the_bool_of_numpy_2_as_a_type():
    assert (
        ported("isinstance(a, np.bool), a.astype(np.bool)", source="2.0")[0] == "isinstance(a, np.bool), a.astype(bool)"
    )


def test_every_new_spelling_exists_in_the_installed_numpy():
    for new in RENAMED.values():
        module, _, name = new[1:].partition(".") if new.startswith(":") else ("numpy", "", new)
        assert hasattr(importlib.import_module(module), name or "__name__")
    for template in EXPRESSIONS.values():
        assert eval(template.format("np"), {"np": np}) is not None
