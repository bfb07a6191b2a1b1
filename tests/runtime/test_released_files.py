"""Files that the runtime of a released version wrote must keep opening."""

import zipfile

import pytest

from msrewrite.runtime import running_as
from support import REPOSITORY


@pytest.fixture(params=sorted((REPOSITORY / "fixtures" / "runtime" / "released").glob("*.zip")), ids=lambda p: p.stem)
def folder(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("release", ["1.10", "2.10"])
def test_a_checkpoint_loads_into_a_network_and_its_optimiser(folder, release):
    with running_as(release) as ms:
        network = ms.nn.Dense(2, 1)
        step = ms.nn.TrainOneStepCell(network, ms.nn.Adam(network.trainable_params()))
        loaded = ms.load_checkpoint(str(folder / "adam.ckpt"), step)
        assert (network.weight.asnumpy().tolist(), float(network.bias)) == ([[0.5, -1]], 2)
        assert (float(step.optimizer.learning_rate), int(loaded["epoch"]), loaded["note"]) == (0.25, 7, "模型")


def test_mindrecord_files_open_with_the_reader_and_as_a_dataset(folder):
    expected = [{"n": n, "s": f"é{n}", "v": [n, 0.5], "w": [[1, -300], [70000, 2**40]]} for n in range(3)]
    with running_as("1.10") as ms:
        records = list(ms.mindrecord.FileReader(str(folder / "rows0")).get_next())
        rows = list(ms.dataset.MindDataset(str(folder / "rows1"), shuffle=False).create_dict_iterator(1, True))
    for found in (records, rows):
        assert [bytes(row.pop("d")) for row in found] == [b"ab"] * 3
        assert [{key: x.tolist() if hasattr(x, "tolist") else x for key, x in row.items()} for row in found] == expected
