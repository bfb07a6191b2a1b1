"""The public view of one Cell."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from ...source.files import StrPath
from ..building import opening
from ..building.cells import model_of
from ..edit import checks, features, statements
from ..edit.operands import check_reads
from ..live import comparing, profiling, resuming
from ..live.profiling import NodeProfile
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Op
from ..model.values import NodeType, ScopedValue, naming_value
from . import output
from .addresses import at_path, in_running_order
from .node import Node, check_flag, check_kind, check_node, nodes_in, visible
from .transactions import transaction


class Position(NamedTuple):
    """A place next to a node. It can be used any number of times."""

    node: Node
    before_node: bool


class Problem(NamedTuple):
    """Something that `lint` found."""

    node: Node
    message: str

    def __str__(self) -> str:
        file, line = self.node.get_location()
        return f"{file}{f':{line}' if line else ''}: {self.node.get_name()}: {self.message}"


class SymbolTree:
    """A Cell's `construct` as a graph that can be edited. An edit holds, or raises and changes nothing."""

    def __init__(self, handler: SymbolTree | CellModel) -> None:
        self._model: CellModel = handler._model if isinstance(handler, SymbolTree) else handler
        if not isinstance(self._model, CellModel):
            raise TypeError("make a SymbolTree with create, from_file or from_source")
        self._network = self._model.network
        self._network.tree_of = SymbolTree

    @classmethod
    def create(cls, network: Any, *, leaves: Sequence[type | str] = (), all_variants: bool = False) -> SymbolTree:
        """The tree of a live Cell. Sub-Cells of the classes in `leaves` are not opened.

        With `all_variants`, saved edits may go into the network's class even if it builds other networks too.
        """
        check_flag(all_variants=all_variants)
        model = (not leaves and resuming.resume(network)) or opening.open_network(network, leaves)
        if resuming.is_edited_network(network) and not model.edited:
            model.network.gaps.append("the source lacks the edits that made this network: save their own tree")
        model.network.all_variants |= all_variants
        return cls(model)

    @classmethod
    def from_file(
        cls,
        path: StrPath,
        class_name: str | None = None,
        *,
        roots: Sequence[StrPath] = (),
        leaves: Sequence[type | str] = (),
    ) -> SymbolTree:
        """The tree of a class in a file; nothing is run. Without a name, of the one Cell that no other there uses.

        Imports are looked up next to the file, in the folders above it, and in `roots`.
        """
        return cls(opening.open_file(path, class_name, roots, leaves))

    @classmethod
    def from_source(
        cls,
        text: str,
        class_name: str | None = None,
        *,
        roots: Sequence[StrPath] = (),
        leaves: Sequence[type | str] = (),
    ) -> SymbolTree:
        """Like `from_file`, for the text of a module."""
        return cls(opening.open_source(text, class_name, roots, leaves))

    def get_handler(self) -> SymbolTree:
        """The tree itself; `mindspore.rewrite` hands out an internal object here."""
        return self

    def get_name(self) -> str:
        """The name of the class."""
        return self._model.name

    def get_origin_network(self) -> Any:
        """The live Cell that the tree was made from, or None."""
        instance = self._model.layer.instance
        return self._network.stand_ins.get(id(instance), instance)

    def is_shared(self) -> bool:
        """Whether edits here go to every instance of a class."""
        return any(model.shared for model in (self._model, *self._model.ancestors()))

    def nodes(self, all_nodes: bool = False) -> Iterator[Node]:
        """The top level of `construct` in source order; with `all_nodes`, every node of this Cell."""
        check_flag(all_nodes=all_nodes)
        ops = list(self._model.walk() if all_nodes else visible(self._model.graph.body))
        return (Node(op) for op in ops if not op.erased)

    def all_nodes(self, subtree_nodes: bool = True) -> list[Node]:
        """The top level, then the bodies (the last one first), then the sub-trees. Each node is listed once."""
        check_flag(subtree_nodes=subtree_nodes)
        found: dict[Node, None] = {}
        models = [self._model]
        seen = set(models)
        for model in models:
            pending = [
                list(map(Node, visible(block))) for block in [*(g.body for g in model.graphs.values()), model.held]
            ]
            pending.reverse()
            while pending:
                for node in pending.pop():
                    if node not in found:
                        found[node] = None
                        pending.append(node.get_body())
                        inner = subtree_nodes and node._op.layer and model_of(node._op.layer)
                        if inner and inner not in seen:
                            seen.add(inner)
                            models.append(inner)
        return list(found)

    def get_methods(self) -> dict[str, list[Node]]:
        """The top-level nodes of `construct` and of each method that it calls."""
        return {name: list(map(Node, visible(graph.body))) for name, graph in self._model.graphs.items()}

    def get_held_nodes(self) -> list[Node]:
        """Nodes for the layers that no call names: those reached by a loop, an index or `getattr`, or not at all."""
        return list(map(Node, self._model.held))

    def get_node(self, node_name: str) -> Node | None:
        """The node of that name in this Cell, or at a path such as "backbone.layers.0.conv"; None if there is none."""
        if not isinstance(node_name, str):
            raise TypeError(f"a node's name must be a str, not {type(node_name).__name__}")
        op = at_path(self._model, node_name)
        return Node(op) if op else None

    def find_nodes(
        self, kind: Any = None, *, where: Callable[[Node], object] | None = None, subtree_nodes: bool = True
    ) -> list[Node]:
        """The nodes, at any depth, for which `node.is_a(kind)` and `where(node)` hold, in the order of execution."""
        check_kind(kind)
        _check_function(where=where)
        check_flag(subtree_nodes=subtree_nodes)
        nodes = map(Node, in_running_order(self._model, subtree_nodes))
        return [node for node in nodes if (kind is None or node.is_a(kind)) and (where is None or where(node))]

    def get_inputs(self) -> list[Node]:
        return list(map(Node, self._model.graph.inputs()))

    def get_outputs(self) -> list[Node]:
        """The `return` statements of `construct`."""
        return [Node(op) for op in self._model.graph.body.walk() if op.kind is NodeType.Output]

    def before(self, node: Node | str) -> Position:
        return Position(Node(self._own(node)), True)

    def after(self, node: Node | str) -> Position:
        return Position(Node(self._own(node)), False)

    def insert(self, position: Position, node: Node) -> Node:
        """Put a new node at `position`. If its target is a name in use, later readers of that name get its result."""
        if not isinstance(position, Position):
            raise TypeError("a position comes from before() or after()")
        with self.transaction():
            statements.insert(self._own(position.node), position.before_node, new_op(node))
        return node

    def erase(self, node: Node | str) -> Node:
        """Remove a node. Its readers get the earlier value of the same name; if there is none, this raises."""
        op = self._own(node)
        with self.transaction():
            statements.erase(op)
        return Node(op)

    erase_node = erase

    def replace(self, old_node: Node | str, new_nodes: Sequence[Node]) -> Node:
        """Put new nodes in place of one, whose users then read the last of them. Returns that last node."""
        old = self._own(old_node)
        if not isinstance(new_nodes, (list, tuple)) or not all(isinstance(node, Node) for node in new_nodes):
            raise TypeError("new_nodes must be a list of nodes")
        if not new_nodes:
            raise IndexError("new_nodes is empty: to remove a node, erase it")
        if len(set(new_nodes)) < len(new_nodes):
            raise ValueError("a node can be inserted only once")
        with self.transaction():
            statements.replace(old, [new_op(node) for node in new_nodes])
        return new_nodes[-1]

    def set_output(self, index: int, return_value: Any) -> Node:
        """Set one of the values of the last `return`: to a variable, a ScopedValue, a node, or a collection of nodes.

        A node may be in a helper method, a container or a sub-Cell.
        """
        if not isinstance(index, int):
            raise TypeError(f"an index must be an int, not {type(index).__name__}")
        last = self._outputs()[-1]
        with self.transaction():
            last.set_arg(index, self._output_value(return_value))
        return last

    def append_output(self, return_value: Any) -> Node:
        """Make each `return` give one more value, which is anything that `set_output` takes. Returns the last one."""
        outputs = self._outputs()
        with self.transaction():
            value = self._output_value(return_value)
            for each in outputs:
                slot = features.append_value(each._op, value)
                check_reads(each._op, [slot])
        return outputs[-1]

    def _outputs(self) -> list[Node]:
        outputs = self.get_outputs()
        if not outputs:
            raise RewriteError(f"{self.get_name()}.construct has no return statement")
        return outputs

    def _output_value(self, value: Any) -> ScopedValue:
        if isinstance(value, Node):
            op = self._own(value)
            names = [
                naming_value(features.carry_to(self._model.graph, op, i)) for i in range(len(op.targets) - op.extras)
            ]
            if not names:
                raise RewriteError(f"{value.get_name()!r} has no result")
            return names[0] if len(names) == 1 else ScopedValue.create_variable_value(tuple(names))
        if isinstance(value, (tuple, list, dict)) and nodes_in(value):
            items = {
                key: self._output_value(item)
                for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
            }
            return ScopedValue.create_variable_value(items if isinstance(value, dict) else type(value)(items.values()))
        if not isinstance(value, (str, ScopedValue)):
            raise TypeError(
                f"an output is a name, a ScopedValue, a Node or a collection of nodes, not {type(value).__name__}"
            )
        return naming_value(value) if isinstance(value, str) else value

    def unique_name(self, name: str = "output") -> str:
        """Reserve a variable name that this Cell does not use yet."""
        if not isinstance(name, str):
            raise TypeError(f"a name must be a str, not {type(name).__name__}")
        tables = [graph.names for graph in self._model.graphs.values()]
        fresh = tables[0].fresh(name)
        while any(fresh in table.taken for table in tables[1:]):
            fresh = tables[0].fresh(name)
        for table in tables[1:]:
            table.taken[fresh] = 0
        return fresh

    def create_call_function(self, func: Any, targets: Sequence[ScopedValue | str], *args: Any, **kwargs: Any) -> Node:
        """Like `Node.create_call_function`, with nodes or plain values as arguments."""

        def scoped(value: Any) -> ScopedValue:
            return value.get_targets()[0] if isinstance(value, Node) else ScopedValue.create_variable_value(value)

        node = Node.create_call_function(
            func, targets, list(map(scoped, args)), {k: scoped(v) for k, v in kwargs.items()}
        )
        for key, value in [*enumerate(args), *kwargs.items()]:
            if isinstance(value, Node):
                node.set_arg_by_node(key, value, 0)
        return node

    def eliminate_dead_code(self, keep: Callable[[Node], object] | None = None) -> list[Node]:
        """Erase, here and in the sub-trees, what has no effect and feeds no output. Returns the erased nodes."""
        _check_function(keep=keep)
        with self.transaction():
            return [
                Node(op)
                for model in self._models()
                for graph in model.graphs.values()
                for op in checks.remove_dead_code(graph, lambda op: bool(keep and keep(Node(op))))
            ]

    def flatten_nodes(self, node: Node | str, erase_nodes_after_return: bool = False) -> None:
        """Put the body of an `if` or of its `else` in place of the whole statement."""
        check_flag(erase_nodes_after_return=erase_nodes_after_return)
        arm = self._own(node)
        statement = arm.parent or arm
        if statement.role != "if":
            raise ValueError(f"{arm.name!r} is not an arm of an `if`")
        with self.transaction():
            checks.inline_arm(arm, statement, erase_nodes_after_return)

    def flatten_static_if_control_flow(self) -> None:
        """Here and in the sub-trees, keep only the arm that each `if self.flag` takes. `self.training` stays open."""
        with self.transaction():
            for model in self._models():
                for op in list(model.walk()):
                    outcome = None if op.erased else checks.decided(op)
                    if outcome is not None:
                        checks.inline_arm(op if outcome else op.orelse, op, True)

    def lint(self) -> list[Problem]:
        """Unassigned variables, unused results, unreachable code, calls that do not fit, and layers without source."""
        found = []
        for model in self._models():
            found += [Problem(Node(op), text) for g in model.graphs.values() for op, text in checks.problems(g)]
            found += [Problem(Node(op), text) for op, text in output.unwritable_layers(model)]
        return found

    def transaction(self) -> AbstractContextManager[None]:
        """A `with` block whose edits all hold or, if it raises, are all taken back. It is one step of `undo`."""
        return transaction(self._network)

    def undo(self) -> bool:
        """Take back the last edit anywhere in the network. False if there is none."""
        if self._network.journal.depth:
            raise RewriteError("undo cannot be used inside a transaction")
        return self._network.journal.undo()

    def get_code(self) -> str:
        """The text of the module that defines this Cell, with only the edited lines changed."""
        return output.code_of(self._model)

    def diff(self, root: StrPath | None = None) -> str:
        """A patch over all touched files, for `git apply` in `root` (by default the working directory)."""
        return output.patch(self._network, root)

    def get_builder_name(self) -> str | None:
        """The function in the saved source that edits a built network; None if the class itself has the edits."""
        return output.draft_of(self._network).builder

    def save(self) -> list[Path]:
        """Write all touched files, or none: it raises if one has changed on disk since it was read."""
        return output.save(self._network)

    def get_network(self, *args: Any, **kwargs: Any) -> Any:
        """The edited network. From a live Cell: a new one that shares its Parameters, and no arguments are taken.

        From source: the edited modules are run, and the class is called with the arguments.
        """
        return output.network_of(self._model, args, kwargs)

    def output_difference(self, *inputs: Any) -> float:
        """The largest absolute difference between the outputs before and after the edits, in inference mode.

        It is infinite if their shapes differ, or only one of them is NaN. Needs a live tree.
        """
        return comparing.output_difference(self._model, inputs)

    def profile(self, *inputs: Any) -> dict[Node, NodeProfile]:
        """Run the edited network once, in inference mode, and tell the shapes and costs of each node that ran.

        Needs a live tree.
        """
        found = profiling.profile(self._model, inputs)
        return {node: found[node._op] for node in self.find_nodes() if node._op in found}

    def set_saved_file_name(self, file_name: str) -> None:
        if not isinstance(file_name, str):
            raise TypeError(f"a file name must be a str, not {type(file_name).__name__}")
        self._network.saved_file_name = file_name if file_name.endswith(".py") else file_name + ".py"

    def get_saved_file_name(self) -> str:
        return self._network.saved_file_name

    def save_network_to_file(self) -> None:
        """Write `get_code()` to the file that `set_saved_file_name` names."""
        output.save_copy(self._model, self.get_saved_file_name())

    def print_node_tabulate(self, all_nodes: bool = False) -> None:
        """Print a table of the nodes."""
        check_flag(all_nodes=all_nodes)
        rows = [("name", "type", "code", "inputs", "users")]
        for node in self.all_nodes() if all_nodes else self.nodes():
            inputs, users = (", ".join(map(Node.get_name, near)) for near in (node.get_inputs(), node.get_users()))
            rows.append((node.get_name(), node.get_node_type().name, node.get_source(), inputs, users))
        widths = [max(map(len, column)) for column in zip(*rows)]
        for row in rows:
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())

    def dump(self) -> None:
        """Print a table of all nodes, those of the sub-trees too."""
        self.print_node_tabulate(True)

    def _models(self) -> list[CellModel]:
        return list(dict.fromkeys([self._model, *(node._op.owner.model for node in self.all_nodes())]))

    def _own(self, node: Node | str) -> Op:
        """The node's operation, which must be in this tree or below it."""
        found = self.get_node(node) if isinstance(node, str) else node
        if found is None and isinstance(node, str):
            names = ", ".join(each.get_name() for each in self.nodes(True))
            raise RewriteError(f"{self.get_name()} has no node {node!r}; it has {names}")
        if not isinstance(found, Node):
            raise TypeError(f"expected a Node or its name, not {type(node).__name__}")
        model = found._op.owner.model if found._is_placed() else None
        if model is None or not (self._model in (model, *model.ancestors()) or model in self._models()):
            raise ValueError(f"{found.get_name()!r} is not in the tree of {self.get_name()}")
        return found._op

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SymbolTree) and other._model is self._model

    def __hash__(self) -> int:
        return hash(self._model)

    def __repr__(self) -> str:
        return f"<SymbolTree {self.get_name()}>"


class TreeNodeHelper:
    """The spelling of MindSpore 1.10 and 2.0 for `Node.get_sub_tree`."""

    @staticmethod
    def get_sub_tree(node: Node) -> SymbolTree | None:
        check_node(node)
        return node.get_sub_tree() if node.get_node_type() is NodeType.Tree else None


def check_tree(tree: object) -> None:
    if not isinstance(tree, SymbolTree):
        raise TypeError(f"expected a SymbolTree, not {type(tree).__name__}")


def _check_function(**functions: object) -> None:
    for name, value in functions.items():
        if not (value is None or callable(value)):
            raise TypeError(f"{name} must be a function of a node, not {type(value).__name__}")


def new_op(node: Node) -> Op:
    check_node(node)
    if node._op.block is not None or node._op.parent is not None:
        raise ValueError(f"{node.get_name()!r} has been in a tree already: create a new node")
    return node._op
