"""Datasets, files and images for the tables in fixtures/runtime/calls. Loaded afresh for each `mindspore`."""

import importlib
import io
import json
import os
import struct
import tempfile
import zlib
from pathlib import Path

import mindspore.dataset as ds
import numpy as np

ds.config.set_num_parallel_workers(2)  # real MindSpore refuses more workers than cores


def brief(value):
    """A value as short text. A large array is given by its checksum."""
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(brief, value))})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {brief(item)}" for key, item in value.items()) + "}"
    origin, values = "" if isinstance(value, np.ndarray) else type(value).__name__ + " ", np.asarray(value)
    if values.dtype.kind in "US":
        return f"{origin}{values.dtype.kind}{values.tolist()!r}"
    if values.size > 16:
        return f"{origin}{values.dtype}{list(values.shape)} #{zlib.crc32(values.tobytes())}"
    return f"{origin}{values.dtype}{(values.round(4) if values.dtype.kind == 'f' else values).tolist()}".replace(
        " ", ""
    )


def rows(dataset, epochs=1):
    """The columns, the size and the rows of a dataset."""
    iterator = dataset.create_tuple_iterator(num_epochs=epochs, output_numpy=True)
    found = " / ".join(" ".join(brief(row) for row in iterator) for _ in range(epochs))
    return f"{dataset.get_col_names()} {dataset.get_dataset_size()}: {found}"


def order(dataset, column=0):
    """The size, and the numbers in one column."""
    found = [row[column].tolist() for row in dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)]
    return f"{dataset.get_dataset_size()}: {found}"


def numbers(count=5, name="x", **settings):
    return ds.GeneratorDataset([(n,) for n in range(count)], [name], **(settings or {"shuffle": False}))


def table():
    return ds.NumpySlicesDataset({"a": [1, 2], "b": [3.0, 4.0], "c": [5, 6]}, shuffle=False)


def ragged():
    return ds.GeneratorDataset([(np.arange(n) + 1, n) for n in (1, 3, 2, 4)], ["x", "n"], shuffle=False)


def refilling():
    window = np.zeros(1, np.float32)
    for start in range(3):
        window[:] = start
        yield (window,)


class EveryOther(ds.Sampler):
    def __iter__(self):
        return iter(range(0, self.dataset_size, 2))


def pixels(*shape):
    """Bytes in a scrambled order that no NumPy version changes."""
    return (np.arange(int(np.prod(shape))) ** 2 * 37 % 251).astype(np.uint8).reshape(shape)


def picture(*shape):
    return importlib.import_module("PIL.Image").fromarray(pixels(*shape))


def encoded(*shape, kind="PNG"):
    content = io.BytesIO()
    picture(*shape).save(content, kind)
    return np.frombuffer(content.getvalue(), np.uint8)


def mapped(operations, *values):
    """What a map makes of one row."""
    columns = [f"c{n}" for n in range(len(values))]
    data = ds.GeneratorDataset([values], columns, shuffle=False).map(operations, columns, num_parallel_workers=1)
    return next(data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def _reader(write):
    def read(open_dataset, show=rows):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(os.path.realpath(folder)))
            return show(open_dataset(os.path.realpath(folder)))

    return read


@_reader
def image_folder(folder):
    for number, name in enumerate(("dog/b.png", "dog/a.png", "cat/c.bmp", "emu/d.png")):
        (folder / name).parent.mkdir(exist_ok=True)
        picture(2, number + 1, 3).save(folder / name)


@_reader
def mnist(folder):
    for prefix, count in (("train", 2), ("t10k", 1)):
        images, labels = pixels(count, 28, 28).tobytes(), bytes(range(count, 2 * count))
        (folder / f"{prefix}-images-idx3-ubyte").write_bytes(struct.pack(">4i", 2051, count, 28, 28) + images)
        (folder / f"{prefix}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, count) + labels)


def cifar(labels, *names):
    """MindSpore expects files of the full length, so they are sparse, with two records at the start."""

    def write(folder):
        for number, name in enumerate(names):
            with open(folder / name, "wb") as file:
                file.write((pixels(2, labels + 3072) // 30 + number).astype(np.uint8).tobytes())
                file.truncate((labels + 3072) * (50000 if name == "train.bin" else 10000))

    return _reader(write)


@_reader
def mind_records(folder):
    from mindspore.mindrecord import FileWriter

    writer = FileWriter(str(folder / "rows"), 2)
    schema = {"n": {"type": "int32"}, "s": {"type": "string"}, "x": {"type": "float32"}, "d": {"type": "bytes"}}
    writer.add_schema({**schema, "v": {"type": "int64", "shape": [-1, 2]}})
    fixed = {"d": b"a\0b", "v": np.array([1, -300, 70000, -(2**40)])}
    writer.write_raw_data([{"n": n, "s": f"é{n}", "x": n / 2, **fixed} for n in range(5)])
    writer.commit()


@_reader
def graph(folder):
    """Nodes 5, 3 and 4 have type 0. Node 9 has type 1, and lacks the second feature."""
    from mindspore.mindrecord import FileWriter

    def row(attribute, number, kind=0, start=0, end=0, features=(-1,)):
        ids = {"first_id": number, "second_id": start, "third_id": end}
        indices = {"node_feature_index": np.int32(features), "edge_feature_index": np.int32([-1])}
        values = {"node_feature_1": np.float32([number, 0.5]), "node_feature_2": np.int32([number * 10])}
        return {"attribute": attribute, "type": kind, "weight": 1.0, **ids, **indices, **values}

    schema = {name: {"type": "int64"} for name in ("first_id", "second_id", "third_id")}
    schema.update(attribute={"type": "string"}, type={"type": "int32"}, weight={"type": "float32"})
    for name in ("node_feature_index", "edge_feature_index", "node_feature_1", "node_feature_2"):
        schema[name] = {"type": "float32" if name.endswith("1") else "int32", "shape": [-1]}
    nodes = [*(row("n", number, features=(1, 2)) for number in (5, 3, 4)), row("n", 9, 1, features=(1,))]
    edges = [row("e", n, 0, *ends) for n, ends in enumerate([(5, 4), (5, 9), (5, 3), (3, 5), (9, 4)])]
    writer = FileWriter(str(folder / "graph"))
    writer.add_schema(schema)
    writer.write_raw_data(nodes + edges)
    writer.commit()


def _field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


def _masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _example(number):
    features = {
        b"n": _field(3, _field(1, bytes([number]))),
        b"v": _field(2, _field(1, struct.pack("<2f", number, 0.5))),
        b"m": _field(3, _field(1, b"\xac\x02" + b"\xff" * 9 + b"\x01")),  # 300 and -1
        b"d": _field(1, _field(1, b"ab")),
    }
    content = _field(1, b"".join(_field(1, _field(1, name) + _field(2, value)) for name, value in features.items()))
    length = struct.pack("<Q", len(content))
    return length + _masked_crc(length) + content + _masked_crc(content)


@_reader
def tf_records(folder):
    for name, members in (("a", (0, 1, 2)), ("b", (3,)), ("c", (4, 5))):
        (folder / f"{name}.tf").write_bytes(b"".join(map(_example, members)))
    columns = {"v": {"type": "float32", "rank": 2, "shape": [2, 1]}, "n": {"type": "int32", "rank": 0}}
    columns.update(d={"type": "string", "rank": 0}, m={"type": "int64", "rank": 1})
    (folder / "schema.json").write_text(json.dumps({"datasetType": "TF", "numRows": 2, "columns": columns}))


@_reader
def text_files(folder):
    (folder / "a.txt").write_bytes("one\n\ntwo é\n".encode())
    (folder / "b.txt").write_bytes(b"three")


def schema(**columns):
    made = ds.Schema()
    for name, settings in columns.items():
        made.add_column(name, *settings)
    return made
