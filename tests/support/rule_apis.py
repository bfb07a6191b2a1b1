"""The MindSpore APIs that the built-in rules read or write, worked out from the rules themselves.

Three rules name no API: `missing-name`, `rejected-arguments` and `import-path` compare whatever they meet with the
recorded surfaces. Only their examples count here.
"""

import ast
import functools
import itertools
import re
from collections import defaultdict

from msrewrite.migrate_rules import Status
from msrewrite.migrate_rules.api.short_names import full_name
from msrewrite.migrate_rules.engine.registry import built_in_rules
from msrewrite.releases import MEASURED, V1_10, surface
from support import REPOSITORY
from support.programs import migrate

_ALIASES = {"ms": "mindspore", "mnp": "mindspore.numpy"}


def _spelled_in(code):
    """All that a piece of code may mean for a name. What no release has is dropped later."""
    for first, rest in re.findall(r"(?<![\w.])([A-Za-z_]\w*)((?:\.[A-Za-z]\w*|\._[^\W_]\w*)+)", code):
        yield full_name(_ALIASES.get(first, first) + rest)
    yield from map(full_name, re.findall(r"\$\{(\w+)\}", code))
    yield from (f"mindspore.Tensor.{name}" for name in re.findall(r"(?:[)\]]|^|\b[a-z]|tensor)\.([^\W_]\w*)", code))
    for module, names in re.findall(r"from (mindspore\S*) import (.+)", code):
        yield from (f"{module}.{name.split()[0]}" for name in names.split(","))


def _contents(name, release):
    """What a row of a table covers besides `name`: a class's methods, or what packages export from a module."""
    recorded = surface(release)
    canonical, modules = recorded.canonical(name), list(recorded.modules())
    if canonical is None:
        return []
    if canonical not in modules:
        return [method[len(canonical) :] for method in recorded.definitions() if method.startswith(f"{canonical}.")]
    packages = {module.rpartition(".")[0] for module in modules}

    def exports(module):
        members = (recorded.members(module) or {}).items()
        return {key: member.canonical for key, member in members if member.star_exported}

    return [
        f"{module[len(canonical) :]}.{key}"
        for module in modules
        if module == canonical or (module in packages and module.startswith(f"{canonical}."))
        for key, target in exports(module).items()
        if getattr(recorded.definition(target), "kind", None) in ("class", "function")
        and (module in packages or exports(module.rpartition(".")[0]).get(key) == target)
    ]


def from_the_registry(rules):
    for rule in rules:
        for handler in rule.handlers:
            if isinstance(handler.key, str):
                yield f"mindspore.nn.Cell.{handler.key}" if handler.kind == "attribute" else handler.key, rule.name
        yield from ((name, rule.name) for name in _spelled_in(rule.example))
        earlier = [release for release in MEASURED if release < rule.release] or [V1_10]
        for row in [*((name,) for name in rule.advice), *((move.old, move.new) for move in rule.moved)]:
            parts = {"", *(part for release in earlier for part in _contents(row[0], release))}
            yield from ((name + part, rule.name) for name in row for part in parts)


def _from_the_source():
    """What fixes write, and what advice recommends, is registered nowhere: it is in the rules' strings."""
    for file in sorted((REPOSITORY / "migrate_rules" / "rules").rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                is_code = " " not in node.value or "$" in node.value
                pieces = [node.value] if is_code else re.findall(r"`(.+?)`", node.value)
                yield from ((name, file.name) for piece in pieces for name in _spelled_in(piece))


def _with_renamed_keywords():
    """One rule goes by the recorded signatures, so it is shown a call with each keyword that a release has lost."""
    calls = defaultdict(dict)
    for old, new in itertools.combinations(MEASURED, 2):
        for name in surface(old).definitions():
            before, after = surface(old).signature(name), surface(new).signature(name)
            owner, _, method = name.rpartition(".")
            callee = f"{owner}().{method}" if surface(old).lineage(owner) else name
            for keyword in after.unknown(before.names) if before and after else ():
                calls[new][f"{callee}({keyword}=value)"] = name
    for target, lines in calls.items():
        names, text = list(lines.values()), "\n".join(["import mindspore", *lines, ""])
        for finding in migrate(text, str(target), select=frozenset({"renamed-keywords"})).findings:
            if finding.status is Status.FIXED:
                yield names[finding.line - 2], finding.rule


@functools.cache
def _mentions():
    return sorted({*from_the_registry(set(built_in_rules())), *_from_the_source(), *_with_renamed_keywords()})


def rule_apis(release):
    """{name: the rules, or their files, that mention it} for what the release has outside the dataset package."""
    recorded, found = surface(release), defaultdict(set)
    for name, origin in _mentions():
        canonical = recorded.canonical(name)
        # In a module whose content is not recorded, any name seems to exist.
        home = canonical and canonical.rpartition(".")[0]
        is_known = home and (recorded.members(home) is not None or recorded.lineage(home))
        if is_known and not f"{canonical}.".startswith("mindspore.dataset."):
            found[name].add(origin)
    return found
