"""Checkpoint files."""

import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from msrewrite.releases import MEASURED
from msrewrite.runtime import running_as
from msrewrite.runtime.formats import checkpoint_format
from support import real_python


@given(
    st.text("aé模."),
    arrays.arrays(st.sampled_from(["bool", "uint8", "int64", "float16"]), arrays.array_shapes(min_dims=0)),
)
def test_an_array_survives_encoding(name, values):
    found = checkpoint_format.decode(checkpoint_format.encode(name, values))[name]
    assert (found.dtype, found.shape, found.tobytes()) == (values.dtype, values.shape, values.tobytes())


def test_loading_can_pick_parameters_by_prefix(tmp_path):
    with running_as("1.10") as ms:
        net, other = (ms.nn.SequentialCell([ms.nn.Dense(1, 1, value), ms.nn.Dense(1, 1, value)]) for value in (2, 3))
        ms.save_checkpoint(net, str(tmp_path / "net"))
        loaded = ms.load_checkpoint(str(tmp_path / "net.ckpt"), other, filter_prefix="1.")
        assert list(loaded) == ["0.weight", "0.bias"]
        assert [layer.weight.asnumpy().item() for layer in other] == [2, 3]
    assert [path.name for path in tmp_path.iterdir()] == ["net.ckpt"]


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: b"\xff" * 20, lambda data: b"\x08\x01"])
def test_a_damaged_file_is_named(tmp_path, damage):
    path = tmp_path / "damaged.ckpt"
    path.write_bytes(damage(checkpoint_format.encode("w", np.ones(2))))
    with running_as("2.0") as ms, pytest.raises(ValueError, match=r"damaged\.ckpt: the checkpoint is damaged"):
        ms.load_checkpoint(str(path))


@pytest.mark.mindspore
@pytest.mark.parametrize("release", MEASURED, ids=str)
def test_real_mindspore_reads_our_files_and_we_read_its(tmp_path, release):
    program = """
import mindspore as ms
ms.set_context(device_target="CPU")
net = ms.nn.Dense(2, 200)
loaded = ms.load_checkpoint("ours.ckpt", net)
ms.save_checkpoint(net, "real.ckpt", append_dict={"epoch": int(loaded["epoch"].asnumpy()) + 1, "note": loaded["note"]})
"""
    with running_as(release) as ms:
        net = ms.nn.Dense(2, 200)
        ms.save_checkpoint(net, str(tmp_path / "ours.ckpt"), append_dict={"epoch": 7, "note": "模型"})
        subprocess.run([real_python(release), "-c", program], cwd=tmp_path, check=True)
        loaded = ms.load_checkpoint(str(tmp_path / "real.ckpt"))
        np.testing.assert_array_equal(loaded["weight"].asnumpy(), net.weight.asnumpy())
        assert (int(loaded["epoch"]), loaded["note"]) == (8, "模型")


def test_a_checksum_finds_a_changed_value_and_shuts_out_old_releases(tmp_path):
    path = tmp_path / "net.ckpt"
    with running_as("2.10") as ms:
        ms.save_checkpoint([{"name": "w", "data": ms.Tensor([1.0])}], str(path), crc_check=True)
        assert float(ms.load_checkpoint(str(path), crc_check=True)["w"]) == 1
        path.write_bytes(path.read_bytes().replace(np.float32(1).tobytes(), np.float32(2).tobytes()))
        assert float(ms.load_checkpoint(str(path))["w"]) == 2
        with pytest.raises(ValueError, match=r"net\.ckpt.*checksum does not match"):
            ms.load_checkpoint(str(path), crc_check=True)
    with running_as("2.0") as ms, pytest.raises(ValueError, match="saved with crc_check"):
        ms.load_checkpoint(str(path))
