"""Statements that edit a network which has been built: they reach each layer by its path, the innermost first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..building.cells import model_of
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import NotInPlaceError
from ..model.graph import NamePool
from ..model.language import is_identifier, literal_code, snake_case
from ..model.layers import CHOICE, FIELDS, ITSELF, Layer
from ..model.markers import OLD, marker
from ..model.members import Members
from ..model.new_code import NOTHING, Refer, recompute_code, remaking_lines, sequence_code, with_precision
from ..model.objects import SEQUENTIAL
from .definitions import Definitions

_HOLDER = marker("^")
_WIDTH = 100
NewCode = Callable[[Layer, Refer], str]


class Store(NamedTuple):
    """One place of a holder gets `code`, in which the marker OLD is what the place held; without code it goes."""

    key: object
    name: str  # under which a Cell registers that place
    code: str | None
    old: Layer | None


class Patch(NamedTuple):
    height: float  # patches run from the lowest to the highest, so that each path still holds when it is used
    path: str
    flavour: str | None
    stores: tuple[Store, ...] = ()
    lines: tuple[str, ...] = ()


def step(path: str, key: object, flavour: str | None) -> str:
    if flavour != FIELDS:
        return f"{path}[{literal_code(key)}]"
    return path if key == ITSELF else f"{path}.{key}" if is_identifier(key) else f"getattr({path}, {literal_code(key)})"


class Patcher:
    """`subject` is the code for the instance of `model`. It patches the attributes in `names`, or for None the Cell."""

    def __init__(
        self, model: CellModel, subject: str, names: Iterable[str] | None, definitions: Definitions, new_code: NewCode
    ) -> None:
        self.network, self._definitions, self._new_code = model.network, definitions, new_code
        self._shared: set[Layer] = set()  # made once and put in several places
        for _ in range(2):  # the first pass finds those
            self.patches: list[Patch] = []
            self.uses: Counter[Layer] = Counter()  # how often each new or remade layer is put somewhere
            self.reached: set[Layer] = set()  # the old layers whose paths the statements rely on
            self._variables = NamePool(["network", "cell", "old", "name", "names", "path", "parameter"])
            self._functions: dict[tuple[str, ...], str] = {}  # the name of each, by its body
            self._paths: dict[Layer, str] = {}
            self._results: dict[Layer, tuple[str, float]] = {}
            self._find_paths(model.layer, subject)
            if names is None:
                self.result = self._result(model.layer)[0].replace(marker(OLD), subject)
            else:
                self._attributes(model, subject, set(names))
            self._shared = {layer for layer, count in self.uses.items() if count > 1 and layer.may_have_weights}
            if not self._shared:
                break

    @property
    def moves_weights(self) -> bool:
        return any(layer.may_have_weights for layer in self.uses)

    def _find_paths(self, layer: Layer, path: str) -> None:
        if layer not in self._paths:
            self._paths[layer] = path
            model = layer.model if layer.model and not layer.model.superseded else None
            for name, held in model.attributes.items() if model else ():
                self._find_paths(held, step(path, name, FIELDS))
            for key, child in layer.children.items() if layer.flavour != CHOICE else ():
                self._find_paths(child, step(path, key if isinstance(key, (int, str)) else str(key), layer.flavour))

    def _result(self, layer: Layer) -> tuple[str, float]:
        """What is to stand for a layer, and the height of the last patch that it needs before that."""
        if layer not in self._results:
            self._results[layer] = marker(OLD), 0
            self._results[layer] = self._new(layer) if layer.new else self._old(layer)
        if self._results[layer][0] != marker(OLD):
            self.uses[layer] += 1
        return self._results[layer]

    def _old(self, layer: Layer) -> tuple[str, float]:
        model = model_of(layer)
        if not (layer.is_edited_inside or (model and model.edited) or self._holds_shared_class(layer)):
            return marker(OLD), 0
        if layer not in self._paths or layer.flavour == CHOICE:
            raise NotInPlaceError(f"no path leads to this {layer.type_name or 'layer'}")
        self.reached.add(layer)
        code = marker(OLD)
        if layer.arguments:
            if layer.instance is None:
                raise NotInPlaceError(f"this {layer.type_name} is made by code that other layers share")
            body = tuple(remaking_lines(layer, self.network, lambda part: self._reference(part, None)[0]))
            if body not in self._functions:
                self._functions[body] = self._variables.fresh(f"remake_{snake_case(layer.type_name)}")
            code = f"{self._functions[body]}({code})"
        return self._finish(layer, code, 0)

    def _holds_shared_class(self, layer: Layer) -> bool:
        model = model_of(layer) if self.network.shared else None
        inner = [*layer.children.values(), *(model.attributes.values() if model else ())] if self.network.shared else []
        return bool(model and model.edited) or any(map(self._holds_shared_class, inner))

    def _new(self, layer: Layer) -> tuple[str, float]:
        heights = [0.0]

        def refer(part: Layer) -> str:
            code, height = self._reference(part, None)
            heights.append(height)
            return code

        code = self._new_code(layer, refer)
        return self._finish(layer, code, max(heights))

    def _reference(self, layer: Layer, own: Layer | None) -> tuple[str, float]:
        """The result of a layer, for a place that held `own`."""
        code, height = self._result(layer)
        if layer is own or layer.new:
            return code, height
        if layer not in self._paths:
            raise NotInPlaceError(f"no path leads to this {layer.type_name}")
        self.reached.add(layer)
        return code.replace(marker(OLD), _path_marker(self._paths[layer])), height

    def _finish(self, layer: Layer, code: str, height: float) -> tuple[str, float]:
        """Patch the inside of the layer that `code` gives, and then the layer as a whole."""
        model, path = model_of(layer), self._paths.get(layer, "")
        if code != marker(OLD) and model and model.edited:
            code = path = self._keep(layer, code, height)
            height += 1
            for name, held in model.attributes.items():
                self._paths.pop(held, None)
                self._find_paths(held, step(path, name, FIELDS))
        if model and model.layer is not layer:
            height = self._as_other_instance(model, path)
        elif model:
            height = max(height, self._attributes(model, path, None, height))
        elif layer.members and not layer.new:
            code, height = self._members(layer.members, path, code)
        if model and (graphs := [graph for graph in model.graphs.values() if self._definitions.changed_method(graph)]):
            if layer.instance is None:
                raise NotInPlaceError(f"this {layer.type_name} is made by code that other layers share")
            code = f"{self._definitions.subclass(model, graphs, layer.instance)}({code})"
        if layer.precision and code == marker(OLD):
            height += 1
            self.patches.append(Patch(height, path, None, lines=(with_precision(_HOLDER, layer.precision),)))
        else:
            code = with_precision(code, layer.precision)
        if code != marker(OLD) and (layer in self._shared or layer.recompute is not None):
            code = path = self._keep(layer, code, height)
            height += 1
        if layer.recompute is not None:
            height += 1
            self.patches.append(Patch(height, path, None, lines=(recompute_code(_HOLDER, layer.recompute),)))
        return code, height

    def _keep(self, layer: Layer, code: str, height: float) -> str:
        name = self._variables.fresh(f"new_{snake_case(layer.type_name)}")
        line = f"{name} = {code.replace(marker(OLD), self._paths.get(layer, ''))}"
        self.patches.append(Patch(height + 0.5, name, None, lines=(line,)))
        return name

    def _as_other_instance(self, model: CellModel, path: str) -> float:
        """The patches of a class that was edited as a whole, for one more of its instances."""
        outer = self._paths, self._results
        self._paths, self._results = {}, {}
        self._find_paths(model.layer, path)
        counts = self.uses.copy()
        height = self._attributes(model, path, None)
        self.uses = Counter({layer: counts[layer] or 1 for layer in self.uses})
        self._paths, self._results = outer
        return height

    def _place(self, members: Members | None, key: object, held: list[Layer], old: Layer | None) -> tuple[str, float]:
        keys = members.in_one_place(key, held) if members and len(held) > 1 else dict(zip("0", held))
        results = {name: self._reference(layer, old) for name, layer in keys.items()}
        own = _path_marker(self._paths[old]) if old in self._paths else marker(OLD)
        codes = {name: code.replace(own, marker(OLD)) for name, (code, _) in results.items()}
        code = sequence_code(codes) if len(codes) > 1 else next(iter(codes.values()), NOTHING)
        if members and len(held) != 1:
            self.uses.update(
                layer for layer in held if layer is old and layer.may_have_weights and layer not in self.uses
            )
        inherited = self._inherited_precision(members.model if members else None, held)
        if old and code != marker(OLD):
            self.reached.add(old)
        return with_precision(code, inherited), max((height for _, height in results.values()), default=0)

    def _inherited_precision(self, model: CellModel | None, held: list[Layer]) -> str | None:
        new = [layer for layer in held if layer.new and objects.is_cell(layer.instance)]
        holder = model or (new[0].holder if new else None)
        lacks = any(not (layer.precision or objects.precision(layer.instance)) for layer in new)
        return objects.precision(holder.layer.instance) if lacks and holder and self.network.is_live else None

    def _attributes(self, model: CellModel, path: str, names: set[str] | None, height: float = 0) -> float:
        changed = model.changed_attributes()
        stores, heights = [], [height]
        added_first = dict.fromkeys([*(name for name in changed if name not in model.attributes), *model.attributes])
        for name in (name for name in added_first if names is None or name in names):
            old = model.attributes.get(name)
            held = changed.get(name, [old] if old else [])
            if held is None:
                self.reached.update(filter(None, [old]))
                stores.append(Store(name, name, None, old))
                continue
            code, below = self._place(model.held if name in model.held.places else None, name, held, old)
            heights.append(below)
            if code != marker(OLD):
                if old and objects.is_cell(old.instance) and objects.is_primitive(held[0].instance if held else None):
                    stores.append(Store(name, name, None, None))  # or the Cell would stay registered
                stores.append(Store(name, name, code, old))
        if stores:
            stores.sort(key=lambda store: store.code is None and store.old is not None)
            self.patches.append(Patch(max(heights) + 1, path, FIELDS, tuple(stores)))
        return max(heights) + bool(stores)

    def _members(self, members: Members, path: str, code: str) -> tuple[str, float]:
        keys, results = members.keys(), {}
        for key, held in members.contents().items():
            results[key] = self._place(members, key, held, members.places[key])
        height = max((below for _, below in results.values()), default=0)
        stores = [
            Store(key, keys[key], new, members.places[key]) for key, (new, _) in results.items() if new != marker(OLD)
        ]
        if stores and members.flavour == "tuple":
            items = (new.replace(marker(OLD), step(marker(OLD), key, "tuple")) for key, (new, _) in results.items())
            return f"({', '.join(items)},)", height
        if stores:
            self.patches.append(Patch(height + 1, path, members.flavour, tuple(stores)))
        return code, height + bool(stores)

    # Statements

    def functions(self) -> list[str]:
        """The local functions that the statements call."""
        blocks = (
            [f"def {name}(old):", *(f"    {line}" for line in body), ""] for body, name in self._functions.items()
        )
        return [_without_path_markers(line) for block in blocks for line in block]

    def lines(self, by_class: dict[str, list[type]] | None = None) -> list[str]:
        """`by_class` leaves out the stores that `lines_by_class` makes."""
        skipped = {cls for classes in (by_class or {}).values() for cls in classes}
        groups: dict[tuple[float, tuple[str, ...]], list[str]] = defaultdict(list)
        for patch in sorted(self.patches, key=lambda patch: patch.height):
            stores = [store for store in patch.stores if not (store.old and type(store.old.first_instance) in skipped)]
            statements = [self._statement(patch, store) for store in stores]
            if statements and patch.flavour == SEQUENTIAL and self.moves_weights:
                statements.append(f"{_HOLDER}.cell_list = list({_HOLDER})")
            groups[patch.height, (*statements, *patch.lines)].append(patch.path)
        lines = []
        for (_, statements), paths in groups.items():
            if len(paths) > 1 and statements:
                lines += _loop_over(paths)
            lines += [
                ("    " + each.replace(_HOLDER, "cell")) if len(paths) > 1 else each.replace(_HOLDER, paths[0])
                for each in statements
            ]
        return [_without_path_markers(line) for line in lines]

    def _statement(self, patch: Patch, store: Store) -> str:
        target = step(_HOLDER, store.key, patch.flavour)
        by_name = target.startswith("getattr(")
        if store.code is None:
            return f"del{target.removeprefix('get')}" if by_name else f"del {target}"
        code = store.code.replace(marker(OLD), target)
        code = code.replace(_path_marker(patch.path)[: -len(_PATH_END)] + ".", f"{_PATH_START}{_HOLDER}.")
        if patch.flavour in (SEQUENTIAL, objects.CELL_LIST) and self.moves_weights:
            # Item assignment takes the names of the parameters apart, which fails once an edit has renamed some.
            return f"{_HOLDER}.insert_child_to_cell({literal_code(store.name)}, {code})"
        return f"setattr({_HOLDER}, {literal_code(store.key)}, {code})" if by_name else f"{target} = {code}"

    def whole_classes(self) -> dict[str, list[type]]:
        """For each code that takes the place of every instance of some classes, those classes."""
        codes: dict[type, set[str | None]] = defaultdict(set)
        seen: dict[type, set[int]] = defaultdict(set)
        for patch in self.patches:
            for store in (store for store in patch.stores if store.old):
                assert store.old is not None
                is_simple = (
                    not store.old.is_edited_inside and _PATH_START not in (store.code or "") and not self._shared
                )
                is_registered = patch.flavour == FIELDS or patch.flavour in (SEQUENTIAL, objects.CELL_LIST)
                cls = type(store.old.first_instance)
                codes[cls].add(store.code if is_simple and is_registered else None)
                seen[cls].add(id(store.old.first_instance))
        totals = Counter(map(type, self.network.original_cells.values()))
        found: dict[str, list[type]] = defaultdict(list)
        for cls, (code, *others) in codes.items():
            if code and not others and len(seen[cls]) == totals[cls] and objects.public_name(cls):
                found[code].append(cls)
        return {code: classes for code, classes in found.items() if sum(totals[cls] for cls in classes) > 2}

    def lines_by_class(self, subject: str, by_class: dict[str, list[type]]) -> list[str]:
        if not by_class:
            return []
        lines = [
            f"for _, cell in list({subject}.cells_and_names()):",
            "    for name, old in cell.name_cells().items():",
        ]
        for code, classes in by_class.items():
            names = [self.network.symbol(cls) for cls in classes]
            test = f"is {names[0]}" if len(names) == 1 else f"in ({', '.join(names)})"
            lines += [
                f"        if type(old) {test}:",
                f"            cell.insert_child_to_cell(name, {code.replace(marker(OLD), 'old')})",
            ]
        replaced = {cls for classes in by_class.values() for cls in classes}
        in_sequence = (p for p in self.patches for s in p.stores if s.old and type(s.old.first_instance) in replaced)
        if any(patch.flavour == SEQUENTIAL for patch in in_sequence):
            lines += [
                f"    if isinstance(cell, {marker('mindspore.nn.SequentialCell')}):",
                "        cell.cell_list = list(cell)",
            ]
        return lines


_PATH_START, _PATH_END = "\x01", "\x02"  # neither occurs in code that is written here


def _path_marker(path: str) -> str:
    """A path that can be told from the code around it, so that it can be written relative to a holder."""
    return _PATH_START + path + _PATH_END


def _without_path_markers(line: str) -> str:
    return line.replace(_PATH_START, "").replace(_PATH_END, "")


def _loop_over(paths: list[str]) -> list[str]:
    whole = f"for cell in ({', '.join(paths)}):"
    if len(whole) <= _WIDTH:
        return [whole]
    rows = [""]
    for path in paths:
        rows += [""] * (len(rows[-1]) + len(path) > _WIDTH)
        rows[-1] += f" {path},"
    return ["for cell in (", *(f"   {row}" for row in rows if row), "):"]
