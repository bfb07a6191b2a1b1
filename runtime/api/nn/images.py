"""Image metrics, and the two layers that cut and difference images. All take NCHW."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core import V2_5, Tensor, array, at_least, export, in_graph, wrap
from ...core.arguments import typed
from ...core.registry import Namespace
from ...kernels import shapes
from ...kernels.activations import relu
from ...kernels.arrays import Array, anp, cast, require_kind, require_rank, require_same_dtype, require_same_shape
from ...kernels.reductions import reduce_mean, reduce_prod
from .cell import Cell

_nn = Namespace("nn")


class _Metric(Cell):
    """Compares two batches of images, and gives a number for each pair."""

    def __init__(self, max_val: float) -> None:
        super().__init__()
        typed("max_val", max_val, int, float)
        if max_val <= 0:
            raise ValueError(f"max_val must be positive, but got {max_val}")
        self.max_val = max_val

    def _read(self, img1: Tensor, img2: Tensor) -> tuple[Array, Array, float]:
        """Both images and their peak value, as float32 and with integers scaled to [0, 1]."""
        if at_least(V2_5) and not in_graph():
            raise ValueError(f"{type(self).__name__} runs only in compiled code in this release")
        first, second = array(img1), array(img2)
        require_rank(type(self).__name__, first, 4)
        require_same_dtype(type(self).__name__, first, second)
        require_same_shape(type(self).__name__, first, second)
        top = 1 if first.dtype.kind == "f" else int(np.iinfo(first.dtype).max)
        return cast(first, np.float32) / top, cast(second, np.float32) / top, self.max_val / top


@export("nn.PSNR")
class PSNR(_Metric):
    def __init__(self, max_val: float = 1.0) -> None:
        super().__init__(max_val)

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        first, second, peak = self._read(img1, img2)
        with np.errstate(divide="ignore"):
            return wrap(10 * anp.log10(peak**2 / reduce_mean((first - second) ** 2, (1, 2, 3))))


def _gaussian_blur(size: int, sigma: float) -> Cell:
    """A convolution, because its weight is a parameter of the metric and so of its checkpoints."""
    bell = np.exp(-((np.arange(size) - (size - 1) // 2) ** 2) / (2 * sigma**2))
    window = np.outer(bell, bell) / bell.sum() ** 2
    blur = _nn.Conv2d(1, 1, size, pad_mode="valid", weight_init=wrap(window[None, None].astype(np.float32)))
    blur.weight.requires_grad = False
    return blur


def _similarity(x: Array, y: Array, blur: Cell, c1: float, c2: float) -> tuple[Array, Array]:
    """The structural similarity of each channel, and its contrast-structure factor alone."""

    def local_mean(images: Array) -> Array:
        planes = array(blur(wrap(shapes.reshape(images, (-1, 1, *images.shape[2:])))))
        return shapes.reshape(planes, (*images.shape[:2], -1))

    mean_x, mean_y = local_mean(x), local_mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    contrast = (2 * (local_mean(x * y) - product) + c2) / (local_mean(x * x + y * y) - squares + c2)
    return reduce_mean(contrast * (2 * product + c1) / (squares + c1), -1), reduce_mean(contrast, -1)


@export("nn.SSIM")
class SSIM(_Metric):
    def __init__(
        self, max_val: float = 1.0, filter_size: int = 11, filter_sigma: float = 1.5, k1: float = 0.01, k2: float = 0.03
    ) -> None:
        super().__init__(max_val)
        self.filter_size, self.filter_sigma, self.k1, self.k2 = filter_size, filter_sigma, k1, k2
        self.conv = _gaussian_blur(filter_size, filter_sigma)

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        require_kind("SSIM", "f", array(img1))
        x, y, peak = self._read(img1, img2)
        return wrap(reduce_mean(_similarity(x, y, self.conv, (self.k1 * peak) ** 2, (self.k2 * peak) ** 2)[0], 1))


def _halved(images: Array) -> Array:
    n, c, h, w = images.shape
    return reduce_mean(shapes.reshape(images[..., : h - h % 2, : w - w % 2], (n, c, h // 2, 2, w // 2, 2)), (3, 5))


@export("nn.MSSSIM")
class MSSSIM(_Metric):
    def __init__(
        self,
        max_val: float = 1.0,
        power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__(max_val)
        self.filter_size, self.filter_sigma, self.k1, self.k2 = filter_size, filter_sigma, k1, k2
        self._powers = np.array(power_factors, np.float32)
        self.multi_convs_list = _nn.CellList([_gaussian_blur(filter_size, filter_sigma) for _ in power_factors])

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        x, y, peak = self._read(img1, img2)
        scales = []
        for blur in self.multi_convs_list:
            scales.append(_similarity(x, y, blur, (self.k1 * peak) ** 2, (self.k2 * peak) ** 2))
            x, y = _halved(x), _halved(y)
        factors = shapes.stack([*(contrast for _, contrast in scales[:-1]), scales[-1][0]], -1)
        return wrap(reduce_mean(reduce_prod(relu(factors) ** self._powers, -1), 1))


@export("nn.ImageGradients")
class ImageGradients(Cell):
    def construct(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Forward differences down and across, with zeros in the last row or column."""
        x = array(images)
        require_rank("ImageGradients", x, 4)
        down = shapes.pad(x[:, :, 1:] - x[:, :, :-1], [(0, 0), (0, 0), (0, 1), (0, 0)])
        return wrap((down, shapes.pad(x[..., 1:] - x[..., :-1], [(0, 0), (0, 0), (0, 0), (0, 1)])))


@export("nn.CentralCrop")
class CentralCrop(Cell):
    def __init__(self, central_fraction: float) -> None:
        super().__init__()
        typed("central_fraction", central_fraction, float)
        if not 0 < central_fraction <= 1:
            raise ValueError(f"central_fraction must lie in (0, 1], but got {central_fraction}")
        self.central_fraction = central_fraction

    def construct(self, image: Tensor) -> Tensor:
        require_rank("CentralCrop", array(image), 3, 4)
        sizes = image.shape[-2:]
        margins = [int((size - np.float32(size * self.central_fraction)) / 2) for size in sizes]
        return wrap(array(image)[(..., *(slice(margin, size - margin) for margin, size in zip(margins, sizes)))])
