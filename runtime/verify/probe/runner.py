"""One network under test, and the passes that can be made through it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from .hooks import UserCode, patch, tracing
from .layers import LayerRecorder, intake_of
from .messages import BuiltNetwork, PassRequest, PassResult, SideFailure
from .randomness import SharedRandomness
from .values import describe, dtype_name, is_tensor, leaves, noise, to_array
from .weights import describe_slot, filling, find_slots, jittered

_OUTPUT_SIZE = 4_194_301
_GRADIENT_SIZE = 2039


class NetworkRunner:
    """A Cell, or any function of tensors."""

    def __init__(
        self, ms: Any, network: Any, user: UserCode, randomness: SharedRandomness, built: Sequence[Any] = ()
    ) -> None:
        """`built`: every Cell made along with it. Those kept in a plain list have weights to share as well."""
        self._ms, self._network, self._user, self._randomness = ms, network, user, randomness
        self.layers = list(network.cells_and_names()) if isinstance(network, ms.nn.Cell) else []
        self._paths = {id(layer): path for path, layer in self.layers}
        self.slots = find_slots(self.layers)
        strays = find_slots([("", layer) for layer in built if id(layer) not in self._paths])
        listed = {id(slot.parameter) for slot in self.slots.values()}
        self._strays = {f"stray {name}": slot for name, slot in strays.items() if id(slot.parameter) not in listed}
        self._filled: object = None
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
        intakes = list(filter(None, (intake_of(layer) for _, layer in self.layers)))
        weights = [describe_slot(name, slot) for name, slot in self.slots.items()]
        return BuiltNetwork(weights, arguments, intakes, list(settings_read))

    def run(self, trial: PassRequest) -> PassResult:
        recorder = LayerRecorder(self._user, self._paths)
        with self._prepared(trial, recorder.call if trial.traced else None) as inputs, ExitStack() as stack:
            if trial.traced:
                stack.enter_context(tracing(recorder.on_call))
            call = functools.partial(self._network, *inputs)
            result = recorder.call(self._network, call, inputs) if trial.traced and not self.layers else call()
            state = [
                describe(name, slot.parameter, _GRADIENT_SIZE)
                for name, slot in self.slots.items()
                if trial.training and not slot.parameter.requires_grad
            ]
            return self._outcome(result)._replace(state=state, calls=recorder.calls)

    def calibrate(self, trial: PassRequest) -> PassResult:
        """Find the gains at which each convolution and dense layer gives outputs of about 1, at any depth."""
        names = {id(slot.parameter): name for name, slot in {**self.slots, **self._strays}.items()}
        gains: dict[str, float] = {}

        def normalise(layer: Any, run: Callable[[], Any], arguments: Any) -> Any:
            result, intake = run(), intake_of(layer)
            if not (intake and intake.kind in ("convolution", "dense") and is_tensor(result)):
                return result
            own = [names[id(p)] for p in layer.get_parameters(expand=False) if id(p) in names]
            if not own:
                return result
            if own[0] not in gains:
                size = float(np.sqrt(np.mean(np.square(to_array(result), dtype=np.float64))))
                gains.update(dict.fromkeys(own, 1 / size if 1e-6 < size < 1e6 else 1.0))
            return result * gains[own[0]]

        with self._prepared(trial, None if trial.gains is None else normalise) as inputs:
            return self._outcome(self._network(*inputs))._replace(gains=gains)

    def differentiate(self, trial: PassRequest) -> PassResult:
        """The gradients of a random projection of the outputs, for float inputs and trainable parameters."""
        ms = self._ms
        trained = {name: slot.parameter for name, slot in self.slots.items() if slot.parameter.requires_grad}
        trained = {name: parameter for name, parameter in trained.items() if _is_float(parameter) and "#" not in name}
        with self._prepared(trial, None) as inputs:
            free = [index for index, value in enumerate(inputs) if _is_float(value)]

            def loss(*values: Any) -> Any:
                given = dict(zip(free, values))
                result = self._network(*[given.get(index, value) for index, value in enumerate(inputs)])
                terms = [
                    (leaf.astype(ms.float32) * ms.Tensor(noise(f"loss {label}", tuple(leaf.shape)))).sum()
                    for label, leaf in leaves(result)
                    if _is_float(leaf)
                ]
                return sum(terms[1:], terms[0])

            gradient = ms.ops.GradOperation(get_all=bool(free), get_by_list=bool(trained))
            weights = [ms.ParameterTuple(trained.values())] if trained else []
            found = gradient(loss, *weights)(*[inputs[index] for index in free]) if free or trained else None
            labels = [*(f"input {index + 1}" for index in free), *trained]
            values = [describe(label, leaf, _GRADIENT_SIZE) for label, (_, leaf) in zip(labels, leaves(found))]
            return PassResult(values, [], [], {}, self._half_precision)

    def _outcome(self, result: Any) -> PassResult:
        values = [describe(label, leaf, _OUTPUT_SIZE) for label, leaf in leaves(result)]
        return PassResult(values, [], [], {}, self._half_precision)

    @contextmanager
    def _prepared(self, trial: PassRequest, watcher: Callable[..., Any] | None) -> Iterator[list[Any]]:
        """Set weights, mode and seeds, and give the inputs. What the pass changes in untrained parameters is undone."""
        self.fault, self._half_precision = SideFailure(""), False
        with ExitStack() as undo, np.errstate(all="ignore"):
            self._fill(trial)
            for slot in self.slots.values():
                if not slot.parameter.requires_grad:
                    undo.callback(self.assign, slot.parameter, to_array(slot.parameter).copy())
            if self.layers:
                self._network.set_train(trial.training)
            patch(undo, self._ms.nn.Cell, "__call__", functools.partial(self._call_layer, watcher))
            self._randomness.restart(trial.seed, disturbed=bool(trial.jitter))
            yield [self._tensor(value, trial.jitter) for value in trial.inputs]

    def _call_layer(self, watcher: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
        run = functools.partial(original, *args, **kwargs)
        layer, args = args[0], args[1:]
        try:
            result = watcher(layer, run, (args, kwargs)) if watcher else run()
        except Exception:
            if self.fault.layer is None:
                given = tuple(int(size) for size in args[0].shape) if args and is_tensor(args[0]) else ()
                self.fault = SideFailure("", layer=self._paths.get(id(layer)), intake=intake_of(layer), given=given)
            raise
        self._half_precision |= is_tensor(result) and dtype_name(result).endswith("float16")
        return result

    def _fill(self, trial: PassRequest) -> None:
        wanted = trial.gains, trial.jitter
        if trial.gains is None or wanted == self._filled:
            return
        before = self._filled
        self._filled = None
        for name, slot in {**self.slots, **self._strays}.items():
            gain = trial.gains.get(name, 1.0)
            unchanged = isinstance(before, tuple) and (before[0].get(name, 1.0), before[1]) == (gain, trial.jitter)
            if _is_float(slot.parameter) and not unchanged:
                values = np.asarray(filling(name, tuple(slot.parameter.shape), trial.seed) * np.float32(gain))
                self.assign(slot.parameter, jittered(values, name, trial.jitter))
        self._filled = wanted

    def forget_weights(self) -> None:
        self._filled = None

    def assign(self, parameter: Any, values: np.ndarray) -> None:
        parameter.set_data(self._ms.Tensor(values, parameter.dtype))

    def _tensor(self, value: Any, jitter: float) -> Any:
        if isinstance(value, np.ndarray):
            return self._ms.Tensor(jittered(value, "input", jitter).copy())
        return type(value)(self._tensor(item, jitter) for item in value) if type(value) in (tuple, list) else value


def _is_float(value: Any) -> bool:
    return is_tensor(value) and "float" in dtype_name(value)
