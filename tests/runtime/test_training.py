"""What training does on devices other than the CPU, and the files that it shares with real MindSpore."""

import json
import struct
import subprocess
import zlib

import numpy as np
import pytest

from msrewrite.runtime import NotImplementedInRuntime, running_as
from support import REPOSITORY, call_tables, real_python


def counting(ms):
    return ms.dataset.NumpySlicesDataset(np.arange(3.0, dtype=np.float32), shuffle=False)


@pytest.mark.parametrize(
    ("release", "mode", "arguments", "expected"),
    [
        ("1.10", 0, {}, [(3, 2), (6, 2)]),
        ("2.0", 0, {}, [(1, 0), (2, 1), (3, 2), (4, 0), (5, 1), (6, 2)]),
        ("2.0", 0, {"dataset_sink_mode": True, "sink_size": 2}, [(2, 1), (4, 0)]),
        ("2.0", 1, {"dataset_sink_mode": True, "sink_size": 2}, [(1, 0), (2, 1), (3, 2), (4, 0)]),
    ],
)
def test_sinking_decides_when_callbacks_run(release, mode, arguments, expected):
    with running_as(release) as ms:
        seen = []

        class Watch(ms.Callback):
            def step_end(self, run_context):
                state = run_context.original_args()
                seen.append((state.cur_step_num, int(state.net_outputs)))

        ms.set_context(mode=mode, device_target="Ascend")
        ms.Model(ms.nn.ReLU()).train(2, counting(ms), Watch(), **arguments)
    assert seen == expected


def test_the_third_argument_of_data_sink_changed_its_meaning():
    with running_as("1.10") as ms:
        step = ms.data_sink(int, counting(ms), 2)
        assert [step(), step()] == [0, 1]
        with pytest.raises(RuntimeError, match="2 steps"):
            step()
    with running_as("2.0") as ms:
        step = ms.data_sink(int, counting(ms), 2)
        assert [step(), step()] == [1, 0]


def test_a_source_that_is_used_up_is_an_error_and_not_an_endless_wait():
    with running_as("2.0") as ms, pytest.raises(ValueError, match="used up"):
        ms.Model(ms.nn.ReLU()).train(2, ms.dataset.GeneratorDataset(iter([np.ones(1, np.float32)]), ["x"]))


def test_the_bounds_of_shapes_that_vary():
    with running_as("1.10") as ms:
        data = ms.dataset.GeneratorDataset([(np.ones((1, 4)),), (np.ones((3, 2)),)], ["x"])
        assert ms.DatasetHelper(data).dynamic_min_max_shapes() == ([[1, 2]], [[3, 4]])


def test_a_graph_cannot_be_exported():
    with running_as("2.0") as ms, pytest.raises(NotImplementedInRuntime, match="MINDIR"):
        ms.export(ms.nn.ReLU(), ms.Tensor([1.0]), file_name="net", file_format="MINDIR")


def test_an_image_from_a_summary_operator_is_recorded_as_a_png(tmp_path):
    with running_as("2.0") as ms, ms.SummaryRecord(str(tmp_path)) as record:
        ms.ops.ImageSummary()("two", ms.Tensor([0.0, 1.0]).reshape(2, 1, 1, 1))
        record.record(1)
    png = next(tmp_path.iterdir()).read_bytes().partition(b"\x89PNG\r\n\x1a\n")[2]
    assert struct.unpack(">II", png[8:16]) == (2, 1)
    assert zlib.decompressobj().decompress(png.partition(b"IDAT")[2]) == bytes([0, 0, 0, 0, 255, 255, 255])


def test_a_damaged_record_file_is_named(tmp_path):
    with running_as("2.0"):
        scene = call_tables.namespace()["scene"]
        scene.write_records(str(tmp_path / "rows"))
        (tmp_path / "rows").write_bytes(b"not a header")
        with pytest.raises(RuntimeError, match="rows: the MindRecord file is damaged"):
            scene.read_records(str(tmp_path / "rows"))


EXCHANGE = """
import json, sys
import call_scenes
for name, settings in json.loads(sys.argv[1]).items():
    call_scenes.write_records("real-" + name, **settings)
    print(json.dumps(call_scenes.read_records("runtime-" + name + "0" * ("shards" in settings))))
"""


@pytest.mark.mindspore
@pytest.mark.parametrize("release", call_tables.RELEASES)
def test_real_mindspore_and_the_runtime_read_each_others_records(release, tmp_path, monkeypatch):
    files = {
        "plain": {},
        "one": {"blobs": "w"},
        "all": {"blobs": "dvw", "shards": 2},
        "pages": {"blobs": "v", "size": 3000},
    }
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "tests" / "support"))
    with running_as(release):
        scene = call_tables.namespace()["scene"]
        for name, settings in files.items():
            scene.write_records(f"runtime-{name}", **settings)
        command = [real_python(release), "-B", "-c", EXCHANGE, json.dumps(files)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=100).stdout.splitlines()
        for (name, settings), line in zip(files.items(), lines[-len(files) :]):
            ours = scene.read_records(f"real-{name}" + "0" * ("shards" in settings))
            assert len(ours) == 5
            assert json.loads(line) == ours
