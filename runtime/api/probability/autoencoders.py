"""Variational autoencoders, their loss and their training."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, concrete, dtypes, export, ops
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ..nn.arithmetic import OneHot
from ..nn.cell import Cell
from ..nn.dense import Dense
from ..nn.wrappers import WithLossCell
from ..training.adam import Adam
from ..training.steps import TrainOneStepCell
from .bayesian import divergence, sampled


class _Autoencoder(Cell):
    def __init__(self, encoder: Cell, decoder: Cell, hidden_size: int, latent_size: int, num_classes: int = 0) -> None:
        super().__init__()
        self.encoder, self.decoder = typed("encoder", encoder, Cell), typed("decoder", decoder, Cell)
        self.latent_size = whole("latent_size", latent_size)
        self.hidden_size, self.num_classes = whole("hidden_size", hidden_size, least=latent_size), num_classes
        self.dense1, self.dense2 = Dense(hidden_size, latent_size), Dense(hidden_size, latent_size)
        self.dense3 = Dense(latent_size + num_classes, hidden_size)

    def _decode(self, code: Tensor, labels: tuple[Tensor, ...]) -> Tensor:
        return self.decoder(self.dense3(ops.Concat(1)((code, *map(OneHot(depth=self.num_classes or 1), labels)))))

    def construct(self, x: Tensor, *labels: Tensor) -> tuple[Tensor, ...]:
        hidden = self.encoder(x, *labels)
        mean, std = self.dense1(hidden), ops.Exp()(self.dense2(hidden) / 2)
        return self._decode(sampled(mean, std), labels), x, mean, std

    def _generate(self, count: int, shape: Any, *labels: Tensor) -> Tensor:
        if not (isinstance(shape, tuple) and len(shape) == 4 and shape[0] in (-1, whole("generate_nums", count))):
            raise ValueError(f"'shape' must be ({count} or -1, channels, height, width), but got {shape}")
        return self._decode(ops.standard_normal((count, self.latent_size)), labels).reshape(shape)


@export("nn.probability.dpn.VAE")
class VAE(_Autoencoder):
    def generate_sample(self, generate_nums: int, shape: Any) -> Tensor:
        return self._generate(generate_nums, shape)

    def reconstruct_sample(self, x: Tensor) -> Tensor:
        return self(x)[0]


@export("nn.probability.dpn.ConditionalVAE")
class ConditionalVAE(_Autoencoder):
    def generate_sample(self, sample_y: Tensor, generate_nums: int, shape: Any) -> Tensor:
        return self._generate(generate_nums, shape, sample_y)

    def reconstruct_sample(self, x: Tensor, y: Tensor) -> Tensor:
        return self(x, y)[0]


@export("nn.probability.infer.ELBO")
class ELBO(Cell):
    def __init__(self, **priors: str) -> None:
        super().__init__()
        for name, prior in priors.items():
            one_of(name, prior, ["Normal"])

    def construct(self, data: tuple[Tensor, ...], label: Any) -> Tensor:
        rebuilt, x, mean, std = data
        return ((x - rebuilt) ** 2).sum() + divergence(mean, std, 0.0, 1.0)


@export("nn.probability.infer.SVI")
class SVI:
    def __init__(self, net_with_loss: Any, optimizer: Cell) -> None:
        self.net_with_loss, self.loss_fn = net_with_loss, typed("the loss", net_with_loss._loss_fn, ELBO)
        self.optimizer, self._loss = typed("optimizer", optimizer, Cell), 0.0

    def run(self, train_dataset: Any, epochs: int = 10) -> Cell:
        step = TrainOneStepCell(self.net_with_loss, self.optimizer).set_train()
        for _ in range(whole("epochs", epochs)):
            rows = train_dataset.create_dict_iterator(num_epochs=1)
            batches = ((Tensor(row["image"], dtypes.float32), Tensor(row["label"], dtypes.int32)) for row in rows)
            losses, sizes = zip(*((concrete(step(x, label)), len(x)) for x, label in batches))
            self._loss = np.float64(sum(losses)) / sum(sizes)
        return self.net_with_loss.backbone_network

    def get_train_loss(self) -> Any:
        return self._loss


@export("nn.probability.toolbox.VAEAnomalyDetection")
class VAEAnomalyDetection:
    def __init__(self, **parts: Any) -> None:
        self.vae: Any = VAE(**parts)

    def train(self, train_dataset: Any, epochs: int = 5) -> Cell:
        return SVI(WithLossCell(self.vae, ELBO()), Adam(self.vae.trainable_params())).run(train_dataset, epochs)

    def predict_outlier_score(self, sample_x: Tensor) -> Any:
        return np.linalg.norm(concrete(typed("sample_x", sample_x, Tensor) - self.vae.reconstruct_sample(sample_x)))

    def predict_outlier(self, sample_x: Tensor, threshold: float = 100.0) -> Any:
        if typed("threshold", threshold, float) <= 0:
            raise ValueError(f"'threshold' must be positive, but got {threshold}")
        return self.predict_outlier_score(sample_x) >= threshold
