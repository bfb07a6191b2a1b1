"""Edit and save models of mindcv on real MindSpore, and check what the saved source builds.

    tools/python_with_msrewrite.sh 2.10 tools/measure_saving.py MINDCV [--only MODEL...]

For one model of each family, in a copy of the package, three edits are saved one after the other: every activation is
swapped, batch normalisation is folded, and every Dense gets a LoRA adapter. Each time the saved source must load the
checkpoint of `get_network()` whole, keep the names of untouched weights, and give the live network's output in eager
and in graph mode. At the end every other variant of the family must give the output that it gave before.
"""

from __future__ import annotations

import argparse
import compileall
import importlib
import py_compile
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import manifest_networks as networks
import mindspore as ms
import numpy as np
from mindspore import nn
from mindspore.common import initializer

from msrewrite.rewrite import SymbolTree, fold_conv_bn, replace_layers, wrap_layers

# The smallest model of each family, and the side of its input.
MODELS = {
    "mobilenet_v1_025": 32,
    "mobilenet_v2_035_96": 32,
    "mobilenet_v3_small_075": 32,
    "shufflenet_v1_g3_05": 32,
    "shufflenet_v2_x0_5": 32,
    "mnasnet_050": 32,
    "ghostnet_050": 32,
    "mixnet_s": 32,
    "skresnet18": 32,
    "xception": 80,
    "inception_v3": 80,
    "resnet18": 32,
    "densenet121": 32,
    "inception_v4": 80,
    "visformer_tiny": 224,
}
SWAPPED_IN_THE_CLASS = ("mobilenet_v2_035_96", "ghostnet_050")  # for these, the lines of that edit are counted too
ADAPTER = """from mindspore import nn


class LoRA(nn.Cell):
    def __init__(self, base, rank=2):
        super().__init__()
        self.base = base
        self.down = nn.Dense(base.in_channels, rank, has_bias=False)
        self.up = nn.Dense(rank, base.out_channels, has_bias=False)

    def construct(self, x):
        return self.base(x) + self.up(self.down(x))
"""
EDITS: dict[str, Callable[[SymbolTree], int]] = {
    "swap": lambda tree: len(replace_layers(tree, (nn.ReLU, nn.ReLU6, nn.HSwish, nn.GELU), "nn.SiLU()")),
    "fold": fold_conv_bn,
    "lora": lambda tree: len(wrap_layers(tree, nn.Dense, lambda layer: sys.modules["adapter"].LoRA(layer, rank=4))),
}


def use_cheap_weights() -> None:
    """Drawing the random weights of the large variants takes most of the time, so one short sample is repeated."""
    sample = np.random.RandomState(0).uniform(-1, 1, 100_003).astype(np.float32)
    initialise = initializer.Initializer.__call__

    def repeat(self: Any, array: np.ndarray) -> Any:
        if array.ndim < 2 or isinstance(self, (initializer.Zero, initializer.One, initializer.Constant)):
            return initialise(self, array)
        array[...] = np.resize(sample[: array.size] * np.float32(3 / array[0].size) ** 0.5, array.shape)
        return None

    initializer.Initializer.__call__ = repeat


def changed_lines(tree: SymbolTree) -> str:
    signs = [line[0] for line in tree.diff().splitlines() if line[:3] not in ("+++", "---")]
    return f"+{signs.count('+')} -{signs.count('-')} lines"


def import_models() -> Any:
    """`mindcv.models`, from the files as they are now."""
    for name in [name for name in sys.modules if name.startswith("mindcv.models")]:
        del sys.modules[name]
    importlib.invalidate_caches()
    return importlib.import_module("mindcv.models")


def build(models: Any, name: str) -> Any:
    networks.seed()
    return models.create_model(name, num_classes=10).set_train(False)


def output(network: Any, side: int, mode: int = ms.PYNATIVE_MODE) -> np.ndarray:
    ms.set_context(mode=mode)
    try:
        return network(ms.Tensor(np.random.RandomState(0).normal(size=(1, 3, side, side)), ms.float32)).asnumpy()
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)


def behaviour(models: Any, name: str, side: int) -> tuple[Any, ...]:
    """With its seeded initial weights."""
    network = build(models, name)
    layers = [(path, type(cell).__name__) for path, cell in network.cells_and_names()]
    return layers, [each.name for each in network.get_parameters()], output(network, side).tobytes()


def check_edit(name: str, side: int, edit: Callable[[SymbolTree], int], folder: Path) -> str:
    original = build(import_models(), name)
    networks.fill(original, 1.0)
    names = {id(each): each.name for each in original.get_parameters()}
    tree = SymbolTree.create(original)
    count, edited = edit(tree), tree.get_network()
    assert count, "nothing was edited"
    assert all(names.get(id(each), each.name) == each.name for each in edited.get_parameters()), "a weight was renamed"
    expected = output(edited, side)
    assert np.isfinite(expected).all() and expected.std() > 0, "the output shows nothing"
    ms.save_checkpoint(edited, str(folder / "edited.ckpt"))
    lines = changed_lines(tree)
    tree.save()
    saved, builder = build(import_models(), name), tree.get_builder_name()
    if builder:
        saved = getattr(sys.modules[type(original).__module__], builder)(saved).set_train(False)
    checkpoint = ms.load_checkpoint(str(folder / "edited.ckpt"))
    assert sorted(checkpoint) == sorted(each.name for each in saved.get_parameters()), "the checkpoint does not fit"
    ms.load_param_into_net(saved, checkpoint)
    for mode in (ms.PYNATIVE_MODE, ms.GRAPH_MODE):
        np.testing.assert_allclose(output(saved, side, mode), expected, atol=1e-3 * np.abs(expected).max())
    return f"{count} layers, {lines}, {'a function' if builder else 'in place'}"


def check_family(name: str, side: int, folder: Path) -> list[str]:
    models = import_models()
    family = models.model_entrypoint(name).__module__
    others = [
        each for each in models.list_models() if models.model_entrypoint(each).__module__ == family and each != name
    ]
    before = [behaviour(models, other, side) for other in others]

    def unchanged() -> set[str]:
        saved = import_models()
        return {other for other, old in zip(others, before) if behaviour(saved, other, side) == old}

    rows, same = [], set(others)
    if name in SWAPPED_IN_THE_CLASS:
        tree = SymbolTree.create(build(models, name), all_variants=True)
        EDITS["swap"](tree)
        rows.append(f"swap for all variants: {changed_lines(tree)}")
    for kind, edit in EDITS.items():
        package = {file: file.read_bytes() for file in (folder / "mindcv").rglob("*.py")}
        try:
            rows.append(f"{kind}: {check_edit(name, side, edit, folder)}")
        except Exception as error:
            rows.append(f"{kind}: FAILS: {type(error).__name__}: {' '.join(str(error).split())[:200]}")
        # A new function changes no network, so it can stay. A class that was edited is checked now, and put back.
        if rows[-1].endswith("in place"):
            same &= unchanged()
            for file, data in package.items():
                file.write_bytes(data)
    same &= unchanged()
    return [*rows, f"{len(same)} of {len(others)} other variants as before" + ": FAILS" * (len(same) < len(others))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mindcv", type=Path, help="a checkout of mindcv")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS), metavar="MODEL")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    sys.modules.setdefault("tqdm", MagicMock())  # mindcv imports it for downloads
    ms.set_context(mode=ms.PYNATIVE_MODE)
    use_cheap_weights()
    passed = 0
    with tempfile.TemporaryDirectory() as scratch:
        # Checked by hash, the bytecode spares each fresh import the compiling and never hides an edit.
        package = shutil.copytree(args.mindcv / "mindcv", Path(scratch, "compiled"), copy_function=shutil.copyfile)
        compileall.compile_dir(package, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
        for name in args.only:
            folder = shutil.copytree(package, Path(scratch, name, "mindcv")).parent
            (folder / "adapter.py").write_text(ADAPTER, encoding="utf-8")

            def task(name: str = name, folder: Path = folder) -> list[str]:
                sys.path.insert(0, str(folder))
                importlib.import_module("adapter")
                return [*check_family(name, MODELS[name], folder), f"{time.process_time():.0f} s of CPU"]

            rows = networks.in_child(task, seconds=3600)
            rows = [f"FAILS: {rows}"] if isinstance(rows, Exception) else rows
            passed += not any("FAILS" in row for row in rows)
            print(f"{name}: {'; '.join(rows)}", flush=True)
    print(f"{passed} of {len(args.only)} families pass")
    return passed < len(args.only)


if __name__ == "__main__":
    sys.exit(main())
