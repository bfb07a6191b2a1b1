"""Finds connected groups of nodes, and replaces them."""

from __future__ import annotations

import abc
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..edit import statements
from ..edit.checks import has_effects
from ..model import flow
from ..model.errors import RewriteError
from ..model.graph import Op, walk
from ..model.members import Members
from ..model.values import NodeType
from .node import Node, check_kind, check_node, operands
from .tree import SymbolTree, check_tree, new_op

Match = OrderedDict[str, Node]


class PatternNode:
    """Matches a node that calls exactly `match_type`, satisfies `predicate`, and is fed by `inputs`.

    The type is whatever `Node.is_a` takes; None matches any node.
    """

    def __init__(
        self,
        pattern_node_name: str,
        match_type: Any = None,
        inputs: Sequence[PatternNode] | None = None,
        *,
        predicate: Callable[[Node], object] | None = None,
    ) -> None:
        if not isinstance(pattern_node_name, str) or not (predicate is None or callable(predicate)):
            raise TypeError("a PatternNode takes a str for its name, and a function for its predicate")
        check_kind(match_type)
        self._name, self._type, self._predicate = pattern_node_name, match_type, predicate
        self.set_inputs(inputs or [])

    @staticmethod
    def from_node(node: Node) -> PatternNode:
        """A pattern for nodes of the same type as `node`."""
        check_node(node)
        if node.get_node_type() is NodeType.Input:
            return VarNode()
        live_type = node.get_instance_type()
        kind = (node.get_type_name() or node.get_node_type()) if live_type is type(None) else live_type
        return PatternNode(node.get_name(), kind)

    @staticmethod
    def create_pattern_from_node(node: Node) -> PatternNode:
        """A pattern for `node` and everything that feeds it."""
        check_node(node)
        made: dict[Node, PatternNode] = {}

        def convert(current: Node, path: tuple[Node, ...]) -> PatternNode:
            if current in path:
                return VarNode()
            if current not in made:
                made[current] = PatternNode.from_node(current)
                providers = current.get_arg_providers().values()
                made[current].set_inputs([convert(provider, (*path, current)) for provider, _ in providers])
            return made[current]

        return convert(node, ())

    @staticmethod
    def create_pattern_from_list(type_list: Sequence[Any]) -> PatternNode:
        """A chain, the first producer first. An item is a type, or a PatternNode without inputs."""
        if not isinstance(type_list, (list, tuple)):
            raise TypeError(f"a chain is a list, not {type(type_list).__name__}")
        if not type_list:
            raise ValueError("a chain needs at least one item")
        chain: list[PatternNode] = []
        for index, item in enumerate(type_list):
            given = item if isinstance(item, PatternNode) else PatternNode(f"{index}-{item}", item)
            chain.append(PatternNode(given._name, given._type, chain[-1:], predicate=given._predicate))
        return chain[-1]

    def name(self) -> str:
        return self._name

    def type(self) -> Any:
        return self._type

    def get_inputs(self) -> list[PatternNode]:
        return list(self._inputs)

    def add_input(self, node: PatternNode) -> None:
        self.set_inputs([*self._inputs, node])

    def set_inputs(self, inputs: Sequence[PatternNode]) -> None:
        if not isinstance(inputs, Sequence) or not all(isinstance(node, PatternNode) for node in inputs):
            raise TypeError("the inputs of a pattern must be a list of PatternNodes")
        self._inputs = list(inputs)

    def match(self, node: Node) -> bool:
        """Whether `node` itself fits, whatever feeds it."""
        check_node(node)
        fits = self._type is None or node.is_a(self._type, exact=True)
        return fits and (self._predicate is None or bool(self._predicate(node)))


class VarNode(PatternNode):
    """Stands for any value. Used twice in a pattern, it stands for the same value."""

    def __init__(self) -> None:
        super().__init__("var")


class Replacement(abc.ABC):
    """Makes the nodes that take the place of a match."""

    @abc.abstractmethod
    def build(self, pattern: PatternNode, is_chain_pattern: bool, matched: Match) -> list[Node]:
        """New nodes for `matched`, which lists the producers first. An empty list leaves the match as it is."""

    def __call__(self, pattern: PatternNode, is_chain_pattern: bool, matched: Match) -> list[Node]:
        return self.build(pattern, is_chain_pattern, matched)


class PatternEngine:
    """Applies one pattern to a tree, its bodies, its containers and its sub-trees.

    The nodes of a match lie in one body or one container, and only the last of them has users outside it.
    """

    def __init__(self, pattern: PatternNode | Sequence[Any], replacement: Replacement | None = None) -> None:
        if not isinstance(pattern, (PatternNode, list, tuple)):
            raise TypeError("a pattern is a PatternNode or a list of types")
        if not (replacement is None or callable(replacement)) or isinstance(replacement, type):
            raise TypeError(f"expected an instance of Replacement, not {replacement!r}")
        self._is_chain = not isinstance(pattern, PatternNode)
        self._pattern = pattern if isinstance(pattern, PatternNode) else PatternNode.create_pattern_from_list(pattern)
        self._replacement = replacement

    def pattern(self) -> PatternNode:
        return self._pattern

    def find(self, stree: SymbolTree) -> list[Match]:
        """The matches that do not overlap. The tree is not changed."""
        check_tree(stree)
        taken: set[Node] = set()
        found = []
        for match in self._matches(stree):
            if taken.isdisjoint(match.values()):
                taken.update(match.values())
                found.append(match)
        return found

    def apply(self, stree: SymbolTree) -> bool:
        """Replace every match, and say whether any was. If a replacement raises, the tree is as it was."""
        check_tree(stree)
        changed = False
        with stree.transaction():
            for match in self._matches(stree) if self._replacement else ():
                assert self._replacement is not None
                new_nodes = self._replacement(self._pattern, self._is_chain, match)
                if new_nodes and list(new_nodes) != list(match.values()):
                    substitute(stree, [node._op for node in match.values()], list(new_nodes))
                    changed = True
        return changed

    def _matches(self, stree: SymbolTree) -> Iterator[Match]:
        candidates = stree.find_nodes()
        known = set(candidates)
        for node in candidates:
            bound: dict[PatternNode, Any] = {}
            if not node._op.erased and _bind(self._pattern, node._op, bound):
                pairs = [(pattern, op) for pattern, op in bound.items() if not isinstance(pattern, VarNode)]
                ops = [op for _, op in pairs]
                if ops and known.issuperset(map(Node, ops)) and _is_closed(ops):
                    match: Match = OrderedDict()
                    for pattern, op in pairs:
                        name = pattern.name()
                        match[f"{name}_{len(match)}" if name in match else name] = Node(op)
                    yield match


def _feeders(op: Op) -> list[tuple[Op | None, object]]:
    """For each value that `op` reads: the node of the same body that alone provides it, and what identifies it."""
    if isinstance(op.owner, Members):
        return [(op.owner.neighbour(op, "prev"), op)]
    found = []
    slots = operands(op)
    for slot in [*slots[len(op.args) :], *op.args]:  # the `x` of `x.add(y)` comes first
        reach = flow.providers(flow.Use(op, slot), mutations=True)
        provider = reach.only.op if reach.only and reach.only.op.block is op.block else None
        identity = (slot.name, frozenset(reach.definitions)) if slot.name else slot.expression
        found.append((provider if provider and not provider.body else None, identity))
    return found


def _bind(pattern: PatternNode, op: Op, bound: dict[PatternNode, Any]) -> bool:
    if pattern in bound:
        return bound[pattern] is op
    structural = op.kind in (NodeType.Input, NodeType.Output) or op.body or op.role in flow.ENDS_FLOW
    if structural or any(other is op for other in bound.values()) or not pattern.match(Node(op)):
        return False
    inputs = pattern.get_inputs()
    feeders = _feeders(op) if inputs else []
    # Constants and attributes need no place in the pattern; every variable does, unless it is a plain chain.
    variables = [pair for pair in feeders if pair[0] or (isinstance(pair[1], tuple) and pair[1][1])]
    if len(inputs) != len(feeders):
        feeders = variables[:1] if len(inputs) == 1 and _only_literals(variables[1:]) else variables
    if len(inputs) != len(feeders):
        return False
    for wanted, (provider, identity) in zip(inputs, feeders):
        if isinstance(wanted, VarNode):
            if bound.setdefault(wanted, identity) != identity:
                return False
        elif provider is None or not _bind(wanted, provider, bound):
            return False
    bound[pattern] = op
    return True


def _only_literals(feeders: list[tuple[Op | None, object]]) -> bool:
    return all(op and op.stem in ("tuple", "list") and not flow.providers_of(op) for op, _ in feeders)


def _is_closed(ops: list[Op]) -> bool:
    """Whether the match can run as one, where its last node stands."""
    *inner, last = ops
    if isinstance(last.owner, Members) or not inner:
        return True
    captured = last.owner.graph.captured
    for op in inner:
        if any("." in name or name in captured for name in op.bound_names()):
            return False
        if any(use.op not in ops for use in flow.all_uses(op, True)):
            return False
    waiting, between, op = set(inner), [], last.prev
    while waiting and op.role != "head":
        if op in waiting:
            waiting.remove(op)
        else:
            between.append(op)
        op = op.prev
    passed = [each for op in between for each in walk(op)]
    if waiting or any(not each.targets and not each.mutates and has_effects(each) for each in passed):
        return False
    rebound = {name for each in passed for name in each.bound_names()}
    mutated = {name for each in passed for name in (each.targets if each.role == "augmented" else each.mutates)}
    seen: dict[str, flow.Reach] = {}
    for use in _outer_reads(ops):
        name, reach = use.slot.name or "", flow.providers(use)
        if set(seen.setdefault(name, reach).definitions) != set(reach.definitions):
            return False  # one name for two values, which a replacement could not tell apart
        if use.op is not last and (name in mutated or (name in rebound and ("." in name or not reach.only))):
            return False
    return True


def _outer_reads(ops: list[Op]) -> Iterator[flow.Use]:
    """The reads of values that come from outside the match."""
    for index, op in enumerate(ops):
        for use in (flow.Use(op, slot) for slot in op.reads()):
            only = flow.providers(use).only
            if not (only and only.op in ops[:index]):
                yield use


def substitute(stree: SymbolTree, ops: list[Op], new_nodes: list[Node]) -> None:
    *inner, last = ops
    if isinstance(last.owner, Members):
        first, *others = ops  # the first keeps its place, and with it the names of its parameters
        for op in others:
            statements.unlink(op)
        stree.replace(Node(first), new_nodes)
        return
    sources: dict[str | None, flow.Definition | None] = {}
    for use in _outer_reads(ops):
        sources.setdefault(use.slot.name, flow.providers(use).only)
    hidden = {name for op in inner for name in op.targets} - sources.keys()
    for op in inner:
        statements.unlink(op)
    new_ops = [new_op(node) for node in new_nodes]
    statements.replace(last, new_ops, last.owner.model.attribute_called(ops[0]))
    for index, op in enumerate(new_ops):
        for slot in list(op.reads()):
            use, source = flow.Use(op, slot), sources.get(slot.name)
            only = flow.providers(use).only
            if only and only.op in new_ops[:index]:
                continue
            if slot.name in hidden:
                raise RewriteError(f"{op.name!r} reads {slot.name!r}, which only the replaced nodes computed")
            if source and source != only and not source.op.erased:
                statements.point(use, source)
