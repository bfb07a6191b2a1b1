"""Resizing. ResizeBilinearV2 samples as the old operators did; `ops.interpolate` by default does not."""

from __future__ import annotations

import ast

from ....rewrite.source.syntax import literal
from ...api.porting import is_alias, use_helper
from ...api.rule import Outcome
from ...api.site import CallSite, Site


def given(site: CallSite, parameter: str) -> ast.expr | None:
    node = site.arg(parameter)
    return None if literal(node) is None else node


def scaled_size(site: Site, tensor: ast.expr, factors: list[str]) -> str:
    """Each factor is the code of an int, or of a float literal."""
    lengths = [
        f"{site.operand(tensor)}.shape[{axis}] * {factor.removesuffix('.0')}" for axis, factor in enumerate(factors, 2)
    ]
    lengths = [f"int({length})" if length.rpartition(".")[2].isdigit() else length for length in lengths]
    return f"({', '.join(lengths)}{',' * (len(lengths) == 1)})"


# For an operator whose calls cannot all be seen, or differ too much: a Cell that is called as the old one was.
_STAND_INS = {
    "mindspore.ops.ResizeBilinear": (
        "ResizeBilinearTo",
        '''
        class $name(${nn.Cell}):
            """Bilinear resizing to a fixed size."""

            def __init__(self, size, align_corners=False, half_pixel_centers=False):
                super().__init__()
                self.size = tuple(size)
                self.resize = ${ops.ResizeBilinearV2}(align_corners, half_pixel_centers)

            def construct(self, x):
                return self.resize(x, self.size)
        ''',
    ),
    "mindspore.nn.ResizeBilinear": (
        "BilinearResize",
        '''
        class $name(${nn.Cell}):
            """Bilinear resizing to a size, or by a whole factor."""

            def __init__(self, half_pixel_centers=False):
                super().__init__()
                self.half_pixel_centers = half_pixel_centers

            def construct(self, x, size=None, scale_factor=None, align_corners=False):
                if size is None:
                    size = (x.shape[2] * scale_factor, x.shape[3] * scale_factor)
                return ${ops.ResizeBilinearV2}(align_corners, self.half_pixel_centers)(x, size)
        ''',
    ),
}


def stand_in(site: Site) -> Outcome:
    return use_helper(site, *_STAND_INS[site.name])


def replace_class(site: Site) -> Outcome | None:
    is_whole = getattr(site.value(site.node), "dotted", "").endswith("ResizeBilinear")
    return None if site.index.call_of(site.node) or is_alias(site, site.node) or not is_whole else stand_in(site)
