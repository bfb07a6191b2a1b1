"""Code for 1.2 to 1.9. The results in PORTED were recorded from real 1.5.2 on CPU."""

import pytest

from support.programs import PRELUDE, migrate, run_on_releases
from support.snippets import ported

NAMES = 'import mindspore.dataset as ds\ndata = ds.NumpySlicesDataset({"name": ["a", "bc"]}, shuffle=False)\n'
ROWS = "data.create_tuple_iterator(output_numpy=True, num_epochs=1)"
PORTED = {
    "decoded-item": (f"{NAMES}result = [name.item().decode('utf-8') for name, in {ROWS}]", ["a", "bc"]),
    "decoded-batch": (
        f"{NAMES}data = data.batch(2)\n"
        f"result = [name.decode(errors='ignore') for row in {ROWS} for name in row[0].tolist()]",
        ["a", "bc"],
    ),
    "to-str": (
        f"{NAMES}from mindspore.dataset import text\nresult = [str(text.to_str(row[0])) for row in {ROWS}]",
        ["a", "bc"],
    ),
    "decoded-in-map": (
        f"{NAMES}def length(name):\n    return np.array(len(name.item().decode()))\n"
        f"data = data.map(operations=length)\nresult = [int(row[0]) for row in {ROWS}]",
        [1, 2],
    ),
    "array-from-getitem": (
        "import mindspore.dataset as ds\nclass Pairs:\n    def __len__(self):\n        return 2\n"
        "    def __getitem__(self, index):\n        return np.array([index, 7])\n"
        "data = ds.GeneratorDataset(Pairs(), ['a', 'b'], shuffle=False)\n"
        f"result = [int(column) for row in {ROWS} for column in row]",
        [0, 7, 1, 7],
    ),
}


@pytest.mark.mindspore
def test_a_port_gives_what_1_5_gave(tmp_path):
    ports = {name: (migrate(PRELUDE + code, "2.0..2.10", "1.5").text, False) for name, (code, _) in PORTED.items()}
    for release, results in run_on_releases(dict.fromkeys(("2.0", "2.7", "2.10"), ports), tmp_path).items():
        found = {name: it.get("error") or [item["values"][0] for item in it["result"]] for name, it in results.items()}
        assert found == {name: expected for name, (_, expected) in PORTED.items()}, release


@pytest.mark.parametrize("name", PORTED)
def test_only_code_from_before_the_change_is_ported(name):
    code = PORTED[name][0]
    text, left = ported(code, source="1.5")
    assert text != code
    assert not left
    assert ported(code, source="1.9") == (code, [])


@pytest.mark.parametrize(
    ("code", "last_old", "finding"),
    [
        ("ms.load_checkpoint(path, filter_prefix=['fc.', 'head'])", "1.7", "review earlier-changed-results"),
        ("ms.load_checkpoint(path, filter_prefix=names)", "1.7", "review earlier-changed-results"),
        ("Tensor(0.1)", "1.5", "review earlier-changed-results"),
        ("ms.Parameter([[0.5]], name='w')", "1.5", "review earlier-changed-results"),
        ("nn.LSTM(2, 1)", "1.5", "review earlier-changed-results"),
        ("nn.ReLU().register_backward_hook(show)", "1.6", "review earlier-changed-results"),
        ("ops.ResizeBilinear((2, 2))(Tensor(a, ms.float16))", "1.4", "review earlier-changed-results"),
        ("nn.LSTMCell(2, 1)", "1.5", "manual lstm-cell"),
        ("ds.GeneratorDataset([np.ones((2, 3))], ['a', 'b'])", "1.6", "review array-rows"),
    ],
)
def test_a_change_without_a_port_is_reported_for_the_releases_before_it(code, last_old, finding):
    assert ported(code, source=last_old)[1] == [finding]
    assert ported(code, source=f"1.{int(last_old[2:]) + 1}")[1] == []


@pytest.mark.parametrize(
    ("code", "last_old", "port"),
    [
        (
            "nn.DistributedGradReducer(w, degree=8)",
            "1.9",
            "nn.DistributedGradReducer(w, degree=8, mean=True)",
        ),
        ("ops.MaxPool3D(2, 1, 'valid', 'NCDHW')", "1.4", "ops.MaxPool3D(2, 1, 'valid', data_format='NCDHW')"),
    ],
)
def test_an_old_default_or_position_is_kept(code, last_old, port):
    assert ported(code, source=last_old) == (port, [])


@pytest.mark.parametrize(("source", "gets_mode"), [("1.1", False), ("1.2", False), ("1.3", True)])
def test_only_a_program_that_started_in_graph_mode_gets_it(source, gets_mode):
    assert ("GRAPH_MODE" in ported("ms.set_context(device_id=0)", source=source)[0]) == gets_mode
