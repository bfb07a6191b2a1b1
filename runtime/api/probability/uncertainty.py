"""How unsure a network is: for want of data (epistemic), and from noise in the data (aleatoric)."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ...core import Tensor, concrete, export, ops
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ..common.checkpoints import load_checkpoint
from ..nn.cell import Cell
from ..nn.containers import SequentialCell
from ..nn.convolution import Conv2d
from ..nn.dense import Dense
from ..nn.dropout import Dropout
from ..nn.losses import MSELoss, SoftmaxCrossEntropyWithLogits
from ..nn.rearranging import Flatten
from ..training.adam import Adam
from ..training.callbacks import LossMonitor
from ..training.model import Model
from ..training.saving import CheckpointConfig, ModelCheckpoint

_SAMPLES = 10


class _WithDropout(Cell):
    """Unless a Dropout comes first, the first layer with weights is given two, as in MindSpore."""

    def __init__(self, model: Cell) -> None:
        super().__init__()
        self.has_own_dropout = not self._add_dropout(model)
        self._add_dropout(model)
        self.epi_model = model

    @staticmethod
    def _add_dropout(model: Cell) -> bool:
        for path, layer in model.cells_and_names():
            if path and isinstance(layer, Dropout):
                return False
            if path and isinstance(layer, (Conv2d, Dense)):
                parent, _, name = path.rpartition(".")
                setattr(dict(model.cells_and_names())[parent], name, SequentialCell([layer, Dropout(0.5)]))
                return True
        raise ValueError("the model has no Dense, Conv2d or Dropout layer")

    def construct(self, x: Tensor) -> Tensor:
        return self.epi_model(x)


class _WithVariance(Cell):
    """Gives a prediction and its noise. A regression's last Dense layer gets a twin for that."""

    def __init__(self, model: Cell, classes: int | None) -> None:
        super().__init__()
        dense = [(name, layer) for name, layer in model.name_cells().items() if isinstance(layer, Dense)]
        if classes:
            self.ale_model, self.var_layer, self.pred_layer = model, Dense(classes, classes), None
        elif dense:
            name, last = dense[-1]
            setattr(model, name, Flatten())
            self.ale_model, self.var_layer, self.pred_layer = model, Dense(last.in_channels, last.out_channels), last
        else:
            raise ValueError("the model has no Dense layer")

    def construct(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = self.ale_model(x)
        return features if self.pred_layer is None else self.pred_layer(features), self.var_layer(features)


@export("nn.probability.toolbox.UncertaintyEvaluation")
class UncertaintyEvaluation:
    def __init__(
        self,
        model: Cell,
        train_dataset: Any,
        task_type: str,
        num_classes: int | None = None,
        epochs: int = 1,
        epi_uncer_model_path: str | None = None,
        ale_uncer_model_path: str | None = None,
        save_model: bool = False,
    ) -> None:
        self.epi_model, self.ale_model = (copy.deepcopy(typed("model", model, Cell)) for _ in range(2))
        self._dataset, self.epochs = train_dataset, whole("epochs", epochs)
        self.task_type = one_of("task_type", task_type, ("regression", "classification"))
        self.num_classes = whole("num_classes", num_classes) if task_type == "classification" else None
        self._paths, self.save_model = {"epi": epi_uncer_model_path, "ale": ale_uncer_model_path}, save_model
        if typed("save_model", save_model, bool) and None in self._paths.values():
            raise ValueError("'save_model' needs both paths")
        self._loss = SoftmaxCrossEntropyWithLogits(True, "mean") if self.num_classes else MSELoss()
        self.epi_uncer_model = self.ale_uncer_model = None

    def _train(self, kind: str, network: Cell, loss: Any) -> None:
        """Or load the weights of an earlier training, if there is a path that is not for saving."""
        path, callbacks = self._paths[kind], [LossMonitor()]
        if path is not None and not self.save_model:
            load_checkpoint(path, network)
            return
        config = CheckpointConfig(keep_checkpoint_max=self.epochs)
        saving = [ModelCheckpoint(f"checkpoint_{kind}_uncer_model", path, config)] if self.save_model else []
        model = Model(network, loss, Adam(params=network.trainable_params()))
        model.train(self.epochs, self._dataset, [*saving, *callbacks], dataset_sink_mode=False)

    def eval_epistemic_uncertainty(self, eval_data: Tensor) -> Any:
        if self.epi_uncer_model is None:
            self.epi_uncer_model = _WithDropout(self.epi_model)
            if not self.epi_uncer_model.has_own_dropout and self._dataset is not None:
                self._train("epi", self.epi_uncer_model, self._loss)
        network = self.epi_uncer_model.set_train()
        return np.var([concrete(network(eval_data)) for _ in range(_SAMPLES)], axis=0)

    def _noisy_loss(self, outputs: tuple[Tensor, Tensor], label: Tensor) -> Any:
        prediction, noise = outputs
        if not self.num_classes:
            return ((ops.Exp()(-noise) * (label - prediction) ** 2 + noise) / 2).mean()
        return sum(self._loss(prediction + draw * noise, label) for draw in ops.standard_normal((_SAMPLES,))) / _SAMPLES

    def eval_aleatoric_uncertainty(self, eval_data: Tensor) -> Any:
        if self._dataset is None:
            raise ValueError("aleatoric uncertainty needs a 'train_dataset'")
        if self.ale_uncer_model is None:
            self.ale_uncer_model = _WithVariance(self.ale_model, self.num_classes)
            self._train("ale", self.ale_uncer_model, self._noisy_loss)
        return np.square(concrete(self.ale_uncer_model(eval_data)[1])).sum(1)
