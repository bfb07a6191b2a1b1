"""The Model: the loops that train and evaluate a network."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ...core import NotImplementedInRuntime, Tensor, export
from ...core.arguments import typed, whole
from ...core.registry import adapt_methods, member
from ...kernels.arrays import one_of
from ..common.context import GRAPH_MODE, get_context, mode
from ..common.metrics.base import get_metrics
from ..common.metrics.scores import Loss
from ..nn.cell import Cell
from ..nn.wrappers import WithEvalCell, WithLossCell
from .callbacks import Callback, Progress, RunContext
from .feeding import checked_sink_size, endless
from .steps import TrainOneStepCell

Tell = Callable[[str], None]


def _sinks(asked: bool) -> bool:
    """The CPU has nothing to sink to, so there MindSpore ignores the request."""
    return typed("dataset_sink_mode", asked, bool) and get_context("device_target") != "CPU"


@contextlib.contextmanager
def _telling(callbacks: Any, progress: Progress) -> Iterator[tuple[Tell, RunContext]]:
    listed = callbacks if isinstance(callbacks, list) else [] if callbacks is None else [callbacks]
    progress.list_callback, context = listed, RunContext(progress)
    with contextlib.ExitStack() as stack:
        entered = [stack.enter_context(typed("a callback", callback, Callback)) or callback for callback in listed]

        def tell(moment: str) -> None:
            for callback in entered:
                getattr(callback, f"on_{moment}")(context)

        yield tell, context


@export("Model")
class Model:
    def __init__(
        self,
        network: Cell,
        loss_fn: Any = None,
        optimizer: Any = None,
        metrics: Any = None,
        eval_network: Any = None,
        eval_indexes: Any = None,
    ) -> None:
        self._network, self._loss_fn, self._optimizer = typed("network", network, Cell), loss_fn, optimizer
        with_loss = network if loss_fn is None else WithLossCell(network, loss_fn)
        self.train_network = with_loss if optimizer is None else TrainOneStepCell(with_loss, optimizer).set_train()
        self.predict_network, self.eval_network = network, eval_network
        self._metric_fns, self._eval_indexes = get_metrics(metrics), eval_indexes
        if self._metric_fns and eval_network is None:
            if loss_fn is None:
                raise ValueError("a Model with metrics needs 'loss_fn' or 'eval_network'")
            self.eval_network, self._eval_indexes = WithEvalCell(network, loss_fn), [0, 1, 2]
        elif eval_indexes is not None and not (isinstance(eval_indexes, list) and len(eval_indexes) == 3):
            raise ValueError("'eval_indexes' must list the places of the loss, the prediction and the label")

    def train(
        self,
        epoch: int,
        train_dataset: Any,
        callbacks: Any = None,
        dataset_sink_mode: bool = True,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        self.fit(epoch, train_dataset, None, 1, callbacks, dataset_sink_mode, False, sink_size, initial_epoch)

    def fit(
        self,
        epoch: int,
        train_dataset: Any,
        valid_dataset: Any = None,
        valid_frequency: Any = 1,
        callbacks: Any = None,
        dataset_sink_mode: bool = True,
        valid_dataset_sink_mode: bool = True,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        size, sunk = checked_sink_size(sink_size, train_dataset), _sinks(dataset_sink_mode)
        if whole("initial_epoch", initial_epoch, least=0) >= whole("epoch", epoch) or not size:
            raise ValueError("training needs some data, and 'initial_epoch' to be less than 'epoch'")
        if valid_dataset is not None and not self._metric_fns:
            raise ValueError("a Model without metrics cannot validate")
        typed("valid_frequency", valid_frequency, int, list)
        progress = Progress(
            mode="train",
            train_network=self.train_network,
            network=self._network,
            loss_fn=self._loss_fn,
            optimizer=self._optimizer,
            train_dataset=train_dataset,
            epoch_num=epoch - initial_epoch,
            batch_num=size if dataset_sink_mode else train_dataset.get_dataset_size(),
            dataset_sink_mode=sunk,
            cur_step_num=0,
            parallel_mode="stand_alone",
            device_number=1,
        )
        stream = endless(train_dataset)
        with _telling(callbacks, progress) as (tell, context):
            tell("train_begin")
            for number in range(initial_epoch + 1, epoch + 1):
                progress.cur_epoch_num = number
                tell("train_epoch_begin")
                self._train_epoch(stream, size if sunk else train_dataset.get_dataset_size(), context, tell)
                due = number in valid_frequency if isinstance(valid_frequency, list) else number % valid_frequency == 0
                if valid_dataset is not None and due:
                    self._validate(valid_dataset, valid_dataset_sink_mode, progress, tell)
                tell("train_epoch_end")
                for key in ("metrics", "eval_results"):
                    progress.pop(key, None)
                if context.get_stop_requested():
                    break
            tell("train_end")

    def _train_epoch(self, stream: Iterator[Any], size: int, context: RunContext, tell: Tell) -> None:
        """Compiled code that the data is sunk to runs a whole epoch as one step."""
        progress = context.original_args()
        run = size if progress.dataset_sink_mode and mode() == GRAPH_MODE else 1
        for _ in range(size // run):
            progress.cur_step_num += run
            progress.train_dataset_element = row = tuple(next(stream))
            if self._loss_fn is not None and len(row) != 2:
                raise ValueError(f"with a 'loss_fn' the dataset must have 2 columns, but it has {len(row)}")
            tell("train_step_begin")
            for turn in range(run):
                progress.net_outputs = self.train_network.set_train()(*(next(stream) if turn else row))
            tell("train_step_end")
            if context.get_stop_requested():
                break

    def _validate(self, dataset: Any, sink_mode: bool, progress: Progress, tell: Tell) -> None:
        """The callbacks of a fit see one state throughout, so the training's part of it is put back afterwards."""
        training = {key: progress[key] for key in ("mode", "cur_step_num", "batch_num", "dataset_sink_mode")}
        outputs, metrics = progress.net_outputs, self._evaluate(dataset, sink_mode, progress, tell)
        last_loss = Loss()(progress.net_outputs[self._eval_indexes[0]]) if self._eval_indexes else None
        progress.update(training, net_outputs=outputs, eval_results={**metrics, "eval_loss": last_loss})

    def eval(self, valid_dataset: Any, callbacks: Any = None, dataset_sink_mode: bool = True) -> dict[str, Any]:
        if not self._metric_fns:
            raise ValueError("a Model without metrics cannot evaluate")
        progress = Progress(network=self._network)
        with _telling(callbacks, progress) as (tell, _):
            return self._evaluate(valid_dataset, dataset_sink_mode, progress, tell)

    def _evaluate(self, dataset: Any, sink_mode: bool, progress: Progress, tell: Tell) -> dict[str, Any]:
        progress.update(mode="eval", eval_network=self.eval_network, valid_dataset=dataset, cur_step_num=0)
        progress.update(batch_num=dataset.get_dataset_size(), dataset_sink_mode=_sinks(sink_mode))
        for metric in self._metric_fns.values():
            metric.clear()
        tell("eval_begin")
        tell("eval_epoch_begin")
        for row in dataset.create_tuple_iterator(num_epochs=1):
            progress.cur_step_num += 1
            tell("eval_step_begin")
            progress.net_outputs = outputs = self.eval_network.set_train(False)(*row)
            tell("eval_step_end")
            self._measure((outputs,) if isinstance(outputs, Tensor) else outputs)
        tell("eval_epoch_end")
        progress.metrics = {name: metric.eval() for name, metric in self._metric_fns.items()}
        tell("eval_end")
        return progress.metrics

    def _measure(self, outputs: tuple[Any, ...]) -> None:
        for metric in self._metric_fns.values():
            places = self._eval_indexes and self._eval_indexes[slice(1) if isinstance(metric, Loss) else slice(1, 3)]
            metric.update(*(outputs[place] for place in places or range(len(outputs))))

    def predict(self, *predict_data: Any) -> Any:
        return self.predict_network.set_train(False)(*predict_data)

    def __getattr__(self, name: str) -> Any:
        return member("Model", name)


adapt_methods(Model, "Model", "train", "fit", "eval")


@export("export")
def export_network(net: Any, *inputs: Any, file_name: str, file_format: str = "AIR", **options: Any) -> None:
    """Every format holds the compiler's graph, and the runtime has no compiler. AIR needs Ascend besides."""
    one_of("file_format", file_format, ("AIR", "GEIR", "ONNX", "MINDIR"))
    if file_format in ("AIR", "GEIR") and get_context("device_target") != "Ascend":
        raise ValueError("the AIR format can be exported only on Ascend")
    raise NotImplementedInRuntime(f"mindspore.export to {file_format}")
