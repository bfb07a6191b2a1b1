"""The Model: the loops that train and evaluate a network."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...core import NotImplementedInRuntime, Tensor, export
from ...core.arguments import typed, whole
from ...core.registry import adapt_methods, member
from ...kernels.arrays import one_of
from ..common.context import GRAPH_MODE, get_auto_parallel_context, get_context, mode
from ..common.metrics.base import get_metrics
from ..common.metrics.scores import Loss
from ..nn.cell import Cell
from ..nn.wrappers import WithEvalCell, WithLossCell
from .callbacks import CallbackManager, Progress, RunContext
from .feeding import DatasetHelper, checked_sink_size, first_row
from .mixed_precision import build_train_network

Tell = Callable[[str], None]
_PRECISION_OPTIONS = ("loss_scale_manager", "keep_batchnorm_fp32")


def _sinks(asked: bool) -> bool:
    """The CPU has nothing to sink to, so there MindSpore ignores the request."""
    return typed("dataset_sink_mode", asked, bool) and get_context("device_target") != "CPU"


@contextmanager
def _telling(callbacks: Any, progress: Progress) -> Iterator[tuple[Tell, RunContext]]:
    context = RunContext(progress)
    with CallbackManager(callbacks) as manager:
        progress.list_callback = manager._callbacks
        yield lambda moment: getattr(manager, f"on_{moment}")(context), context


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
        amp_level: str = "O0",
        boost_level: str = "O0",
        **options: Any,
    ) -> None:
        self._network, self._loss_fn, self._optimizer = typed("network", network, Cell), loss_fn, optimizer
        for name in options:
            one_of("an option", name, (*_PRECISION_OPTIONS, "boost_config_dict", "acc_level"))
        self._amp_level, self._boost_level = amp_level, options.get("acc_level", boost_level)
        self._loss_scale_manager, self._metrics = options.get("loss_scale_manager"), metrics
        self._precision_options = {name: options[name] for name in _PRECISION_OPTIONS if name in options}
        if optimizer is None and (amp_level != "O0" or self._loss_scale_manager is not None):
            raise ValueError("'amp_level' and 'loss_scale_manager' need an optimiser")
        self._parallel_mode, self._device_number = map(get_auto_parallel_context, ("parallel_mode", "device_num"))
        self._train_network = self._build_train_network()
        self._predict_network, self._eval_network = network, eval_network
        self._build_eval_network(metrics, eval_network, eval_indexes)

    train_network = property(lambda self: self._train_network)
    eval_network = property(lambda self: self._eval_network)
    predict_network = property(lambda self: self._predict_network)

    def _build_train_network(self) -> Cell:
        if self._optimizer is None:
            return self._network if self._loss_fn is None else WithLossCell(self._network, self._loss_fn)
        levels = (self._amp_level, self._boost_level)
        return build_train_network(self._network, self._optimizer, self._loss_fn, *levels, **self._precision_options)

    def _build_eval_network(self, metrics: Any, eval_network: Any, eval_indexes: Any) -> None:
        self._metric_fns, self._eval_indexes = get_metrics(metrics), eval_indexes
        if self._metric_fns and eval_network is None:
            if self._loss_fn is None:
                raise ValueError("a Model with metrics needs 'loss_fn' or 'eval_network'")
            self._eval_network = WithEvalCell(self._network, self._loss_fn, self._amp_level in ("O2", "O3", "auto"))
            self._eval_indexes = [0, 1, 2]
        elif eval_indexes is not None and not (isinstance(eval_indexes, list) and len(eval_indexes) == 3):
            raise ValueError("'eval_indexes' must list the places of the loss, the prediction and the label")

    def build(self, train_dataset: Any = None, valid_dataset: Any = None, **sizes: int) -> None:
        """There is nothing to compile in advance."""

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
            parallel_mode=self._parallel_mode,
            device_number=self._device_number,
            train_dataset_element=None,
        )
        rows = DatasetHelper(train_dataset, sunk, size, epoch_num=-1)
        self._train_network.set_train()
        self._backbone_is_train = True
        with _telling(callbacks, progress) as (tell, context):
            tell("train_begin")
            for number in range(initial_epoch + 1, epoch + 1):
                progress.cur_epoch_num = number
                tell("train_epoch_begin")
                if sunk:
                    self._train_network.set_train()
                self._train_epoch(rows, context, tell)
                due = number in valid_frequency if isinstance(valid_frequency, list) else number % valid_frequency == 0
                if valid_dataset is not None and due:
                    self._validate(valid_dataset, valid_dataset_sink_mode, progress, tell)
                tell("train_epoch_end")
                for key in ("metrics", "eval_results"):
                    progress.pop(key, None)
                if context.get_stop_requested():
                    break
            tell("train_end")

    def _train_epoch(self, rows: DatasetHelper, context: RunContext, tell: Tell) -> None:
        """Compiled code that the data is sunk to runs a whole epoch as one step."""
        progress, stream, manager = context.original_args(), iter(rows), self._loss_scale_manager
        run = rows.sink_size() if progress.dataset_sink_mode and mode() == GRAPH_MODE else 1
        for row in itertools.chain([first_row(stream)], stream):
            progress.cur_step_num += run
            progress.train_dataset_element = row
            if self._loss_fn is not None and len(row) != 2:
                raise ValueError(f"with a 'loss_fn' the dataset must have 2 columns, but it has {len(row)}")
            tell("train_step_begin")
            for turn in range(run):
                progress.net_outputs = self._in_mode(self._train_network, True)(*(next(stream) if turn else row))
            if manager and manager.get_drop_overflow_update() and not progress.dataset_sink_mode:
                manager.update_loss_scale(bool(progress.net_outputs[1]))
            tell("train_step_end")
            if context.get_stop_requested() and not progress.dataset_sink_mode:
                break

    def _in_mode(self, network: Cell, is_train: bool) -> Cell:
        """Only the Model's own change of mode is undone: layers that a callback has frozen stay so."""
        if self._backbone_is_train != is_train:
            self._backbone_is_train = is_train
            network.set_train(is_train)
        return network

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
        self._eval_network.set_train(False)
        self._backbone_is_train = False
        tell("eval_epoch_begin")
        for row in dataset.create_tuple_iterator(num_epochs=1):
            progress.cur_step_num += 1
            tell("eval_step_begin")
            progress.net_outputs = outputs = self._in_mode(self._eval_network, False)(*row)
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
        self._backbone_is_train = False
        return self.predict_network.set_train(False)(*predict_data)

    def __getattr__(self, name: str) -> Any:
        return member("Model", name)


adapt_methods(Model, "Model", "train", "fit", "eval", "build")


@export("ConvertModelUtils")
class ConvertModelUtils:
    @staticmethod
    def convert_to_thor_model(model: Model, *args: Any, **settings: Any) -> Model:
        """Only a Model with the optimiser `nn.thor`, which the runtime lacks, would be converted."""
        return model


@export("export")
def export_network(net: Any, *inputs: Any, file_name: str, file_format: str = "AIR", **options: Any) -> None:
    """Every format holds the compiler's graph, and the runtime has no compiler. AIR needs Ascend besides."""
    one_of("file_format", file_format, ("AIR", "GEIR", "ONNX", "MINDIR"))
    if file_format in ("AIR", "GEIR") and get_context("device_target") != "Ascend":
        raise ValueError("the AIR format can be exported only on Ascend")
    raise NotImplementedInRuntime(f"mindspore.export to {file_format}")
