"""Turns whatever a probe returns into JSON that is the same for the same result on every release."""

from __future__ import annotations

from typing import Any

import mindspore as ms
import numpy as np
from PIL import Image

MOST_VALUES = 400


class Sample:
    """Random numbers, of which only the distribution matters."""

    def __init__(self, values: Any) -> None:
        self.values = values.asnumpy() if isinstance(values, ms.Tensor) else np.asarray(values)


def summarise(value: Any) -> dict[str, Any]:
    if isinstance(value, Sample):
        numbers = value.values.astype(np.float64)
        moments = [float(numbers.mean()), float(numbers.std())]
        return {**_array("sample", value.values), "values": moments}
    if isinstance(value, ms.Tensor):
        return _array("Tensor", value.asnumpy())
    if isinstance(value, Image.Image):
        return _array("Image", np.asarray(value))
    if isinstance(value, (np.ndarray, np.generic)):
        return _array("ndarray", np.asarray(value))
    if isinstance(value, (bool, int, float, complex)):
        return _array("number", np.asarray(value))
    if isinstance(value, dict):
        return {"type": f"dict of {', '.join(map(str, value))}", "items": [summarise(item) for item in value.values()]}
    if isinstance(value, (tuple, list)):
        return {"type": "list" if isinstance(value, list) else "tuple", "items": [summarise(item) for item in value]}
    if value is None or isinstance(value, (str, bytes, ms.Type)):
        return {"type": repr(value)}
    return {"type": "object"}


def _array(kind: str, array: np.ndarray) -> dict[str, Any]:
    array = np.asarray(array)
    flat = array.ravel()[:: 1 + array.size // MOST_VALUES]
    if array.dtype.kind == "c":
        flat = np.concatenate([flat.real, flat.imag])
    values = flat.tolist() if array.dtype.kind in "biufc" else [str(item) for item in flat]
    return {"type": kind, "dtype": array.dtype.name, "shape": list(array.shape), "values": values}
