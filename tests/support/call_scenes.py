"""Calls that take more than a line, for the tables in fixtures/runtime/calls. Loaded afresh for each `mindspore`."""

import contextlib
import io
import os
import struct
import tempfile
from pathlib import Path
from unittest import mock

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn


def printed(action):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        action()
    return text.getvalue()


def in_folder(action):
    with tempfile.TemporaryDirectory() as folder:
        return action(os.path.realpath(folder))


def plain(value):
    """`value` with each dict as a tuple of its items, which a recording can hold."""
    if isinstance(value, dict):
        return ("dict", *map(plain, value.items()))
    return type(value)(map(plain, value)) if isinstance(value, (tuple, list)) else value


def doubling_hook(cell, inputs, output):
    return output * 2


def weights(cell):
    return [parameter * 1 for parameter in cell.get_parameters()]


def after_zeroing(x, derive):
    """`derive(x)`, as it is once the array that `x` had given out is overwritten."""
    held, derived = x.asnumpy(), derive(x)
    (derived * 1).asnumpy()  # waits for the computation
    held.fill(0)
    return derived


def custom(out_shape, out_dtype, outputs=1):
    """MindSpore reads the source of an operator's function and caches by it, so each gets one of its own."""

    def doubled(x):
        return x * 2 if outputs == 1 else (x * 2,) * outputs

    return ms.ops.Custom(doubled, out_shape, out_dtype, "pyfunc")


def stepped(make, *starts):
    """The weights and the step count after three steps of the optimiser that `make` builds for them."""
    parameters = [ms.Parameter(start, name) for start, name in zip(starts, ("weight", "gamma"))]
    optimizer = make(*parameters)
    for step in range(3):
        optimizer(tuple(weight * 0.5 + step for weight in optimizer.parameters))
    return [weight * 1 for weight in (*parameters, optimizer.global_step)]


def rows(x, y, batch=2):
    return ms.dataset.NumpySlicesDataset({"image": x.asnumpy(), "label": y.asnumpy()}, shuffle=False).batch(batch)


def model(net, **settings):
    return ms.Model(net, nn.MSELoss(), nn.Momentum(net.trainable_params(), 0.1, 0.9), **settings)


def precisions(convert):
    """The dtype that leaves each layer, and the network, after `convert`."""
    seen = []

    class Watched(nn.LayerNorm):
        def construct(self, x):
            seen.append(str((x * self.gamma).dtype))
            return x * self.gamma

    class Watch(nn.Cell):
        def construct(self, x):
            seen.append(str(x.dtype))
            return x * 2

    output = convert(nn.SequentialCell([Watch(), Watched((2,)), Watch()]))(Tensor([[1.0, 2.0]]))
    return [*seen, str(output.dtype)]


def diary(run, stop_at=None):
    """What a callback sees of `run(callback)`."""
    entries = []

    def noting(moment):
        def note(self, context):
            state = context.original_args()
            entries.append(f"{moment} {state.get('cur_epoch_num')} {state.get('cur_step_num')} {'metrics' in state}")
            if moment == "train_step_end" and state.cur_step_num == stop_at:
                context.request_stop()

        return note

    moments = [
        f"{mode}_{part}{edge}"
        for mode in ("train", "eval")
        for part in ("", "epoch_", "step_")
        for edge in ("begin", "end")
    ]
    run(type("Diary", (ms.Callback,), {f"on_{moment}": noting(moment) for moment in moments})())
    return "; ".join(entries)


def events(folder):
    """The events of a summary file as bytes, without their times and without the checksums that depend on those."""
    (path,) = Path(folder).glob("*summary*_MS")
    data, found = path.read_bytes(), []
    while data:
        (length,) = struct.unpack("<Q", data[:8])
        found.append(data[:12] + data[21 : 12 + length])
        data = data[16 + length :]
    return found


def summarised(**values):
    def write(folder):
        with ms.SummaryRecord(folder) as record:
            for step, (plugin, value) in enumerate(values.items()):
                record.add_value(plugin, "tag", value)
                record.record(step)
        return [event.hex() for event in events(folder)]

    return in_folder(write)


def collected(trainer, data, every, **wanted):
    """The step of each event that a SummaryCollector writes, with the tags of its values."""

    def write(folder):
        # In 1.10 and 2.0, the graph of a dataset cannot be written with today's protobuf package.
        collector = ms.SummaryCollector(
            folder, every, collect_specified_data={"collect_dataset_graph": False, **wanted}
        )
        trainer.train(3, data, [collector], dataset_sink_mode=False)
        tags = (b"loss/auto", b"weight/auto", b"bias/auto", b"input_data/auto")
        return [f"{event[13]} {[tag for tag in tags if tag in event]}" for event in events(folder) if b"/auto" in event]

    return in_folder(write)


SCHEMA = {"n": {"type": "int32"}, "s": {"type": "string"}, "x": {"type": "float64"}}
BLOBS = {"d": {"type": "bytes"}, "v": {"type": "float32", "shape": [-1]}, "w": {"type": "int64", "shape": [2, 2]}}


def write_records(path, blobs="", shards=1, count=5, size=2):
    from mindspore.mindrecord import FileWriter

    writer = FileWriter(path, shards)
    writer.set_page_size(1 << 15)
    writer.add_schema({**SCHEMA, **{name: BLOBS[name] for name in blobs}}, "rows")
    writer.add_index(["n", "s"])
    arrays = {"d": b"ab", "v": np.arange(size, dtype=np.float32), "w": np.array([[1, -300], [70000, 2**40]])}
    writer.write_raw_data([{"n": n % 2 - 1, "s": f"é{n}", "x": n / 4, **arrays} for n in range(count)] + [{"n": 1}])
    return writer.commit()


def read_records(path):
    from mindspore.mindrecord import FileReader

    return plain_rows(FileReader(path).get_next())


def plain_rows(found):
    return [str(sorted((key, np.asarray(value).tolist()) for key, value in row.items())) for row in found]


def paged(action):
    def read(folder):
        from mindspore.mindrecord import MindPage

        write_records(f"{folder}/rows")
        page = MindPage(f"{folder}/rows")
        page.category_field = "n"
        return action(page)

    return in_folder(read)


def decoded(layer, x, lengths):
    """A prompt and then one more token through a transformer layer that remembers."""
    mask = Tensor(np.tri(x.shape[1], dtype=np.float16)[None].repeat(len(x), 0))
    first = layer.add_flags_recursive(is_first_iteration=True)(
        x, mask, init_reset=Tensor([False]), batch_valid_length=lengths
    )
    layer.add_flags_recursive(is_first_iteration=False)
    return first[0], layer(x[:, :1] * 2, mask[:, :1], init_reset=Tensor([True]), batch_valid_length=lengths)


def on_one_device(build):
    """Layers with experts ask for the size of the cluster, which real MindSpore knows only after `init()`."""
    with mock.patch("mindspore.communication.management.get_group_size", return_value=1):
        return build()


def as_if_on_gpu(build):
    """Quantisation refuses to be set up for the CPU. Its layers can be built, and some run, all the same."""
    real = ms.context.get_context
    with mock.patch.object(ms.context, "get_context", lambda key: "GPU" if key == "device_target" else real(key)):
        return build()


class Rounding(nn.Cell):
    """Stands in for an observer, whose operators have no CPU kernel."""

    def __init__(self, **settings):
        super().__init__()

    def construct(self, x):
        return ms.ops.Floor()(x * 4) / 4


def rounding():
    from mindspore.nn.layer.quant import QuantConfig

    preset = nn.FakeQuantWithMinMaxObserver.partial_init.__func__(Rounding)
    return QuantConfig(preset, preset)


class Blocks(nn.Cell):
    def __init__(self):
        super().__init__()
        convolutions = [
            nn.Conv2dBnAct(1, 2, 2, has_bn=True, activation="hswish"),
            nn.Conv2dBnAct(2, 2, 1, has_bias=True),
        ]
        self.body, self.head = nn.SequentialCell(convolutions), nn.DenseBnAct(50, 2, activation="relu")
        self.add = ms.ops.Add()


def without_noise(action):
    """With every normal draw at one standard deviation above the mean, as no two random streams agree."""

    def draw(shape, mean, stddev, seed=None):
        return ms.ops.ones(shape, ms.float32) * stddev + mean

    if ms.__spec__.origin == "msrewrite runtime":
        patch = mock.patch(
            "msrewrite.runtime.api.ops.random.generator", lambda *seeds: mock.Mock(standard_normal=np.ones)
        )
    else:
        homes = [home for home in (ms.ops.composite, ms.ops) if hasattr(home, "normal")]
        patch = contextlib.ExitStack()
        for home in homes:
            patch.enter_context(mock.patch.object(home, "normal", draw))
    with patch:
        return action()


def seeded(build):
    np.random.seed(0)
    return build()


def hybrid():
    @(getattr(ms.ops, "kernel", None) or ms.ops.ms_hybrid)
    def weighted(a, b):
        c = output_tensor(a.shape, a.dtype)  # noqa: F821
        for i, j in grid(a.shape):  # noqa: F821
            c[i, j] = a[i, j] * b[j] + exp(a[i, j]) + sqrt(abs(b[j]))  # noqa: F821
        return c

    return weighted


def dynamic_rnn(x, lstm):
    """DynamicRNN with the weights of an LSTM layer, whose gates (i, f, g, o) it takes in the order (i, g, f, o)."""
    from_input, from_hidden, *biases = (parameter.asnumpy() for parameter in lstm.get_parameters())
    order = np.arange(len(from_input)).reshape(4, -1)[[0, 2, 1, 3]].ravel()
    matrix, start = np.hstack([from_input, from_hidden])[order].T, np.zeros((1, x.shape[1], lstm.hidden_size), "f")
    return ms.ops.DynamicRNN()(x, Tensor(matrix), Tensor(sum(biases)[order]), None, Tensor(start), Tensor(start))[0]


def mean_statistics_of_samples(x):
    """The moving mean and variance of a BatchNorm for each sample alone, averaged over the samples."""
    norms = [nn.BatchNorm2d(x.shape[1]).set_train() for _ in range(len(x))]
    for position, norm in enumerate(norms):
        norm(x[position : position + 1])
    return [sum(getattr(norm, name) for norm in norms) / len(x) for name in ("moving_mean", "moving_variance")]
