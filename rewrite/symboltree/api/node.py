"""The public view of one node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from ..building.cells import model_of, share
from ..building.origins import Origins
from ..edit import settings, statements
from ..edit.operands import assign, check_reads, value_of
from ..emit.summary import one_line
from ..model import flow, objects
from ..model.errors import RewriteError
from ..model.graph import Block, Op, Slot
from ..model.language import is_identifier, parse_expression
from ..model.layers import Layer
from ..model.members import Members
from ..model.values import NodeType, ScopedValue, ValueType, naming_value
from .addresses import path_of
from .transactions import transaction

NoneType = type(None)


class Node:
    """An input, a call, an operator, a statement or an output. Get nodes from a tree, or make them with `create_*`."""

    def __init__(self, handler: Node | Op) -> None:
        self._op: Op = handler._op if isinstance(handler, Node) else handler
        if not isinstance(self._op, Op):
            raise TypeError(f"expected a Node, not {type(handler).__name__}")

    @staticmethod
    def create_call_cell(
        cell: Any,
        targets: Sequence[ScopedValue | str],
        args: Sequence[ScopedValue] | None = None,
        kwargs: Mapping[str, ScopedValue] | None = None,
        name: str = "",
        is_sub_net: bool = False,
        *,
        layers: Mapping[str, Node] | None = None,
    ) -> Node:
        """A call of a Cell or Primitive, given alive or as source such as "nn.ReLU()".

        In source, each key of `layers` stands for the layer that its node calls. `is_sub_net` opens the Cell as a tree.
        """
        check_flag(is_sub_net=is_sub_net)
        if not isinstance(layers, (Mapping, NoneType)):
            raise TypeError(f"layers must be a dict of nodes, not {type(layers).__name__}")
        for node in (layers or {}).values():
            check_node(node)
        if name != "" and not is_identifier(name):
            raise (ValueError if isinstance(name, str) else TypeError)(f"{name!r} cannot be the name of an attribute")
        kind = (
            NodeType.CallPrimitive if objects.is_primitive(cell) else NodeType.Tree if is_sub_net else NodeType.CallCell
        )
        if isinstance(cell, str):
            parse_expression(cell)
            borrowed = {key: node._layer() for key, node in (layers or {}).items()}
            return _call(Layer(kind, recipe=cell, borrowed=borrowed), name, targets, args, kwargs)
        if not (objects.is_cell(cell) or objects.is_primitive(cell)):
            raise TypeError(f"expected a Cell, a Primitive or the source of one, not {cell!r}")
        return _call(Layer(kind, objects.lineage(type(cell)), cell), name, targets, args, kwargs)

    @staticmethod
    def create_call_function(
        function: Any,
        targets: Sequence[ScopedValue | str],
        args: Sequence[ScopedValue] | None = None,
        kwargs: Mapping[str, ScopedValue] | None = None,
    ) -> Node:
        """A call of a function, given alive or by name, such as "ops.relu"."""
        if objects.is_cell(function) or objects.is_primitive(function):
            return Node.create_call_cell(function, targets, args, kwargs)
        if isinstance(function, str):
            if not all(map(is_identifier, function.split("."))):
                raise ValueError(f"{function!r} is not the name of a function")
            layer = Layer(NodeType.CallFunction, (function.rpartition(".")[2],), recipe=function)
        elif callable(function):
            name = getattr(function, "__name__", "")
            layer = Layer(NodeType.CallFunction, (name if is_identifier(name) else "function",), function)
        else:
            raise TypeError(f"expected a function or its name, not {function!r}")
        return _call(layer, layer.type_name, targets, args, kwargs)

    @staticmethod
    def create_input(param_name: str, default: Any = None) -> Node:
        """A further parameter of `construct`. For the default None, pass `ScopedValue.create_variable_value(None)`."""
        if not is_identifier(param_name):
            raise (ValueError if isinstance(param_name, str) else TypeError)(f"{param_name!r} is not a name")
        args = [] if default is None else [Slot(value=ScopedValue.create_variable_value(default), delimited=True)]
        return Node(Op(NodeType.Input, f"input_{param_name}", targets=[param_name], args=args))

    def get_handler(self) -> Node:
        """The node itself; `mindspore.rewrite` hands out an internal object here."""
        return self

    def get_name(self) -> str:
        """The name, which is unique within the tree."""
        return self._op.name or self._op.stem or self.get_type_name()

    def get_path(self) -> str:
        """The dotted path from the outermost Cell, such as "layer1.0.conv1". `get_node` of that tree takes it."""
        return path_of(self._op) if self._is_placed() else self.get_name()

    def get_node_type(self) -> NodeType:
        return self._op.kind

    def get_instance(self) -> Any:
        """The live Cell, Primitive or function that is called, or None."""
        layer = self._op.layer
        if layer is None or layer.holder is None:
            return layer and layer.instance
        return layer.holder.network.stand_ins.get(id(layer.instance), layer.instance)

    def get_instance_type(self) -> Any:
        """The class of the live layer, or the function itself; NoneType if there is neither."""
        layer = self._op.layer
        if layer and layer.kind is NodeType.CallFunction and layer.instance is not None:
            return layer.instance
        return (layer.live_type or type(layer.instance)) if layer else NoneType

    def get_type_name(self) -> str:
        """The name of the class or function that is called, also in a tree made from source; "" if not known."""
        return self._op.layer.type_name if self._op.layer else ""

    def is_a(self, kind: Any, exact: bool = False) -> bool:
        """Whether the node has this NodeType, or calls this class or function, which may be given by name.

        A tuple means any of its items. Subclasses count unless `exact`.
        """
        check_kind(kind)
        check_flag(exact=exact)
        layer = self._op.layer
        if isinstance(kind, (tuple, list)):
            return any(self.is_a(item, exact) for item in kind)
        if isinstance(kind, NodeType):
            return self._op.kind is kind
        if layer is None:
            return self._op.kind is NodeType.CallFunction and self._op.stem == kind
        actual = self.get_instance_type()
        if actual is not NoneType and not isinstance(kind, str):
            return actual is kind or (not exact and isinstance(kind, type) and kind in getattr(actual, "__mro__", ()))
        name = kind.rpartition(".")[2] if isinstance(kind, str) else getattr(kind, "__name__", None)
        if layer.definition and name == layer.type_name and objects.is_library(kind):
            return not exact and name in layer.lineage[1:]  # the project's own class of that name
        return name in layer.lineage[: 1 if exact else None]

    def shares_layer_with(self, other: Node) -> bool:
        """Whether both nodes call the very same layer, and so the same weights."""
        check_node(other)
        return self._op.layer is not None and self._op.layer is other._op.layer

    def get_location(self) -> tuple[str | None, int | None]:
        """The file and the line that the node comes from, in the source as it was read."""
        op = self._op
        if op.block is None and op.parent is None:
            return None, None
        if not isinstance(op.owner, Members):
            return op.owner.graph.module.label, op.line
        return op.owner.model.network.service(Origins).location(op)

    def get_source(self) -> str:
        """The node's own code on one line, with its nested operands as names."""
        return one_line(self._op)

    def get_targets(self) -> list[ScopedValue]:
        return [naming_value(name) for name in self._op.targets]

    def get_args(self) -> list[ScopedValue]:
        return [value_of(slot) for slot in self._op.args if slot.keyword in (None, "*")]

    def get_kwargs(self) -> dict[str, ScopedValue]:
        return {slot.keyword: value_of(slot) for slot in self._op.args if slot.keyword and slot.keyword != "*"}

    def get_inputs(self) -> list[Node]:
        """The nodes whose results this one may read, on any path."""
        op = self._op
        if not self._is_placed():
            return []
        if isinstance(op.owner, Members):
            return [Node(other) for other in [op.owner.neighbour(op, "prev")] if other]
        return [Node(other) for other in dict.fromkeys(found.op for found in flow.providers_of(op, True))]

    def get_users(self) -> list[Node]:
        """The nodes that may read a result of this one, on any path."""
        op = self._op
        if not self._is_placed():
            return []
        if isinstance(op.owner, Members):
            return [Node(other) for other in [op.owner.neighbour(op, "next")] if other]
        return [Node(user) for user in dict.fromkeys(use.op for use in flow.all_uses(op, True))]

    def get_arg_providers(self) -> dict[int, tuple[Node, int]]:
        """For each argument that a node provides, the nearest such node and the index of its target."""
        op = self._op
        if not self._is_placed() or isinstance(op.owner, Members):
            return {index: (node, 0) for index, node in enumerate(self.get_inputs())}
        found = {}
        for index, slot in enumerate(operands(op)):
            definitions = [each for read in slot.reads() for each in flow.providers(flow.Use(op, read)).definitions]
            if definitions and definitions[0].target >= 0:
                found[index] = Node(definitions[0].op), definitions[0].target
        return found

    def get_target_users(self, index: int = -1) -> Any:
        """The (user, argument index) pairs of one target; for -1, a dict of such lists by target index."""
        op = self._op
        if index == -1:
            return {each: self.get_target_users(each) for each in range(len(op.targets))}
        _check_index(index, len(op.targets), "targets", self)
        if not self._is_placed() or isinstance(op.owner, Members):
            return [(node, 0) for node in self.get_users()]
        return [(Node(use.op), operands(use.op).index(use.slot)) for use in flow.target_uses(op, index)]

    def set_arg(self, index: int | str, arg: Any) -> None:
        """Set the argument at a position or with a keyword; a new keyword, or the next position, adds one.

        A str names a variable, and a Node stands for its only result.
        """
        if isinstance(arg, Node):
            self.set_arg_by_node(index, arg)
            return
        if nodes_in(arg):
            raise TypeError("an argument cannot be a collection of nodes: make the collection of their get_targets()")
        op, value = self._op, naming_value(arg) if isinstance(arg, str) else ScopedValue.create_variable_value(arg)
        if not self._is_placed():
            slot = self._slot(index)
            slot.value, slot.wanted = value, None
        elif isinstance(op.owner, Members):
            if index != 0 or value.type is not ValueType.NamingValue:
                raise RewriteError(f"{op.name!r} is a member of a container, whose order decides what it gets")
        else:
            with self._editing():
                slot = self._slot(index)
                assign(slot, value, op)
                check_reads(op, [slot])
                statements.touch(op)

    def set_arg_by_node(self, arg_idx: int | str, src_node: Node, out_idx: int | None = None) -> None:
        """Make an argument the result of `src_node`, even if that result's name has been rebound since."""
        op, source = self._op, result_of(src_node, out_idx)
        if not (self._is_placed() and src_node._is_placed()):
            self.set_arg(arg_idx, source.op.targets[source.target])
            if not self._is_placed():
                self._slot(arg_idx).wanted = source
        elif isinstance(op.owner, Members) or isinstance(source.op.owner, Members):
            if self.get_inputs() != [src_node]:
                raise RewriteError("inside a container the order of the members decides what each one gets")
        else:
            with self._editing():
                statements.point(flow.Use(op, self._slot(arg_idx)), source)

    def replace_all_uses_with(self, other: Node, index: int | None = None, out_idx: int | None = None) -> list[Node]:
        """Make the users of this node read `other`, except those that `other` depends on. Returns them."""
        check_node(other)
        if not (self._is_placed() and other._is_placed()):
            raise RewriteError("both nodes must be in a tree")
        if isinstance(self._op.owner, Members) or isinstance(other._op.owner, Members):
            if other not in self.get_inputs() + self.get_users():
                raise RewriteError("inside a container the order of the members decides what each one gets")
            return []
        count = len(self._op.targets)
        pairwise = index is None and out_idx is None and count == len(other._op.targets)
        with self._editing():
            changed = [
                user
                for old, new in (zip(range(count), range(count)) if pairwise else [(index, out_idx)])
                for user in statements.redirect_uses(result_of(self, old), result_of(other, new))
            ]
        return [Node(user) for user in dict.fromkeys(changed)]

    def set_init_arg(self, name: int | str, value: Any) -> None:
        """Change one argument, by keyword or position, of the constructor call that makes this node's layer."""
        layer = self._layer()
        with self._editing():
            settings.set_constructor_argument(layer, name, value)

    def to_float(self, dst_type: Any) -> None:
        """Let this node's Cell compute in that dtype, such as `mindspore.float16` or "float16"."""
        layer = self._layer()
        with self._editing():
            settings.set_precision(layer, dst_type)

    def recompute(self, **options: bool) -> None:
        """Let this node's Cell compute its values again in the backward pass, instead of keeping them."""
        layer = self._layer()
        with self._editing():
            settings.set_recompute(layer, options)

    def get_attributes(self) -> dict[str, Any]:
        """The layer's public fields (from source: its literal constructor arguments) and the tags set on the node."""
        layer = self._op.layer
        if layer is None or layer.kind is NodeType.CallFunction:
            return dict(self._op.tags)
        found = layer.literals if layer.instance is None else objects.fields(self.get_instance())
        return {**{key: value for key, value in found.items() if not key.startswith("_")}, **self._op.tags}

    def get_attribute(self, key: str) -> Any:
        _check_key(key)
        return self.get_attributes().get(key)

    def set_attribute(self, key: str, value: Any) -> None:
        """Tag the node. The layer is left alone: see `set_init_arg`."""
        _check_key(key)
        self._op.tags[key] = value

    def get_symbol_tree(self) -> Any:
        """The SymbolTree that the node is in, or None."""
        return self._op.owner.model.network.tree_of(self._op.owner.model) if self._is_placed() else None

    def get_sub_tree(self, shared: bool = False) -> Any:
        """The SymbolTree of the Cell that a Tree node calls. With `shared`, its edits go to the class."""
        check_flag(shared=shared)
        if self._op.kind is not NodeType.Tree or not self._is_placed():
            raise TypeError(f"{self.get_name()!r} is {self._op.kind.name}; only a Tree node in a tree has a sub-tree")
        network = self._op.owner.model.network
        model = model_of(self._layer())
        assert model is not None
        if shared:
            with self._editing():
                model = share(model)
        return network.tree_of(model)

    def get_body(self) -> list[Node]:
        """The nodes directly inside: the body of a branch or loop, a container's members, or lazy operands."""
        op = self._op
        blocks = [*(slot.region for slot in op.slots), op.body, op.layer.members if op.layer else None]
        return [Node(inner) for block in blocks if block for inner in visible(block)]

    def get_prev(self) -> Node | None:
        return self._neighbour("prev")

    def get_next(self) -> Node | None:
        return self._neighbour("next")

    def _neighbour(self, step: str) -> Node | None:
        op = self._op
        if not self._is_placed():
            return None
        if (near := op.parent if step == "prev" else op.orelse) is not None:
            return Node(near)
        op = getattr(op.parent or op, step)
        while op.hidden:
            op = getattr(op, step)
        return None if op.role in ("head", "tail") else Node(op.orelse if step == "prev" and op.orelse else op)

    def _is_placed(self) -> bool:
        return (self._op.parent or self._op).block is not None and not self._op.erased

    def _layer(self) -> Layer:
        if self._op.layer is None or self._op.layer.holder is None:
            raise RewriteError(f"{self.get_name()!r} does not call a layer that its Cell holds")
        return self._op.layer

    def _editing(self) -> AbstractContextManager[None]:
        return transaction(self._op.owner.model.network)

    def _slot(self, key: int | str) -> Slot:
        op = self._op
        statements.check_not_divided(op)
        slots = operands(op)
        if isinstance(key, str):
            found = next((slot for slot in op.args if slot.keyword == key), None)
            if found:
                return found
            if op.kind is NodeType.Input or not is_identifier(key) or not statements.is_call(op):
                raise ValueError(f"{self.get_name()!r} cannot take the keyword {key!r}")
        elif not (key == len(slots) and op.kind is NodeType.Tree and self._is_placed()):
            _check_index(key, len(slots), "arguments", self)
            return slots[key]
        keyword = key if isinstance(key, str) else None
        if self._is_placed():
            return statements.add_argument(op, keyword)
        op.args.append(Slot(keyword=keyword, delimited=True))
        return op.args[-1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other._op is self._op

    def __hash__(self) -> int:
        return hash(self._op)

    def __repr__(self) -> str:
        return f"<Node {self.get_name()}: {' '.join(filter(None, [self._op.kind.name, self.get_type_name()]))}>"


def visible(block: Block) -> Iterator[Op]:
    """The nodes of a block, with each `else` after its statement."""
    for op in list(block):
        if not op.hidden:
            yield op
        if op.orelse:
            yield op.orelse


def operands(op: Op) -> list[Slot]:
    """The arguments, then each other read of a variable, such as the `x` of `x.sum()`."""
    variables = op.block.graph.variables if op.block and not isinstance(op.block, Members) else ()
    return [*op.args, *(read for read in op.reads() if read not in op.args and read.name in variables)]


def nodes_in(value: Any) -> list[Node]:
    """The nodes in a nest of tuples, lists and dicts."""
    value = value.value if isinstance(value, ScopedValue) else value
    if isinstance(value, (tuple, list, dict)):
        return [node for item in (value.values() if isinstance(value, dict) else value) for node in nodes_in(item)]
    return [value] if isinstance(value, Node) else []


def check_node(node: object) -> None:
    if not isinstance(node, Node):
        raise TypeError(f"expected a Node, not {type(node).__name__}")


def check_flag(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise TypeError(f"{name} must be a bool, not {type(value).__name__}")


def check_kind(kind: object) -> None:
    if isinstance(kind, (tuple, list)):
        for item in kind:
            check_kind(item)
    elif objects.is_cell(kind) or not (kind is None or isinstance(kind, (str, NodeType)) or callable(kind)):
        raise TypeError(f"a kind is a class, a function, the name of either or a NodeType, not {type(kind).__name__}")


def _check_key(key: object) -> None:
    if not isinstance(key, str):
        raise TypeError(f"a key must be a str, not {type(key).__name__}")


def result_of(node: Node, index: int | None) -> flow.Definition:
    check_node(node)
    count = len(node._op.targets)
    if index is None and count != 1:
        raise RewriteError(f"{node.get_name()!r} has {count} targets: say which one is meant")
    _check_index(0 if index is None else index, count, "targets", node)
    return flow.Definition(node._op, index or 0)


def _check_index(index: int, count: int, what: str, node: Node) -> None:
    if not isinstance(index, int):
        raise TypeError(f"an index must be an int, not {type(index).__name__}")
    if not 0 <= index < count:
        raise ValueError(f"index {index} is out of range: {node.get_name()!r} has {count} {what}")


def _call(layer: Layer, name: str, targets: Any, args: Any, kwargs: Any) -> Node:
    if not isinstance(targets, (list, tuple)) or not all(isinstance(each, (str, ScopedValue)) for each in targets):
        raise TypeError("targets must be a list of str or ScopedValue")
    names = [str(target) for target in targets]
    for target in names:
        if not all(map(is_identifier, target.split("."))):
            raise ValueError(f"{target!r} cannot be a target")
    if not isinstance(args, (list, tuple, NoneType)) or not isinstance(kwargs, (Mapping, NoneType)):
        raise TypeError("args must be a list, and kwargs a dict")
    slots = []
    for keyword, value in [*((None, value) for value in args or ()), *(kwargs or {}).items()]:
        if not isinstance(value, ScopedValue) or nodes_in(value):
            raise TypeError(f"an argument must be a ScopedValue that holds no Node, not {type(value).__name__}")
        if keyword not in (None, "**") and not is_identifier(keyword):
            raise ValueError(f"{keyword!r} cannot be a keyword")
        slots.append(Slot(value=value, keyword=keyword, delimited=True))
    return Node(Op(layer.kind, name, layer=layer, targets=names, args=slots))
