"""The ways out of a tree: text, a patch, files on disk, and a network."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..source.errors import SourceError
from ..source.files import StrPath, read_bytes, unified_patch, write_atomically
from .cells import CellModel
from .errors import RewriteError
from .graph import Op
from .loading import PrivateImporter
from .markers import UNKNOWN_VALUE, markers_in
from .modules import Module
from .network import build_network
from .spelling import spell
from .workspace import Workspace
from .writing import Writer


def code_of(model: CellModel) -> str:
    module = model.classes[0].module
    return Writer(model.workspace).texts().get(module, module.source.text)


def _changes(workspace: Workspace, writer: Writer) -> Iterator[tuple[Module, bytes]]:
    """The modules whose bytes now differ from what was last read or saved."""
    texts = writer.texts()
    for module in workspace.modules.values():
        try:
            data = module.file.encode(texts.get(module, module.source.text))
        except SourceError as error:
            raise RewriteError(f"{module.label}: {error}") from error
        if data != module.saved:
            yield module, data


def patch(workspace: Workspace, root: StrPath | None) -> str:
    changes = list(_changes(workspace, Writer(workspace)))
    paths = [module.path for module, _ in changes if module.path]
    base = Path(os.path.realpath(root or "."))
    if root is None and not all(path.is_relative_to(base) for path in paths):
        base = Path(os.path.commonpath([path.parent for path in paths]))
    parts = []
    for module, data in changes:
        name = Path(os.path.relpath(module.path, base)).as_posix() if module.path else "source.py"
        parts.append(unified_patch(name, module.saved, data).decode("utf-8", "surrogateescape"))
    return "".join(parts)


def save(workspace: Workspace) -> list[Path]:
    writer = Writer(workspace)
    changes = list(_changes(workspace, writer))
    if writer.gaps:
        raise RewriteError(f"nothing was saved: {writer.gaps[0]}")
    for module, _ in changes:
        if module.path is None or module.is_library:
            where = "is part of MindSpore" if module.is_library else "is not a file"
            raise RewriteError(f"nothing was saved: {module.label} {where}; use get_code()")
    written: list[tuple[Module, Path]] = []
    files = [(module, module.path, data) for module, data in changes if module.path]
    path = None
    try:
        for module, path, _ in files:
            if read_bytes(path) != module.saved:
                raise SourceError("it has changed on disk since it was read")
        for module, path, data in files:
            write_atomically(path, data, expected=module.saved)
            written.append((module, path))
    except BaseException as error:
        for module, done in written:
            write_atomically(done, module.saved)
        if isinstance(error, SourceError):
            raise RewriteError(f"nothing was saved: {path}: {error}") from error
        raise
    for module, _, data in files:
        module.saved = data
    return [path for _, path in written]


def save_copy(model: CellModel, file_name: str) -> None:
    try:
        write_atomically(file_name, model.classes[0].module.file.encode(code_of(model)))
    except SourceError as error:
        raise RewriteError(f"{file_name}: {error}") from error


def network_of(model: CellModel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    workspace = model.workspace
    if workspace.is_live:
        if args or kwargs:
            raise TypeError("get_network takes arguments only for a tree made from source")
        return build_network(model)
    owner = model.classes[0]
    if model is not workspace.root:
        raise RewriteError(f"call get_network on the tree of {workspace.root.name}, which holds this {model.name}")
    if not owner.is_top_level:
        raise RewriteError(f"{owner.name} is defined inside a function or class, so it cannot be made from outside")
    values: dict[str, Any] = {}
    writer = Writer(workspace, values)
    texts = {owner.module: owner.module.source.text, **writer.texts()}
    if writer.gaps:
        raise RewriteError(writer.gaps[0])
    roots, name = workspace.import_roots(owner.module)
    importer = PrivateImporter(roots, {module.path: text for module, text in texts.items()}, values)
    return getattr(importer.load(owner.module.path, name), owner.name)(*args, **kwargs)


def unwritable_layers(model: CellModel) -> Iterator[tuple[Op, str]]:
    for op in model.walk():
        new = op.layer if op.layer and op.layer.new else None
        if new and UNKNOWN_VALUE in markers_in(spell(new, model.workspace, lambda _: "")):
            yield op, f"the arguments of this {new.type_name} cannot be written as source, so save() will refuse"
