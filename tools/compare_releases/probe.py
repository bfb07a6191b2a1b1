"""The unit of comparison, and the inputs that a probe may name."""

from __future__ import annotations

import re
from typing import NamedTuple


class Probe(NamedTuple):
    """Python code whose last line is an expression: its value is what the releases are compared on."""

    api: str
    code: str
    mode: str = "pynative"
    """With "graph", the code becomes the body of a compiled `construct`."""
    label: str = ""
    """Stands for code that is too long to show."""

    @property
    def title(self) -> str:
        text = self.label or "; ".join(self.code.splitlines())
        return f"{text} [graph]" if self.mode == "graph" else text


# Zeros, halves, ties and both signs: that is where rounding, kinks and arg-max orders differ.
_SIGNED = [[-2.5, 0.5, 1.5, 1.5], [0.0, -0.75, 6.0, 2.25], [3.0, -1.0, 0.25, -3.5]]
_DIVISORS = [[2.0, 0.5, -1.5, 4.0], [-3.0, 1.25, 2.0, -0.5], [1.0, -1.0, 0.75, 2.0]]
_INTEGERS = [[-7, 2, 5, 5], [0, -1, 9, 4], [3, 1, -6, 2]]
_NATURALS = [[2, 1, 0, 2], [1, 2, 2, 0], [0, 1, 1, 2]]

INPUTS = {
    "f32": f"np.array({_SIGNED}, np.float32)",
    "g32": f"np.array({_DIVISORS}, np.float32)",
    "f16": f"np.array({_SIGNED}, np.float16)",
    "f64": f"np.array({_SIGNED}, np.float64)",
    "unit": "(wave(3, 4) + 1.1) / 2.2",
    "i32": f"np.array({_INTEGERS}, np.int32)",
    "j32": "np.array([[2, 3, -2, 4], [1, 2, 2, -3], [2, 1, 4, 3]], np.int32)",
    "i64": f"np.array({_INTEGERS}, np.int64)",
    "u8": f"np.array({_NATURALS}, np.uint8)",
    "index": f"np.array({_NATURALS}, np.int32)",
    "mask": f"np.array({_SIGNED}) > 0",
    "other_mask": f"np.array({_DIVISORS}) > 0",
    "hot": "np.eye(4, dtype=np.float32)[[2, 0, 3]]",
    "labels": "np.array([2, 0, 1], np.int32)",
    "vector": "np.array([1.5, -2.0, 1.5, 0.25], np.float32)",
    "scalar": "np.array(2.5, np.float32)",
    "single": "np.array([2.5], np.float32)",
    "square": "wave(4, 4) + 2 * np.eye(4, dtype=np.float32)",
    "x3": "wave(2, 4, 6)",
    "x4": "wave(2, 4, 5, 6)",
    "x5": "wave(2, 4, 3, 4, 4)",
}
"""Tensors, as the NumPy expression that each is made from."""


def inputs_of(code: str) -> list[str]:
    """The names of `INPUTS` that `code` uses."""
    return [name for name in dict.fromkeys(re.findall(r"(?<![.\w'\"])\w+", code)) if name in INPUTS]
