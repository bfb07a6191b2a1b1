"""The ways out of a tree: text, a patch, files on disk, and a network."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...source.errors import SourceError
from ...source.files import StrPath, read_bytes, unified_patch, write_atomically
from ..building.cells import without_collection
from ..emit.in_place import InPlacePlanner
from ..emit.modules import ModuleWriter
from ..emit.naming import name_from_source
from ..emit.users import other_callers, other_cells_using
from ..live.copying import build_network
from ..live.importing import PrivateImporter, import_roots
from ..live.trials import plan_source
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError, RewriteWarning
from ..model.graph import Op
from ..model.markers import UNKNOWN_VALUE, markers_in
from ..model.network import NetworkModel
from ..model.new_code import layer_code
from ..model.sources import ModuleFile, Sources


class Draft(NamedTuple):
    """The source of an edited network."""

    texts: dict[ModuleFile, str]  # of the modules that change
    gaps: list[str]  # what the texts fail to say
    notes: list[str]
    builder: str | None = None


class _LastDraft:
    def __init__(self, network: NetworkModel) -> None:
        self.version: int | None = None
        self.draft = Draft({}, [], [])


def draft_of(network: NetworkModel) -> Draft:
    last = network.service(_LastDraft)
    if last.version != network.journal.version:
        last.draft, last.version = _draft(network), network.journal.version
    return last.draft


@without_collection()
def _draft(network: NetworkModel, values: dict[str, Any] | None = None) -> Draft:
    if not network.root.edited:
        return Draft({}, [], [])
    if network.is_live:
        plan = plan_source(network)
    else:
        plan = InPlacePlanner(network, as_values=values is not None).plan()
        name_from_source(network, plan)
    if network.all_variants and (others := other_cells_using(network)):
        plan.notes.append(f"the class {network.root.name} is edited, and with it {', '.join(others)}")
    plan.notes += [] if plan.builder else other_callers(network)
    writer = ModuleWriter(network, plan, values)
    return Draft(writer.texts(), [*network.gaps, *writer.gaps], plan.notes, plan.builder)


def code_of(model: CellModel) -> str:
    module = model.classes[0].module
    return draft_of(model.network).texts.get(module, module.source.text)


def _changes(network: NetworkModel) -> Iterator[tuple[ModuleFile, bytes]]:
    """The modules whose bytes now differ from what was last read or saved."""
    texts = draft_of(network).texts
    for module in network.sources.files.values():
        try:
            data = module.file.encode(texts.get(module, module.source.text))
        except SourceError as error:
            raise RewriteError(f"{module.label}: {error}") from error
        if data != module.saved:
            yield module, data


def patch(network: NetworkModel, root: StrPath | None) -> str:
    changes = list(_changes(network))
    paths = [module.path for module, _ in changes if module.path]
    base = Path(os.path.realpath(root or "."))
    if root is None and not all(path.is_relative_to(base) for path in paths):
        base = Path(os.path.commonpath([path.parent for path in paths]))
    parts = []
    for module, data in changes:
        name = Path(os.path.relpath(module.path, base)).as_posix() if module.path else "source.py"
        parts.append(unified_patch(name, module.saved, data).decode("utf-8", "surrogateescape"))
    return "".join(parts)


def save(network: NetworkModel) -> list[Path]:
    changes, draft = list(_changes(network)), draft_of(network)
    if draft.gaps:
        raise RewriteError(f"nothing was saved: {draft.gaps[0]}")
    for module, _ in changes:
        if module.path is None or module.is_library:
            where = "is part of MindSpore" if module.is_library else "is not a file"
            raise RewriteError(f"nothing was saved: {module.label} {where}; use get_code()")
    written: list[tuple[ModuleFile, Path]] = []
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
    for note in draft.notes if written else ():
        warnings.warn(note, RewriteWarning, stacklevel=3)
    return [path for _, path in written]


def save_copy(model: CellModel, file_name: str) -> None:
    try:
        write_atomically(file_name, model.classes[0].module.file.encode(code_of(model)))
    except SourceError as error:
        raise RewriteError(f"{file_name}: {error}") from error


def network_of(model: CellModel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    network, owner = model.network, model.classes[0]
    if network.is_live:
        if args or kwargs:
            raise TypeError("get_network takes arguments only for a tree made from source")
        return build_network(model, can_be_resumed=True)
    if model is not network.root:
        raise RewriteError(f"call get_network on the tree of {network.root.name}, which holds this {model.name}")
    if not owner.is_top_level:
        raise RewriteError(f"{owner.name} is defined inside a function or class, so it cannot be made from outside")
    values: dict[str, Any] = {}
    draft = _draft(network, values)
    if draft.gaps:
        raise RewriteError(draft.gaps[0])
    read = {
        file: file.source.text
        for file in network.sources.files.values()
        if file.path is None or file.saved != file.file.data
    }
    roots, name = import_roots(owner.module)
    importer = PrivateImporter(roots, {file.path: text for file, text in {**read, **draft.texts}.items()}, values)
    return getattr(importer.load(owner.module.path, name), owner.name)(*args, **kwargs)


def load_network(path: StrPath, expression: str, *, roots: Sequence[StrPath] = ()) -> Any:
    """Run a module of a project, and return the Cell that `expression`, such as "resnet18()", gives in it."""
    if not isinstance(expression, str):
        raise TypeError(f"the expression must be a str, not {type(expression).__name__}")
    file = Sources([Path(root) for root in roots]).read(Path(path))
    folders, name = import_roots(file)
    built = eval(expression, vars(PrivateImporter(folders, {}, {}).load(file.path, name)))
    if not objects.is_cell(built):
        raise RewriteError(f"{expression} gives {type(built).__name__}, not a Cell")
    return built


def unwritable_layers(model: CellModel) -> Iterator[tuple[Op, str]]:
    for op in model.walk():
        new = op.layer if op.layer and op.layer.new else None
        if new and UNKNOWN_VALUE in markers_in(layer_code(new, new.recipe, model.network, lambda _: "")):
            yield op, f"the arguments of this {new.type_name} cannot be written as source, so save() will refuse"
