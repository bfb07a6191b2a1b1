import textwrap

import pytest

from msrewrite.migrate_rules import Options, Status, migrate_paths
from msrewrite.releases import V2_10
from support.command import write_files
from support.snippets import HEADER, ported

STEP, VHAT = "review step-outside-optimizer", "adam-vhat"
SCHEMA = 'schema = {"data": {"type": "bytes"}, "label": {"type": "int32"}}\n'


@pytest.mark.parametrize(
    ("code", "finding"),
    [
        ("nn.SGD(weights, [0.1, 0.2]).get_lr()", STEP),
        ("o = nn.Adam(weights, nn.cosine_decay_lr(*a))\nprint(o.get_lr())", STEP),
        ("def log(params):\n    print(params.optimizer.get_lr())", STEP),
        ("def log(params):\n    o = params['optimizer']\n    print(o.get_lr())", STEP),
        ("class Mine(nn.Adam):\n    def show(self):\n        print(self.get_lr())", STEP),
        ("nn.Momentum(weights, 0.1, 0.9).global_step", STEP),
        ("def step(net):\n    return net.optimizer.global_step", STEP),
        ("class Step(nn.TrainOneStepCell):\n    def construct(self):\n        return self.optimizer.global_step", STEP),
        ("nn.Adam(weights).vhat", f"manual {VHAT}"),
        ("def state(opt):\n    return opt.vhat", f"review {VHAT}"),
        ("class Mine(nn.Adam):\n    def state(self):\n        return self.vhat", f"review {VHAT}"),
        ("def load(net):\n    net.load_parameter_slice(None)", "manual removed-cell-methods"),
        ("nn.ReLU().cast_param(a)", "manual removed-cell-methods"),
        ("build().flatten_weights()", "manual removed-cell-methods"),
        ("ops.Custom(kernel, func_type='hybrid')", "review custom-operator-type"),
        ("ops.NPUGetFloatStatus()", "review float-status"),
        ("o = dict(keep_dims=True)\nops.amax(a, **o), f(**o)", "manual renamed-keywords"),
        ("ops.amax(a, **config.options)", "review renamed-keywords"),
        (SCHEMA + "ds.MindDataset(a, columns)", "review record-bytes"),
        (SCHEMA + "d = ds.MindDataset(a)\nd.use_sampler(b)", "review record-bytes"),
    ],
)
def test_site_is_reported(code, finding):
    assert ported(code) == (code, [finding])


@pytest.mark.parametrize(
    "code",
    [
        "nn.SGD(weights, 0.1).get_lr()",
        "scheduler.get_lr(), config.global_step, state.vhat",
        "def set_rate(optimizer):\n    rate = optimizer.get_lr()\n    rate.assign_value(a)",
        "nn.SGD(weights, [0.1, 0.2]).global_step, nn.Lamb(weights, 0.1).global_step",
        "optimizer.global_step.set_data(a)",
        "class Mine(nn.Optimizer):\n    def construct(self, g):\n        return self.global_step",
        "nn.Adam(weights, use_amsgrad=True).vhat",
        "if optimizer.use_amsgrad:\n    print(optimizer.vhat)",
        "class Mine(nn.Adam):\n    def reset(self):\n        self.vhat = a\n        return self.vhat",
        "class Net(nn.Cell):\n    def flatten_weights(self):\n        pass\na.flatten_weights()",
        "class Log(ms.LossMonitor):\n    def __init__(self):\n        self.a = 1\n    step_end = f",
        "class Log(ms.TimeMonitor):\n    def __init__(self):\n        super().__init__(3)",
        "o = dict(axis=1)\nops.amax(a, **o), ops.ReduceMax(**{'keep_dims': True})",
        "o = dict(keep_dims=True)\nk = o.pop('keep_dims')\nops.amax(a, **o)",
        "ds.MindDataset(a)",
        SCHEMA + "t = []\nt += [vision.Decode()]\nt += [f]\nds.MindDataset(a).map(t, 'data')",
        SCHEMA + "class A:\n    def f(self, b):\n        return bytes(b)\nds.MindDataset(a).map(A().f, 'data')",
        SCHEMA + "ds.MindDataset(a, ['label'])",
        SCHEMA + "d = ds.MindDataset(a).shuffle(4)\nd = d.map([vision.Decode(), f], 'data')",
        SCHEMA + "d = ds.MindDataset(a)\nd = d.map(lambda n, b: np.frombuffer(b, np.uint8), ['label', 'data'])",
    ],
)
def test_look_alike_is_left_alone(code):
    assert ported(code) == (code, [])


@pytest.mark.parametrize(
    "code",
    [
        "ops.amax(a, **{'axis': 1, 'KEY': True})",
        "o = dict(axis=1, KEY=True)\nops.amax(a, **o), ops.amax(b, **o)",
        "o = {}\nif b:\n    o['KEY'] = True\nops.amax(a, **o)",
        "o = {}\no.update(KEY=True)\nTensor(a).amax(**o)",
        "def top(t, **options):\n    return ops.amax(t, **options)\ntop(a, KEY=True)",
        "class A:\n    o = {'KEY': True}\n    def f(self):\n        ops.amin(a, **self.o)",
    ],
)
def test_keyword_is_renamed_where_it_is_written(code):
    assert ported(code.replace("KEY", "keep_dims")) == (code.replace("KEY", "keepdims"), [])


def test_flatten_weights_is_deleted_on_any_receiver():
    assert ported("def f(net):\n    if a:\n        net.flatten_weights(8)") == (
        "def f(net):\n    if a:\n        pass",
        [],
    )


def migrated(folder, **files):
    write_files(folder, {f"{name}.py": HEADER + textwrap.dedent(text) for name, text in files.items()})
    report = migrate_paths(folder, Options(V2_10))
    assert [found.message for found in report.findings if found.status is not Status.FIXED] == []
    return {name: (folder / f"{name}.py").read_text() for name in files}


def test_bytes_field_is_known_from_the_writer_in_another_file(project):
    texts = migrated(project, write=SCHEMA, read="d = ds.MindDataset(a).map(len, 'data')\n")
    assert 'ds.MindDataset(a).map(as_uint8, "data")' in texts["read"].replace("'", '"')


def test_time_monitor_is_known_through_a_base_in_another_file(project):
    child = "from base import Base\nclass Log(Base):\n    def step_begin(self, context):\n        print(context)\n"
    texts = migrated(project, base="class Base(ms.TimeMonitor):\n    pass\n", child=child)
    assert "    def on_train_step_begin(self, run_context):\n        self.step_begin(run_context)\n" in texts["child"]
