"""Guessing the arguments that build a network: from defaults, the project's own calls, and names."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence

from ..syntax import bound_name, last_name
from .candidates import NetworkCandidate
from .hints import NOTHING, ProjectHints, literal
from .names import IMAGE, NETWORK, SETTINGS, WIDTH, fixed_value, usual_value
from .uses import METHODS, NameUses, setting_read

_MOST_CALLS = 2
_NEED_THEIR_PLACE = {"super", "input"}


class ArgumentGuesser:
    """Writes expressions that may build `candidate`, to be evaluated in its module."""

    def __init__(
        self, candidate: NetworkCandidate, tree: ast.Module, siblings: Sequence[NetworkCandidate], project: ProjectHints
    ) -> None:
        self._candidate, self._tree, self.project = candidate, tree, project
        self._siblings = [sibling for sibling in siblings if sibling.name != candidate.name]
        self._globals = set(_global_names(tree))
        self._nodes = [node for owner in candidate.scope for node in ast.walk(owner)]
        arguments = candidate.function.args if candidate.function else None
        self._positional = [a.arg for a in arguments.args[candidate.is_class :]] if arguments else []
        self._required = self._positional[: len(self._positional) - len(arguments.defaults)] if arguments else []
        # A default of None often stands for an argument that is needed after all.
        self._unset = [name for name, default in self._defaults().items() if literal(default) is None]
        if arguments:
            self._required += [a.arg for a, default in zip(arguments.kwonlyargs, arguments.kw_defaults) if not default]

    def expressions(self) -> Iterator[str]:
        """The likeliest first. There may be repeats."""
        overrides = self._overrides()
        if not self._required:
            yield self._call(overrides)
        needed = self._required + [name for name in self._unset if SETTINGS.search(name)]
        calls = [self._bind(call) for call in self.project.calls_of(self._candidate.name)]
        known = [given for given in calls if given and given.keys() >= set(needed)]
        partial = sorted((given for given in calls if given and given not in known), key=len, reverse=True)
        for given, small in [
            *((given, True) for given in known[:_MOST_CALLS]),
            *((given, True) for given in partial[:1]),
            ({}, True),
            *((given, False) for given in partial[:1]),
            ({}, False),
        ]:
            guessed = {name: given.get(name) or self.value(name, small) for name in needed}
            yield self._call({**guessed, **given, **overrides})
        if self._unset:
            yield self._call({**{name: self.value(name, True) for name in self._required + self._unset}, **overrides})

    def completed(self, expression: str, complaint: str) -> str | None:
        """`expression` with the arguments that a TypeError asks for, as when a factory hands on **kwargs."""
        missing = re.search(r"missing \d+ required [\w-]+ arguments?: (.*)", complaint)
        names = [name for name in re.findall(r"'(\w+)'", missing[1]) if f"{name}=" not in expression] if missing else []
        if not names or not self._candidate.function or not self._candidate.function.args.kwarg:
            return None
        extra = ", ".join(f"{name}={self.value(name, True)}" for name in names)
        return f"{expression[:-1]}{'' if expression.endswith('()') else ', '}{extra})"

    def _call(self, arguments: dict[str, str]) -> str:
        return f"{self._candidate.name}({', '.join(f'{name}={value}' for name, value in arguments.items())})"

    def _defaults(self) -> dict[str, ast.expr]:
        defaults = self._candidate.function.args.defaults if self._candidate.function else []
        return dict(zip(reversed(self._positional), reversed(defaults)))

    def _overrides(self) -> dict[str, str]:
        """Defaults that would fetch a checkpoint or need a cluster."""
        switched_on = [name for name, default in self._defaults().items() if literal(default) is True]
        return {name: "False" for name in switched_on if fixed_value(name) == "False"}

    def _bind(self, call: ast.Call) -> dict[str, str]:
        """Those arguments of a call in the project that mean something in the network's module."""
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return {}
        given = {**dict(zip(self._positional, call.args)), **{k.arg: k.value for k in call.keywords if k.arg}}
        bound = {}
        for name, node in given.items():
            free = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
            if fixed := fixed_value(name):
                bound[name] = fixed
            elif free - self._globals <= vars(builtins).keys() and not free & _NEED_THEIR_PLACE:
                bound[name] = ast.unparse(node)
            elif (setting := setting_read(node, "config")) and setting[-1] in self.project.values:
                bound[name] = repr(self.project.values[setting[-1]])
        return bound

    def value(self, name: str, small: bool) -> str:
        """`small`: prefer a small size to the project's own."""
        uses = NameUses(self._nodes, name)
        if SETTINGS.search(name) and not uses.is_sequence:
            return name if name in self._globals and not small else self._settings(name, small)
        if uses.is_called or NETWORK.match(name):
            return self._callable(name, uses, small)
        if uses.attributes - METHODS - {"shape", "astype", "dtype"}:
            return self._settings(name, small)
        return self._plain(name, uses, small)

    def _plain(self, name: str, uses: NameUses, small: bool) -> str:
        if fixed := fixed_value(name):
            return fixed
        own = self.project.values.get(name, NOTHING)
        usual = usual_value(name) or next(filter(None, map(usual_value, uses.passed_as)), None)
        if uses.choices:
            return repr(own if own in uses.choices else uses.choices[0])
        is_size = type(own) is int and own > WIDTH and bool(usual and usual.isdigit())
        fits = isinstance(own, (list, tuple, dict)) or not uses.is_sequence
        if own is not NOTHING and fits and not (small and is_size):
            return repr(own)
        if uses.is_sequence or re.search(r"(_list|shapes?|sizes|dims|depths|strides)$", name):
            item = str(IMAGE) if re.search("shape|size$", name) else usual if usual and usual.isdigit() else str(WIDTH)
            return f"[{', '.join([item] * (uses.length or (2 if item == str(IMAGE) else 4)))}]"
        return usual or ("True" if uses.is_tested else str(WIDTH) if small else "2")

    def _callable(self, name: str, uses: NameUses, small: bool) -> str:
        if "norm" in name or name.startswith("bn"):
            return "nn.BatchNorm2d"
        if re.search("act|relu|nonlin", name):
            return "nn.ReLU()" if uses.is_called_on_tensors else "nn.ReLU"
        classes = [sibling for sibling in self._siblings if sibling.is_class]
        if "block" in name.lower():
            blocks = [block.name for block in classes if re.search("block|bottle|residual", block.name.lower())]
            return blocks[0 if small else -1] if blocks else classes[0].name if classes else "nn.Dense"
        if name in self._globals or f"default_{name}" in self._globals:
            return name if name in self._globals else f"default_{name}"
        if "conv" in name:
            return "nn.Conv2d"
        makers = [other for other in self._siblings if not other.is_part and self._candidate.name not in _names(other)]
        if makers and not small:
            siblings = [other for other in self._siblings if other is not makers[0]]
            return next(ArgumentGuesser(makers[0], self._tree, siblings, self.project).expressions())
        return "nn.Tanh()"

    def _settings(self, name: str, small: bool) -> str:
        """An object with every setting that the project's networks read. Those that go unread are dropped later."""
        trees = [self._tree, *(tree for _, tree in self.project.mentioning("def construct"))]
        chains: dict[tuple[str, ...], list[ast.AST]] = {}
        for tree in trees:
            nodes = list(ast.walk(tree))
            for chain in filter(None, (setting_read(node, name) for node in nodes)):
                chains.setdefault(chain, nodes)

        def write(prefix: tuple[str, ...]) -> str:
            below = [chain for chain in chains if chain[: len(prefix)] == prefix and chain != prefix]
            if prefix and not below:
                return self._plain(prefix[-1], NameUses(chains[prefix], prefix[-1]), small)
            keys = sorted({chain[len(prefix)] for chain in below})
            return f"Settings({', '.join(f'{key}={write((*prefix, key))}' for key in keys)})"

        return write(())


def without_unread_settings(expression: str, read: Collection[str]) -> str:
    tree = ast.parse(expression, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and last_name(node.func) == "Settings":
            node.keywords = [keyword for keyword in node.keywords if keyword.arg in read]
    return ast.unparse(tree)


def _names(candidate: NetworkCandidate) -> set[str]:
    return {node.id for node in ast.walk(candidate.scope[0]) if isinstance(node, ast.Name)}


def _global_names(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)):
            yield node.name
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from map(bound_name, node.names)
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))
