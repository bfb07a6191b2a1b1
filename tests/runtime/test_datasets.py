"""What the recorded calls cannot show of datasets: random draws, laziness, errors and the optional packages."""

import itertools
import sys
import traceback

import numpy as np
import pytest

from msrewrite.runtime import NotImplementedInRuntime, running_as

IMAGE = np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3)


def column(rows):
    return [np.asarray(row[0]).tolist() for row in rows]


def augmented(ms, vision, seed, extra_steps=False):
    ms.set_seed(seed)
    data = ms.dataset.NumpySlicesDataset(np.stack([IMAGE + n for n in range(9)]), "image")
    steps = [vision.RandomCrop(4), vision.RandomHorizontalFlip(), vision.RandomColorAdjust(0.4, 0.4)]
    if not extra_steps:
        return column(data.map(steps).shuffle(4))
    ms.nn.Dense(3, 3).weight.asnumpy()
    return column(data.map([lambda x: x, steps[0]]).project(["image"]).map(steps[1:]).shuffle(4))


def test_a_seed_gives_the_same_draws_across_releases_module_names_and_added_steps():
    with running_as("1.10") as ms:
        from mindspore.dataset.vision import c_transforms

        old, other_seed = (augmented(ms, c_transforms, seed) for seed in (1, 2))
    with running_as("2.10") as ms:
        assert augmented(ms, ms.dataset.vision, 1, extra_steps=True) == old != other_seed


def test_each_epoch_has_a_new_order_and_each_iterator_starts_again():
    with running_as("2.0") as ms:
        ms.dataset.config.set_seed(0)
        data = ms.dataset.NumpySlicesDataset(list(range(30)))
        rows = data.create_tuple_iterator(num_epochs=2)
        first, second = column(rows), column(rows)
        assert column(data) == first != second
        assert sorted(first) == sorted(second) == list(range(30))


def test_without_a_seed_two_iterators_differ():
    with running_as("2.0") as ms:
        data = ms.dataset.NumpySlicesDataset(list(range(30)))
        assert column(data) != column(data)


def test_shuffled_shards_cover_the_source_once():
    with running_as("2.0") as ms:
        ms.set_seed(3)
        shards = [column(ms.dataset.NumpySlicesDataset(list(range(12)), num_shards=3, shard_id=n)) for n in range(3)]
    assert sorted(itertools.chain(*shards)) == list(range(12))
    assert shards[0] != [0, 3, 6, 9]


def test_a_shuffle_buffer_moves_no_row_further_forward_than_its_size():
    with running_as("2.0") as ms:
        ms.set_seed(0)
        order = column(ms.dataset.NumpySlicesDataset(list(range(200)), shuffle=False).shuffle(5))
    assert sorted(order) == list(range(200))
    assert max(row - place for place, row in enumerate(order)) == 4


@pytest.mark.parametrize(
    ("make", "measure", "expected"),
    [
        (lambda vision: vision.RandomHorizontalFlip(0.25), lambda image: image[0, 0, 0] > 0, 0.25),
        (lambda vision: vision.RandomCrop((6, 4)), lambda image: image[0, 0, 0] // 3, 2),  # left is 0 to 4
        # Each pixel is under the square in 2 of 9 places down, and in 2 of 11 across.
        (lambda vision: vision.CutOut(2), lambda image: 10 * (image[..., 1] == 0).mean(), 10 * 2 / 9 * 2 / 11),
    ],
)
def test_a_random_transform_has_the_expected_mean(make, measure, expected):
    with running_as("2.0") as ms:
        ms.set_seed(0)
        transform = make(ms.dataset.vision)
        assert np.mean([measure(transform(IMAGE)) for _ in range(1000)]) == pytest.approx(expected, rel=0.15)


def test_an_erased_box_has_the_area_and_the_value_asked_for():
    with running_as("2.0") as ms:
        erased = ms.dataset.vision.RandomErasing(1, (0.25, 0.25), (1, 1), (7, 8, 9))(np.zeros((3, 8, 8)))
    assert erased.sum(axis=(1, 2)).tolist() == [16 * 7, 16 * 8, 16 * 9]


def test_mix_up_gives_an_image_and_its_label_the_same_shares():
    with running_as("2.0") as ms:
        images, labels = ms.dataset.vision.MixUp(3, 1.0)(np.eye(3).reshape(3, 3, 1, 1), np.eye(3))
    np.testing.assert_allclose(images.reshape(3, 3), labels)
    np.testing.assert_allclose(np.diag(labels) + np.diag(np.roll(labels, -1, axis=1)), 1)


def test_an_endless_pipeline_is_read_only_as_far_as_needed():
    with running_as("2.0") as ms:
        counting = ms.dataset.GeneratorDataset(itertools.count, "x").map(lambda x: x * 2).batch(2)
        assert column(counting.take(2)) == [[0, 2], [4, 6]]
        assert column(ms.dataset.NumpySlicesDataset([1, 2], shuffle=False).repeat().take(5)) == [1, 2, 1, 2, 1]


def test_the_traceback_of_a_failed_map_ends_in_the_function():
    def broken(x):
        return {}[int(x)]

    with running_as("2.0") as ms, pytest.raises(RuntimeError, match="KeyError") as failure:
        column(ms.dataset.NumpySlicesDataset([1]).map(broken))
    assert traceback.extract_tb(failure.tb)[-1].name == "broken"


@pytest.mark.parametrize(("module", "package"), [("cv2", "OpenCV"), ("PIL.Image", "Pillow")])
def test_a_missing_image_package_is_named_with_the_extra(monkeypatch, module, package):
    with running_as("2.0") as ms:
        monkeypatch.setitem(sys.modules, module, None)
        vision = ms.dataset.vision
        data = ms.dataset.NumpySlicesDataset([IMAGE]).map([vision.RandomCrop(4, 1), vision.RandomHorizontalFlip()])
        assert data.output_shapes() == [[4, 4, 3]]
        with pytest.raises(NotImplementedInRuntime, match=rf"needs {package}.*msrewrite\[training\]"):
            column(data.map([vision.Resize(2), vision.ToPIL()]))


@pytest.mark.parametrize(
    ("name", "open_dataset"),
    [
        ("train-images-idx3-ubyte", lambda ds, path: ds.MnistDataset(str(path.parent))),
        ("data_batch_1.bin", lambda ds, path: ds.Cifar10Dataset(str(path.parent))),
        ("cat/broken.jpg", lambda ds, path: ds.ImageFolderDataset(str(path.parents[1]), decode=True)),
        ("rows.tfrecord", lambda ds, path: ds.TFRecordDataset(str(path))),
        ("rows.mindrecord", lambda ds, path: ds.MindDataset(str(path))),
        ("schema.json", lambda ds, path: ds.TFRecordDataset(str(path), str(path))),
    ],
)
def test_a_damaged_data_file_is_named(tmp_path, name, open_dataset):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"this is not what it should be")
    with running_as("2.0") as ms, pytest.raises(RuntimeError, match=path.name):
        column(open_dataset(ms.dataset, path))
