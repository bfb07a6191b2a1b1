"""What a probe's code can name, besides its inputs."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable
from typing import Any

import mindspore as ms
import mindspore.dataset as ds
import mindspore.numpy as mnp  # noqa: F401
import numpy as np
from mindspore import Parameter, Tensor, nn, ops
from mindspore import dtype as mstype  # noqa: F401
from mindspore.common import initializer as init
from mindspore.dataset import text, transforms, vision  # noqa: F401
from mindspore.mindrecord import FileWriter
from PIL import Image

from .summary import Sample


def wave(*shape: int) -> np.ndarray:
    """Fixed, irregular float32 numbers between -1 and 1."""
    return np.sin(np.arange(1, np.prod(shape) + 1) ** 1.5).reshape(shape).astype(np.float32)


def gradient(function: Callable[..., Any], *inputs: Any) -> Any:
    class Net(nn.Cell):
        def construct(self, *arguments: Any) -> Any:
            output = function(*arguments)
            output = output[0] if isinstance(output, tuple) else output
            return output * Tensor(wave(*output.shape or (1,)).reshape(output.shape) + 2, output.dtype)

    return ops.GradOperation(get_all=True)(Net())(*inputs)


def loaded(cell: nn.Cell, training: bool = False) -> nn.Cell:
    """`cell` with the same positive weights on every release."""
    for parameter in cell.get_parameters():
        parameter.set_data(Tensor(wave(*parameter.shape) / 4 + 0.3, parameter.dtype))
    return cell.set_train(training)


def initial(cell: nn.Cell) -> dict[str, Sample]:
    return {name: Sample(parameter.init_data()) for name, parameter in cell.parameters_and_names()}


def drawn(initialiser: Any) -> Sample:
    return Sample(init.initializer(initialiser, (32, 16, 3, 3), ms.float32).init_data())


def stepped(build: Callable[[list[Parameter]], nn.Optimizer]) -> Any:
    """How far three steps move two weights, and the names under which the optimiser is checkpointed."""
    weights = [Parameter(Tensor(wave(3, 4)), name="weight"), Parameter(Tensor(wave(4)), name="bias")]
    optimiser = build(weights)
    for step in range(3):
        optimiser((Tensor(wave(3, 3, 4)[step]), Tensor(wave(3, 4)[step])))
    moved = [weight.asnumpy() - wave(*weight.shape) for weight in weights]
    return moved, ", ".join(sorted(parameter.name for parameter in optimiser.get_parameters()))


def scheduled(schedule: nn.Cell) -> list[Tensor]:
    return [schedule(Tensor(step, ms.int32)) for step in (0, 1, 3, 7, 12)]


def measured(metric: Any, *inputs: Any) -> Any:
    metric.clear()
    metric.update(*inputs)
    return metric.eval()


def picture() -> np.ndarray:
    return (wave(10, 12, 3) * 127 + 128).astype(np.uint8)


def pil() -> Image.Image:
    return Image.fromarray(picture())


def encoded(kind: str = "JPEG") -> np.ndarray:
    file = io.BytesIO()
    pil().save(file, kind)
    return np.frombuffer(file.getvalue(), np.uint8)


def table() -> ds.Dataset:
    columns = {"a": wave(6, 2), "b": np.arange(6, dtype=np.int32), "c": np.arange(6.0)}
    return ds.NumpySlicesDataset(columns, shuffle=False)


def generated(*items: Any) -> ds.Dataset:
    return ds.GeneratorDataset([(item,) for item in items], ["a"], shuffle=False)


def rows(dataset: ds.Dataset) -> list[Any]:
    return list(dataset.create_dict_iterator(num_epochs=1, output_numpy=True))


def recorded(kind: str, value: Any) -> list[Any]:
    """The rows of a MindRecord file that holds `value` in a field of type `kind`."""
    with tempfile.TemporaryDirectory() as folder:
        writer = FileWriter(f"{folder}/data")
        writer.add_schema({"a": {"type": kind}})
        writer.write_raw_data([{"a": value}])
        writer.commit()
        return rows(ds.MindDataset(f"{folder}/data"))
