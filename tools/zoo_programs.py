"""Training programs of the model zoo, each with a command for a short run and with made-up data in its format.

Besides the `training` extra they import pandas, scikit-learn, gensim, easydict and pycocotools.
"""

from __future__ import annotations

import io
import shutil
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from msrewrite.runtime import running_as

Random = np.random.Generator


class ZooProgram(NamedTuple):
    root: str
    write_data: Callable[[Path, Random], None]
    command: str
    """`{data}` stands for the folder of the data."""
    deleted: str = ""
    """Text of train.py that real 1.10 refuses on a CPU."""
    target: str = "2.10"

    def prepare(self, zoo: Path, scratch: Path) -> tuple[Path, str]:
        """A copy of the project, and its command."""
        project, data = shutil.copytree(zoo / self.root, scratch / "old"), scratch / "data"
        script = project / "train.py"
        script.write_text(script.read_text(encoding="utf-8").replace(self.deleted, ""), encoding="utf-8")
        data.mkdir()
        self.write_data(data, np.random.default_rng(0))
        return project, f"train.py --device_target CPU {self.command.format(data=data)}"


def picture(random: Random, width: int, height: int) -> Image.Image:
    return Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).resize((width, height))


def write_records(path: Path, rows: list[dict[str, Any]], shards: int = 1) -> None:
    def field(value: Any) -> dict[str, Any]:
        if isinstance(value, np.generic):
            return {"type": value.dtype.name}
        if isinstance(value, np.ndarray):
            return {"type": value.dtype.name, "shape": [-1, *value.shape[1:]]}
        return {"type": {bytes: "bytes", str: "string", float: "float32", int: "int32"}[type(value)]}

    with running_as("1.10"):
        from mindspore.mindrecord import FileWriter

        writer = FileWriter(str(path), shards)
        writer.add_schema({name: field(value) for name, value in rows[0].items()})
        writer.write_raw_data(rows)
        writer.commit()


def digits(folder: Path, random: Random, count: int = 40) -> None:
    (folder / "train").mkdir()
    for name, magic, values in (
        ("images-idx3", 2051, random.integers(0, 256, (count, 28, 28), np.uint8)),
        ("labels-idx1", 2049, random.integers(0, 10, count, np.uint8)),
    ):
        header = struct.pack(f">{values.ndim + 1}i", magic, *values.shape)
        (folder / "train" / f"train-{name}-ubyte").write_bytes(header + values.tobytes())


def photos(folder: Path, random: Random, count: int = 40) -> None:
    for number in range(count):
        path = folder / f"class{number % 4}" / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        picture(random, 320, 240).save(path)


def masked_photos(folder: Path, random: Random) -> None:
    for number in range(8):
        (place := folder / str(number)).mkdir()
        (photo := picture(random, 48, 48)).save(place / "image.png")
        photo.convert("L").point(lambda level: 255 * (level > 127)).save(place / "mask.png")


def captchas(folder: Path, random: Random) -> None:
    for number in range(10):
        picture(random, 160, 64).save(folder / f"{number}-{random.integers(10, 10_000)}.png")


def boxed_photos(folder: Path, random: Random) -> None:
    def row(number: int) -> dict[str, Any]:
        picture(random, 320, 240).save(encoded := io.BytesIO(), "JPEG")
        corners = random.integers(0, 100, (2, 2))
        boxes = np.column_stack([corners, corners + 120, random.integers(1, 81, 2)]).astype(np.int32)
        return {"img_id": number, "image": encoded.getvalue(), "annotation": boxes}

    (folder / "MindRecord_COCO").mkdir()
    write_records(folder / "MindRecord_COCO" / "ssd.mindrecord", [row(number) for number in range(10)], 2)


def clicks(folder: Path, random: Random) -> None:
    """A row holds 1,000 samples of 39 fields."""
    for part, shards in (("train", 11), ("test", 2)):
        rows = [
            {
                "label": random.integers(0, 2, 1000).astype(np.float32),
                "feat_vals": random.random(39_000, np.float32),
                "feat_ids": random.integers(0, 64, 39_000, np.int32),
            }
            for _ in range(5)
        ]
        write_records(folder / f"{part}_input_part.mindrecord", rows, shards)


def reviews(folder: Path, random: Random) -> None:
    np.savetxt(folder / "weight.txt", random.normal(size=(64, 8)))
    for part in ("train", "test"):
        rows = [{"id": n, "label": n % 2, "feature": random.integers(0, 64, 500, np.int32)} for n in range(20)]
        write_records(folder / f"aclImdb_{part}.mindrecord", rows, 2)


def tagged_sentences(folder: Path, random: Random) -> None:
    words, tags = "the a cat dog sees likes".split(), "O B-NP I-NP B-VP".split()
    vocabulary = [*"<PAD> <UNK> <NUM> <START> <STOP>".split(), *words]
    sentences = [[f"{random.choice(words)} X {random.choice(tags)}\n" for _ in range(3 + n % 3)] for n in range(100)]
    text = [*map("".join, sentences), ""]
    files = {"words": vocabulary, "tags": tags, "max_length": ["5"], "train": text, "test": text}
    for name, lines in files.items():
        (folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    np.savez(folder / "glove.6B.8trimmed.npz", embeddings=random.normal(size=(len(vocabulary), 8)))


def sentence_pairs(folder: Path, random: Random) -> None:
    def row(length: int) -> dict[str, Any]:
        parts = ("source_eos", "target_sos", "target_eos")
        masks = {f"{part}_mask": np.int64(np.arange(length) < length - 2) for part in parts}
        return {**masks, **{f"{part}_ids": random.integers(1, 64, length) for part in parts}}

    for length in (16, 32, 48, 64, 128):
        write_records(folder / f"pairs_{length}_00", [row(length), row(length)])


def citations(folder: Path, random: Random) -> None:
    def row(attribute: str, number: int, *ends: int) -> dict[str, Any]:
        return {
            **dict(zip(("first_id", "second_id", "third_id"), map(np.int64, (number, *ends)))),
            "attribute": attribute,
            "type": 0,
            "weight": 1.0,
            "edge_feature_index": np.array([-1], np.int32),
            "node_feature_index": np.array([1, 2] if attribute == "n" else [-1], np.int32),
            "node_feature_1": random.random(8, np.float32),
            "node_feature_2": np.array([number % 3], np.int32),
        }

    edges = [row("e", number, *random.choice(30, 2, replace=False)) for number in range(60)]
    write_records(folder / "graph", [*(row("n", number, 0, 0) for number in range(30)), *edges])


def resnet18(batch_size: int, image_size: int) -> ZooProgram:
    return ZooProgram(
        "official/cv/resnet",
        partial(photos, count=5 * batch_size),
        "--config_path config/resnet18_imagenet2012_config.yaml --data_path {data} --output_path out --class_num 4 "
        f"--batch_size {batch_size} --train_image_size {image_size} --epoch_size 2 --warmup_epochs 0 --lr_max 0.1",
    )


def lenet(batch_size: int) -> ZooProgram:
    command = f"--data_path {{data}} --ckpt_path out --batch_size {batch_size}"
    return ZooProgram("official/cv/lenet", partial(digits, count=5 * batch_size), command)


PROGRAMS = {
    "lenet": lenet(8),
    "resnet18": resnet18(8, 64),
    "unet": ZooProgram(
        "official/cv/unet",
        masked_photos,
        "--config_path unet_nested_cell_config.yaml --data_path {data} --output_path out --batch_size 1 --repeat 1",
    ),
    "wgan": ZooProgram(
        "research/cv/wgan",
        photos,
        "--dataset lsun --dataroot {data} --experiment out --workers 1 --batchSize 4 --imageSize 16 --nz 8 --ngf 8 "
        "--ndf 8",
    ),
    "lstm": ZooProgram(
        "official/nlp/lstm",
        reviews,
        "--preprocess_path {data} --ckpt_path out --batch_size 4 --embed_size 8 --num_hiddens 8",
    ),
    "lstm_crf": ZooProgram(
        "research/nlp/lstm_crf",
        tagged_sentences,
        "--data_CoNLL_path {data} --ckpt_save_path out --device_id 0 --batch_size 4 --embed_size 8 --num_hiddens 8 "
        "--dropout 0.0",
    ),
    "deepfm": ZooProgram(
        "official/recommend/deepfm",
        clicks,
        "--dataset_path {data} --ckpt_path out --batch_size 1000 --data_vocab_size 64 --data_emb_dim 4",
        deleted=", enable_graph_kernel=True",
    ),
    "ssd": ZooProgram("official/cv/ssd", boxed_photos, "--data_path {data} --output_path out --batch_size 2"),
    "warpctc": ZooProgram("official/cv/warpctc", captchas, "--train_data_dir {data} --batch_size 2 --hidden_size 16"),
    "transformer": ZooProgram(
        "official/nlp/transformer",
        sentence_pairs,
        "--data_path {data}/pairs --batch_size 2 --vocab_size 64 --hidden_size 16 --num_hidden_layers 1 "
        "--num_attention_heads 2 --intermediate_size 32",
    ),
    "gcn": ZooProgram(
        "official/gnn/gcn",
        citations,
        "--data_dir {data}/graph --train_nodes_num 10 --eval_nodes_num 10 --test_nodes_num 10",
        target="2.0",  # later releases have no GraphData
    ),
    "deepbsde": ZooProgram("research/hpc/deepbsde", lambda folder, random: None, "--dim 8 --num_time_interval 4"),
}
