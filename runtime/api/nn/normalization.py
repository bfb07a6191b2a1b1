"""Normalisation layers."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, V2_5, Tensor, at_least, dtypes, export, ops, wrap
from ...core.arguments import channels_first, typed, whole
from ...kernels.arrays import require_rank
from ..common.initializers import initializer
from ..common.parameter import Parameter, uncast
from ..ops.normalization import group_norm
from .cell import Cell


class _Normalization(Cell):
    def _add_affine(self, shape: Any, gamma_init: Any, beta_init: Any, trainable: bool, dtype: Any) -> None:
        self.gamma = Parameter(initializer(gamma_init, shape, dtype), "gamma", trainable)
        self.beta = Parameter(initializer(beta_init, shape, dtype), "beta", trainable)

    def _add_statistics(self, size: int, momentum: float, mean_init: Any, variance_init: Any, dtype: Any) -> None:
        if not 0 <= momentum <= 1:
            raise ValueError(f"'momentum' must lie between 0 and 1, but got {momentum}")
        self.num_features = whole("num_features", size)
        self.moving_mean = Parameter(initializer(mean_init, size, dtype), "mean", False)
        self.moving_variance = Parameter(initializer(variance_init, size, dtype), "variance", False)

    def _state(self) -> list[Tensor]:
        return [self.gamma, self.beta, self.moving_mean, self.moving_variance]


@export("nn.layer.normalization._BatchNorm")
class _BatchNorm(_Normalization):
    _ranks: tuple[int, ...] = (2, 4)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        data_format: str = "NCHW",
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        if not isinstance(use_batch_statistics, (bool, type(None))):
            raise ValueError(f"'use_batch_statistics' must be a bool or None, but got {use_batch_statistics!r}")
        self._add_statistics(num_features, momentum, moving_mean_init, moving_var_init, dtype)
        self._add_affine(num_features, gamma_init, beta_init, affine, dtype)
        self.gamma_init, self.beta_init = gamma_init, beta_init
        self.moving_mean_init, self.moving_var_init = moving_mean_init, moving_var_init
        self.eps, self.use_batch_statistics, self.format = eps, use_batch_statistics, channels_first(data_format)
        self.momentum = 1.0 - momentum  # the attribute is the operator's momentum: the weight of the new batch
        self.bn_train = ops.BatchNorm(True, eps, self.momentum)
        self.bn_infer = ops.BatchNorm(False, eps)

    def construct(self, x: Tensor) -> Tensor:
        require_rank(self.cls_name, x, *self._ranks)
        from_batch = self.training if self.use_batch_statistics is None else self.use_batch_statistics
        return (self.bn_train if from_batch else self.bn_infer)(x, *self._state())[0]

    def extend_repr(self) -> str:
        state = ", ".join(
            f"{name}={getattr(self, name)}" for name in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        return f"num_features={self.num_features}, eps={self.eps}, momentum={1.0 - self.momentum}, {state}"


@export("nn.BatchNorm1d")
class BatchNorm1d(_BatchNorm):
    _ranks: Any = property(lambda self: (2, 3) if at_least(V2_0) else (2,))


@export("nn.BatchNorm2d")
class BatchNorm2d(_BatchNorm):
    _ranks = (4,)


class _SharedBatchNorm(_BatchNorm):
    """Computes what every device would if all were given the same batch, however they are grouped."""

    def __init__(self, process_groups: Any = None, device_num_each_group: int = 2, **settings: Any) -> None:
        super().__init__(**settings)
        self.process_groups, self.group_device_num = process_groups, device_num_each_group


for _name in ("SyncBatchNorm", "GlobalBatchNorm"):
    export(f"nn.{_name}")(type(_name, (_SharedBatchNorm,), {}))


@export("nn.BatchNorm3d")
class BatchNorm3d(Cell):
    def __init__(self, data_format: str = "NCDHW", **settings: Any) -> None:
        super().__init__()
        self.format = channels_first(data_format, "NCDHW")
        self.bn2d = BatchNorm2d(**settings)

    def construct(self, x: Tensor) -> Tensor:
        require_rank(self.cls_name, x, 5)
        return ops.Reshape()(self.bn2d(ops.Reshape()(x, (*x.shape[:2], -1, x.shape[-1]))), x.shape)


class _InstanceNorm(_Normalization):
    _rank: int

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self._add_statistics(num_features, typed("momentum", momentum, float), "zeros", "ones", dtype)
        self._add_affine(num_features, gamma_init, beta_init, affine, dtype)
        self.eps, self.momentum = typed("eps", eps, float), momentum
        self.instance_bn = ops.InstanceNorm(epsilon=eps, momentum=momentum)

    def construct(self, x: Tensor) -> Tensor:
        require_rank(self.cls_name, x, self._rank + 2)
        return self.instance_bn(x, *map(uncast, self._state()))[0]


for _rank in (1, 2, 3):
    export(f"nn.InstanceNorm{_rank}d")(type(f"InstanceNorm{_rank}d", (_InstanceNorm,), {"_rank": _rank}))


@export("nn.LayerNorm")
class LayerNorm(_Normalization):
    def __init__(
        self,
        normalized_shape: Any,
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: float = 1e-7,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self.normalized_shape = typed("normalized_shape", normalized_shape, tuple, list)
        self.begin_norm_axis, self.begin_params_axis, self.epsilon = begin_norm_axis, begin_params_axis, epsilon
        self._add_affine(normalized_shape, gamma_init, beta_init, True, dtype)
        self.layer_norm = ops.LayerNorm(begin_norm_axis, begin_params_axis, epsilon)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.layer_norm(input_x, self.gamma, self.beta)[0]


@export("nn.GroupNorm")
class GroupNorm(_Normalization):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels = whole("num_groups", num_groups), whole("num_channels", num_channels)
        if num_channels % num_groups:
            raise ValueError(f"'num_groups', {num_groups}, must divide 'num_channels', {num_channels}")
        self.eps, self.affine = typed("eps", eps, float), affine
        self._add_affine(num_channels, gamma_init, beta_init, affine, dtype)

    def construct(self, x: Tensor) -> Tensor:
        if not at_least(V2_5):
            require_rank(self.cls_name, x, 4)
            x = ops.Cast()(x, dtypes.float32) if self.gamma.dtype == dtypes.float32 and x.dtype == dtypes.float16 else x
        return wrap(group_norm(x, self.num_groups, self.gamma, self.beta, self.eps))

    def extend_repr(self) -> str:
        return f"num_groups={self.num_groups}, num_channels={self.num_channels}"


@export("nn.LRN")
class LRN(Cell):
    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.lrn_op = ops.LRN(**settings)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.lrn_op(input_x)
