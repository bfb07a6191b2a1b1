"""Pooling layers."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, Tensor, at_least, export, ops, wrap
from ...core.arguments import channels_first, per_axis, typed, whole
from ...kernels.arrays import one_of, require_rank
from ..ops.pooling import adaptive_max_pool, both_sides, padded_average_pool, padded_max_pool
from .cell import Cell


class _Pool(Cell):
    """The modes "valid" and "same" use the layer's primitive; "pad", new in 2.0, uses the function."""

    _rank: int

    def _create(self, kernel_size: Any, stride: Any, pad_mode: str, padding: Any, data_format: str) -> None:
        Cell.__init__(self)
        modes = ("VALID", "SAME", "PAD") if at_least(V2_0) else ("VALID", "SAME")
        self.pad_mode = one_of("pad_mode", typed("pad_mode", pad_mode, str).upper(), modes)
        self.format = channels_first(data_format)
        self._geometry = [
            per_axis("kernel_size", typed("kernel_size", kernel_size, int, tuple), self._rank),
            per_axis("stride", typed("stride", stride, int, tuple), self._rank),
        ]
        self.kernel_size, self.stride = (
            ((1, *sizes) for sizes in self._geometry) if self._rank == 1 else (kernel_size, stride)
        )
        self.padding = padding
        if self.pad_mode != "PAD" and any(both_sides(padding, self._rank)):
            raise ValueError(f"for {self.cls_name}, 'padding' needs 'pad_mode' to be 'pad'")

    def _by_mode(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def _padded(self, x: Tensor) -> Any:
        raise NotImplementedError

    def construct(self, x: Tensor) -> Any:
        if x.ndim == self._rank + 1 and at_least(V2_0):
            result = _Pool.construct(self, x[None])
            return tuple(item[0] for item in result) if isinstance(result, tuple) else result[0]
        require_rank(self.cls_name, x, self._rank + 2)
        if self.pad_mode == "PAD":
            return wrap(self._padded(x))
        return self._by_mode(x[:, :, None])[:, :, 0] if self._rank == 1 else self._by_mode(x)

    def extend_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, pad_mode={self.pad_mode}"


class _MaxPool(_Pool):
    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        dilation: Any = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
    ) -> None:
        if pad_mode in ("valid", "same", "VALID", "SAME") and (
            padding != 0 or dilation != 1 or return_indices or ceil_mode
        ):
            raise ValueError("'padding', 'dilation', 'return_indices' and 'ceil_mode' need 'pad_mode' to be 'pad'")
        self._create(kernel_size, stride, pad_mode, padding, data_format)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode
        if self.pad_mode != "PAD":
            self.max_pool = (ops.MaxPool3D if self._rank == 3 else ops.MaxPool)(
                self.kernel_size, self.stride, self.pad_mode
            )

    def _by_mode(self, x: Tensor) -> Tensor:
        return self.max_pool(x)

    def _padded(self, x: Tensor) -> Any:
        return padded_max_pool(self._rank)(
            x, *self._geometry, self.padding, self.dilation, self.return_indices, self.ceil_mode
        )


class _AvgPool(_Pool):
    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCHW",
    ) -> None:
        self._create(kernel_size, stride, pad_mode, padding, data_format)
        self.ceil_mode, self.count_include_pad, self.divisor_override = ceil_mode, count_include_pad, divisor_override
        self._options = (
            ceil_mode,
            count_include_pad,
            0 if divisor_override is None else whole("divisor_override", divisor_override),
        )
        if self.pad_mode == "PAD":
            return
        if self._rank == 3 or self._options != (False, True, 0):
            kernel_size, stride = ((1,) * (3 - self._rank) + sizes for sizes in self._geometry)
            self.avg_pool = ops.AvgPool3D(kernel_size, stride, self.pad_mode, 0, *self._options)
        else:
            self.avg_pool = ops.AvgPool(self.kernel_size, self.stride, self.pad_mode)

    def _by_mode(self, x: Tensor) -> Tensor:
        if len(self.avg_pool.kernel_size) > x.ndim:
            return self.avg_pool(x[:, :, None])[:, :, 0]
        if self._rank == 1 and x.shape[-1] - self.kernel_size[1] < self.stride[1]:
            # Where a second window would not fit, MindSpore takes only the first, even in mode "same".
            return ops.AvgPool(self.kernel_size, self.stride)(x)
        return self.avg_pool(x)

    def _padded(self, x: Tensor) -> Any:
        return padded_average_pool(self._rank)(x, *self._geometry, self.padding, *self._options)


class _AdaptiveAvgPool(Cell):
    _rank: int

    def __init__(self, output_size: Any) -> None:
        super().__init__()
        self.output_size = whole("output_size", output_size) if self._rank == 1 else output_size

    def construct(self, x: Tensor) -> Tensor:
        return getattr(ops, f"adaptive_avg_pool{self._rank}d")(x, self.output_size)


class _AdaptiveMaxPool(_AdaptiveAvgPool):
    def __init__(self, output_size: Any, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = return_indices

    def construct(self, x: Tensor) -> Tensor:
        if self._rank == 1:
            return ops.adaptive_max_pool1d(x, self.output_size)
        return wrap(adaptive_max_pool(self._rank)(x, self.output_size, self.return_indices))


for _base in (_MaxPool, _AvgPool, _AdaptiveAvgPool, _AdaptiveMaxPool):
    for _rank in (1, 2, 3):
        _name = f"{_base.__name__[1:]}{_rank}d"
        export(f"nn.{_name}")(type(_name, (_base,), {"_rank": _rank}))
