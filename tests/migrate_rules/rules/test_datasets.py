import pytest

from support.snippets import ported

PORTS = [
    ('d = d.map(f, "a", column_order=["b", "a"])', 'd = d.map(f, "a").project(["b", "a"])'),
    (
        'd.map(f, "a", None, ["b"], 4, True)',
        'd.map(f, "a", None, num_parallel_workers=4, python_multiprocessing=True).project(["b"])',
    ),
    ('d.map(f, "a", None, None, 4)', 'd.map(f, "a", None, num_parallel_workers=4)'),
    ('d.map(f, "a", "b", columns)', 'd.map(f, "a", "b").project(columns)'),
    ("d.map(f, column_order=None)", "d.map(f)"),
    (
        'd.map(input_columns="a", operations=f, columns_order=["a"])',
        'd.map(input_columns="a", operations=f).project(["a"])',
    ),
    (
        'd = d.map(f,\n          column_order=["b",\n                        "a"])  # last',
        'd = d.map(f)  # last\nd = d.project(["b",\n               "a"])',
    ),
    ("d = d.map(f,\n          column_order=d.names)", "d = d.map(f).project(d.names)"),
    (
        "def load(d, order=None):\n    d = d.map(f, column_order=order)",
        "def load(d, order=None):\n    d = d.map(f)\n    if order is not None:\n        d = d.project(order)",
    ),
    ('data.batch(2, True, 1, g, ["a"])', 'data.batch(2, True, 1, per_batch_map=g, input_columns=["a"])'),
    ("d.batch(2, pad_info=info)", "d.padded_batch(2, pad_info=info)"),
    ("d.batch(2, pad_info={}, max_rowsize=4)", "d.padded_batch(2, pad_info={})"),
    ("d.batch(2, pad_info=None)", "d.batch(2)"),
    ("train_dataset.close_pool()\nf()", "f()"),
    ("train_dataset.to_device().send()", "train_dataset.device_que().send()"),
    ('ds.MindDataset(dataset_file="a")', 'ds.MindDataset(dataset_files="a")'),
    ("vision.Pad([a, b], 0)", "vision.Pad([a, a, b, b], 0)"),
    (
        "p = (1, 2)\nvision.RandomCrop(3, padding=p)",
        "p = (1, 2)\nvision.RandomCrop(3, padding=(p[0], p[0], p[1], p[1]))",
    ),
]

UNCHANGED = [
    "pool.map(f, a, b, c)",
    "executor.map(f, a, b, c, d)",
    'd.map(f, "a", "b", 4)',
    'd.map(f, "a", "b", workers)',
    'd.map(f, "a", None, None)',
    "d.batch(2, True, 4)",
    "class Own:\n    def map(self, column_order): ...\nOwn().map(column_order=1)",
    "database.connection.close_pool()",
    "data.to_device(device)",
    "vision.Pad(2), vision.Pad((2, 2)), vision.Pad((1, 2, 3, 4)), vision.RandomCrop(3), vision.Pad(size // 8)",
    'w = ms.mindrecord.FileWriter("a")\nstatus = w.commit()',
]

REPORTS = [
    ('options = {"column_order": ["a"]}\nd.map(f, **options)', "manual column-order"),
    ('d.map(*arguments, column_order=["a"])', "manual column-order"),
    ('d.map(f, "a", "b", setting)', "review column-order"),
    ("d.batch(2, pad_info=info, per_batch_map=g)", "manual padded-batch"),
    ("done = dataset.close_pool()", "manual dataset-methods"),
    ('ds.GeneratorDataset(rows, ["a"]).set_dynamic_columns({})', "manual dataset-methods"),
    ("vision.Pad(config.padding)", "review vision-pad-pair"),
    ("vision.Pad((f(), g()))", "review vision-pad-pair"),
]


@pytest.mark.parametrize("to", ["2.0", "2.10"])
@pytest.mark.parametrize(("before", "after"), PORTS)
def test_ports(before, after, to):
    assert ported(before, to) == (after, [])


@pytest.mark.parametrize("code", UNCHANGED)
def test_look_alikes_and_sound_calls_stay(code):
    assert ported(code) == (code, [])


@pytest.mark.parametrize(("code", "report"), REPORTS)
def test_reports(code, report):
    assert ported(code, "2.0") == (code, [report])


def test_an_order_that_may_be_none_goes_through_a_helper_inside_an_expression():
    text, left = ported('result = d.map(f, column_order=options.get("order")).batch(2)')
    assert text.endswith('result = project_columns(d.map(f), options.get("order")).batch(2)')
    assert "def project_columns(dataset, columns):" in text and left == []


def test_a_pair_written_for_2_0_keeps_its_meaning():
    assert ported("vision.Pad((1, 2))", source="2.0") == ("vision.Pad((1, 2))", [])


@pytest.mark.parametrize(
    ("code", "after", "left"),
    [
        ("writer.open_and_set_header()\nwriter.commit()", "writer.commit()", []),
        ('w = ms.mindrecord.FileWriter("a")\nok = w.commit() == SUCCESS', None, ["review mindrecord-writer"]),
        ('ds.GraphData("a")', None, ["manual graph-datasets"]),
    ],
)
def test_changes_after_2_0(code, after, left):
    assert ported(code, "2.0") == (code, [])
    assert ported(code, "2.10") == (after or code, left)


def test_an_order_that_may_be_none_is_sound_in_code_for_2_0():
    code = 'd = d.map(f, column_order=["a"] if old else None)'
    assert ported(code, "2.0", source="2.0") == (code, [])
    assert ported(code, "2.10", source="2.0") == ('d = d.map(f)\nif old:\n    d = d.project(["a"])', [])
