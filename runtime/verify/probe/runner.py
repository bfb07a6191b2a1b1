"""One network under test, and the passes that can be made through it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from .hooks import UserCode, patch, tracing
from .indices import IndexWatch
from .layers import LayerRecorder, intake_of, normalises_batches
from .messages import UNCHANGED, BuiltNetwork, Leaf, PassRequest, PassResult, SideFailure
from .randomness import SharedRandomness
from .values import describe, dtype_name, is_float, is_tensor, leaves, noise, to_array
from .weights import NetworkWeights, jittered

_OUTPUT_SIZE = 4_194_301
_GRADIENT_SIZE = 2039


class Instruments(NamedTuple):
    """MindSpore, and the patches on it that all networks of a process share."""

    ms: Any
    user: UserCode
    randomness: SharedRandomness
    indices: IndexWatch

    @classmethod
    def install(cls, ms: Any, user: UserCode, undo: ExitStack) -> Instruments:
        is_runtime = type(ms).__module__.startswith("msrewrite")
        return cls(ms, user, SharedRandomness(ms, user, undo, is_runtime), IndexWatch(ms, undo, is_runtime))


class NetworkRunner:
    """A Cell, or any function of tensors."""

    def __init__(self, network: Any, instruments: Instruments, built: Sequence[Any] = ()) -> None:
        """`built`: every Cell made along with it. Those kept in a plain list have weights to share as well."""
        self._network = network
        self._ms, self._user, self._randomness, self._indices = instruments
        self.layers = list(network.cells_and_names()) if isinstance(network, self._ms.nn.Cell) else []
        self._paths = {id(layer): path for path, layer in self.layers}
        strays = [layer for layer in built if id(layer) not in self._paths]
        self.weights = NetworkWeights(self._ms, self.layers, strays)
        self._half_precision = False
        self.fault = SideFailure("")
        """Where the last pass raised."""

    def blueprint(self, settings_read: Sequence[str] = ()) -> BuiltNetwork:
        signature = inspect.signature(self._network.construct if self.layers else self._network)
        arguments = [
            name
            for name, argument in signature.parameters.items()
            if argument.default is argument.empty and argument.kind not in (argument.VAR_KEYWORD, argument.KEYWORD_ONLY)
        ]
        return BuiltNetwork(
            *self.weights.describe(),
            arguments,
            list(filter(None, (intake_of(layer) for _, layer in self.layers))),
            list(settings_read),
            starts_training=any(layer.training for _, layer in self.layers),
            batch_norms=sum(normalises_batches(layer) for _, layer in self.layers),
        )

    def run(self, trial: PassRequest) -> PassResult:
        recorder = LayerRecorder(self._user, self._paths)

        def call(inputs: list[Any]) -> Any:
            with ExitStack() as stack:
                if trial.traced:
                    stack.enter_context(tracing(recorder.on_call))
                run = functools.partial(self._network, *inputs)
                return recorder.call(self._network, run, inputs) if trial.traced and not self.layers else run()

        with self._prepared(trial, recorder.call if trial.traced else None) as (inputs, saved):
            self._indices.is_on = True
            given = {f"input {index + 1}": item for index, item in enumerate(inputs)}
            before = _contents(given)
            result = call(inputs)
            outcome = self._outcome(result)
            effects = _changes(before, given)
            listed = {name: held.parameter for name, held in self.weights.listed.items() if name in saved}
            state = _changes(saved, listed)
            repeated: list[Leaf] = []
            if trial.again is not None:
                kept = {"the first call's output": result}
                before = _contents(kept)
                repeated = self._outcome(call(self._tensor(trial.again, trial))).values
                effects += _changes(before, kept)
            return outcome._replace(
                effects=effects, state=state, repeated=repeated, calls=recorder.calls, index_limit=self._indices.limit
            )

    def calibrate(self, trial: PassRequest) -> PassResult:
        """Find the gains at which each convolution and dense layer gives outputs of about 1, at any depth."""
        names = {id(held.parameter): name for name, held in self.weights.all.items()}
        gains: dict[str, float] = {}

        def normalise(layer: Any, run: Callable[[], Any], arguments: Any) -> Any:
            result, intake = run(), intake_of(layer)
            if not (intake and intake.kind in ("convolution", "dense") and is_tensor(result)):
                return result
            own = [names[id(p)] for p in layer.get_parameters(expand=False) if id(p) in names]
            if not own or own[0] in trial.kept:
                return result
            if own[0] not in gains:
                size = float(np.sqrt(np.mean(np.square(to_array(result), dtype=np.float64))))
                gains.update(dict.fromkeys(own, 1 / size if 1e-6 < size < 1e6 else 1.0))
            return result * gains[own[0]]

        with self._prepared(trial, None if trial.gains is None else normalise) as (inputs, _):
            self._indices.is_on = True
            return self._outcome(self._network(*inputs))._replace(gains=gains, index_limit=self._indices.limit)

    def differentiate(self, trial: PassRequest) -> PassResult:
        """The gradients of a random projection of the outputs, for float inputs and trainable parameters."""
        ms = self._ms
        trained = {name: held.parameter for name, held in self.weights.listed.items() if held.parameter.requires_grad}
        trained = {name: parameter for name, parameter in trained.items() if is_float(parameter) and "#" not in name}
        with self._prepared(trial, None) as (inputs, _):
            free = [index for index, value in enumerate(inputs) if is_float(value)]

            def loss(*values: Any) -> Any:
                given = dict(zip(free, values))
                result = self._network(*[given.get(index, value) for index, value in enumerate(inputs)])
                terms = [
                    (leaf.astype(ms.float32) * ms.Tensor(noise(f"loss {label}", tuple(leaf.shape)))).sum()
                    for label, leaf in leaves(result)
                    if is_float(leaf)
                ]
                return sum(terms[1:], terms[0])

            gradient = ms.ops.GradOperation(get_all=bool(free), get_by_list=bool(trained))
            weights = [ms.ParameterTuple(trained.values())] if trained else []
            found = gradient(loss, *weights)(*[inputs[index] for index in free]) if free or trained else None
            labels = [*(f"input {index + 1}" for index in free), *trained]
            values = [describe(label, leaf, _GRADIENT_SIZE) for label, (_, leaf) in zip(labels, leaves(found))]
            return PassResult(values, self._half_precision)

    def _outcome(self, result: Any) -> PassResult:
        return PassResult([describe(label, leaf, _OUTPUT_SIZE) for label, leaf in leaves(result)], self._half_precision)

    @contextmanager
    def _prepared(
        self, trial: PassRequest, watcher: Callable[..., Any] | None
    ) -> Iterator[tuple[list[Any], dict[str, np.ndarray]]]:
        """Set weights, mode and seeds. Gives the inputs, and the parameters' values that are put back afterwards."""
        self.fault, self._half_precision, self._indices.limit = SideFailure(""), False, None
        with ExitStack() as undo, np.errstate(all="ignore"):
            self.weights.prepare(trial)
            saved = self.weights.save(frozen_only=trial.again is None)
            undo.callback(self.weights.restore, saved)
            undo.callback(setattr, self._indices, "is_on", False)
            if self.layers and trial.training is not None:
                self._network.set_train(trial.training)
            for _, layer in self.layers if trial.fixed_norms else ():
                if normalises_batches(layer):
                    layer.set_train(False)
            patch(undo, self._ms.nn.Cell, "__call__", functools.partial(self._call_layer, watcher))
            self._randomness.restart(trial.seed, disturbed=bool(trial.jitter))
            yield self._tensor(trial.inputs, trial), saved

    def _call_layer(self, watcher: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
        run = functools.partial(original, *args, **kwargs)
        layer, args = args[0], args[1:]
        intake = intake_of(layer) if args and is_tensor(args[0]) and "int" in dtype_name(args[0]) else None
        if intake and intake.kind == "embedding":
            self._indices.note(args[0], intake.width)
        try:
            result = watcher(layer, run, (args, kwargs)) if watcher else run()
        except Exception:
            if self.fault.layer is None:
                given = tuple(int(size) for size in args[0].shape) if args and is_tensor(args[0]) else ()
                self.fault = SideFailure("", layer=self._paths.get(id(layer)), intake=intake_of(layer), given=given)
            self.fault = self.fault._replace(index_limit=self._indices.limit)
            raise
        self._half_precision |= is_tensor(result) and dtype_name(result).endswith("float16")
        return result

    def _tensor(self, value: Any, trial: PassRequest) -> Any:
        if isinstance(value, np.ndarray):
            return self._ms.Tensor(jittered(value, "input", trial.jitter, trial.exact).copy())
        if type(value) is dict:
            return {key: self._tensor(item, trial) for key, item in value.items()}
        return type(value)(self._tensor(item, trial) for item in value) if type(value) in (tuple, list) else value


def _contents(values: dict[str, Any]) -> dict[str, Any]:
    """A copy of each leaf that can be compared later."""
    found = (pair for name, value in values.items() for pair in leaves(value, name))
    return {label: to_array(leaf).copy() if is_tensor(leaf) else describe(label, leaf, 1)[:3] for label, leaf in found}


def _changes(before: dict[str, Any], values: dict[str, Any]) -> list[Leaf]:
    """Each leaf as it is now, or a mark that it is as it was."""

    def is_unchanged(label: str, leaf: Any) -> bool:
        was = before.get(label)
        if not (is_tensor(leaf) and isinstance(was, np.ndarray)):
            return not isinstance(was, np.ndarray) and was == describe(label, leaf, 1)[:3]
        now = to_array(leaf)
        return now.shape == was.shape and (np.array_equal(now, was) or np.allclose(now, was, 1e-6, 0, equal_nan=True))

    return [
        Leaf(label, UNCHANGED, (), None) if is_unchanged(label, leaf) else describe(label, leaf, _GRADIENT_SIZE)
        for name, value in values.items()
        for label, leaf in leaves(value, name)
    ]
