"""`amp_level`: which layers of a network run in half precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core import V2_0, V2_5, NotImplementedInRuntime, at_least, dtypes, export, ops
from ...core.arguments import typed
from ...core.registry import Namespace
from ...kernels.arrays import one_of
from ..common.context import get_context
from ..nn.cell import Cell
from ..nn.wrappers import WithLossCell
from .optimizer import Optimizer
from .scale_managers import DynamicLossScaleManager, LossScaleManager
from .steps import TrainOneStepCell, TrainOneStepWithLossScaleCell

_nn = Namespace("nn")
_KEPT_IN_SINGLE = "BatchNorm1d BatchNorm2d BatchNorm3d LayerNorm"
_SAFE_IN_HALF = "Dense Conv1d Conv2d Conv3d Conv1dTranspose Conv2dTranspose Conv3dTranspose"


class _OutputAs(Cell):
    def __init__(self, backbone: Cell, dtype: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._dtype = backbone, dtype

    def construct(self, *inputs: Any, **named: Any) -> Any:
        return ops.mixed_precision_cast(self._dtype, self._backbone(*inputs, **named))


class _WithLossInSingle(WithLossCell):
    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(*ops.mixed_precision_cast(dtypes.float32, (self._backbone(data), label)))


def _replace_layers(network: Cell, kinds: str, replacement: Callable[[Cell], Cell]) -> None:
    for name, layer in network.name_cells().items():
        if isinstance(layer, tuple(getattr(_nn, kind) for kind in kinds.split())):
            network._cells[name] = replacement(layer)
        elif layer is not network:
            _replace_layers(layer, kinds, replacement)
    if isinstance(network, _nn.SequentialCell):
        network.cell_list = list(network._cells.values())


def _to_half(network: Cell, keep_normalisation: bool) -> None:
    network.to_float(dtypes.float16)
    if keep_normalisation:
        _replace_layers(network, _KEPT_IN_SINGLE, lambda x: _OutputAs(x.to_float(dtypes.float32), dtypes.float16))


@export("amp.auto_mixed_precision")
def auto_mixed_precision(network: Cell, amp_level: str = "O0", dtype: Any = dtypes.float16) -> Cell:
    typed("network", network, Cell)
    one_of("amp_level", amp_level, ("O0", "O1", "O2", "O3", *["auto"] * at_least(V2_5)))
    if amp_level == "O0":
        return network
    # These choose operator by operator, and not layer by layer.
    if amp_level == "auto" or (amp_level == "O1" and at_least(V2_0)) or dtype != dtypes.float16:
        raise NotImplementedInRuntime(f"amp_level={amp_level!r} with {dtype!r}")
    if amp_level == "O1":
        _replace_layers(network, _SAFE_IN_HALF, lambda x: _OutputAs(x.to_float(dtypes.float16), dtypes.float32))
        return network
    _to_half(network, keep_normalisation=amp_level == "O2")
    return _OutputAs(network, dtypes.float32)


def _level_on_this_device(level: str) -> str:
    if one_of("level", typed("level", level, str), ("O0", "O1", "O2", "O3", "auto")) != "auto" or at_least(V2_5):
        return level
    if get_context("device_target") == "CPU":
        raise ValueError("the level 'auto' needs a GPU or Ascend")
    return "O2" if get_context("device_target") == "GPU" else "O3"


@export("build_train_network")
def build_train_network(
    network: Cell, optimizer: Any, loss_fn: Any = None, level: str = "O0", boost_level: str = "O0", **options: Any
) -> Cell:
    typed("optimizer", optimizer, Optimizer)
    level = _level_on_this_device(level)
    if one_of("boost_level", boost_level, ("O0", "O1", "O2")) != "O0":
        raise NotImplementedInRuntime(f"boost_level={boost_level!r}")
    usual = {
        "cast_model_type": dtypes.float16 if level in ("O2", "O3") else dtypes.float32,
        "keep_batchnorm_fp32": level == "O2",
        "loss_scale_manager": DynamicLossScaleManager() if level == "O2" else None,
    }
    settings = {**usual, **{one_of("an option", name, usual): value for name, value in options.items()}}
    in_half, keeps = settings["cast_model_type"] == dtypes.float16, settings["keep_batchnorm_fp32"]
    if in_half or (level == "O2" and not keeps):
        _to_half(network, typed("keep_batchnorm_fp32", keeps, bool))
    elif level not in ("O2", "O3"):
        network = auto_mixed_precision(network, level)
    if loss_fn:
        network = (_WithLossInSingle if in_half else WithLossCell)(network, loss_fn)
    manager = typed("loss_scale_manager", settings["loss_scale_manager"], LossScaleManager, type(None))
    if manager is None or (update_cell := manager.get_update_cell()) is None:
        return TrainOneStepCell(network, optimizer, manager.get_loss_scale() if manager else 1.0).set_train()
    if get_context("device_target") == "CPU":
        raise ValueError("on the CPU, a loss scale must be FixedLossScaleManager(drop_overflow_update=False)")
    return TrainOneStepWithLossScaleCell(network, optimizer, update_cell).set_train()
