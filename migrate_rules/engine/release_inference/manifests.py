"""Finds the lines that name MindSpore in a folder's requirements files and packaging metadata. Nothing is executed."""

from __future__ import annotations

import ast
import configparser
import importlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ....rewrite.source.errors import SourceError
from ....rewrite.source.files import read_bytes

# The framework's own distributions, and not companions such as mindspore-lite or mindspore-hub.
DISTRIBUTION = r"mindspore(?:[-_.](?:gpu|cpu|ascend|cuda\d+))?(?:[-_.]dev)?"
_STARTS_WITH_IT = re.compile(rf"{DISTRIBUTION}(?![-_.]?[a-z])", re.IGNORECASE)
_NAMES_ITS_WHEEL = re.compile(rf"(?<![\w.-]){DISTRIBUTION}-\d[^/\s]*\.whl", re.IGNORECASE)
_LIMITS_IT = re.compile(rf"{DISTRIBUTION}\s*(\[[^\]]*\]\s*)?\(?[<>=!~@]", re.IGNORECASE)
_INCLUDE = re.compile(r"(?:-r|-c|--requirement|--constraint)[\s=]*(\S.*)")
_CONDA = re.compile(rf"(?:\S+::)?({DISTRIBUTION})(?:\s*=(?!=)\s*|\s+)(\d[\d.]*?)\.?\*?(?:[= ]\S+)?", re.IGNORECASE)
_POETRY = re.compile(r"([\^~](?!=))?\s*(\d+)((?:\.[\w*]+)*)")


class Declaration(NamedTuple):
    """A requirement as pip writes it, or why a file that names MindSpore could not be read."""

    path: str
    requirement: str = ""
    problem: str = ""


def declarations_in(folder: str) -> list[Declaration]:
    paths = [*_files(Path(folder)), *_files(Path(folder, "requirements"))]
    pending, found = [path for path in paths if _reader_for(path)], []
    for path in pending:  # it grows by the files that these include
        try:
            data = read_bytes(path)
            text = data.decode(json.detect_encoding(data), errors="replace")  # PowerShell writes UTF-16
            reader = _reader_for(path) or _requirements
            lines = list(reader(text)) if reader is _requirements or "mindspore" in text.lower() else []
        except (SourceError, SyntaxError, ValueError, RecursionError, configparser.Error) as error:
            found.append(Declaration(str(path), problem=" ".join(str(error).split())))
            continue
        for line in map(str.strip, lines):
            if include := _INCLUDE.fullmatch(line):
                included = Path(os.path.normpath(path.parent / include[1]))
                pending += [included] if os.path.isfile(included) and included not in pending else []
            elif wheel := _NAMES_ITS_WHEEL.search(line):
                found.append(Declaration(str(path), "{}=={}".format(*wheel[0].split("-"))))
            elif _STARTS_WITH_IT.match(line):
                found.append(Declaration(str(path), line))
    return found


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(Path(entry.path) for entry in os.scandir(folder) if entry.is_file())
    except OSError:
        return []


def _reader_for(path: Path) -> Callable[[str], Iterator[str]] | None:
    name = path.name.lower()
    if name.endswith((".txt", ".in")) and ("requirement" in name or path.parent.name == "requirements"):
        return _requirements
    if name.endswith((".yml", ".yaml")) and name.startswith(("environment", "conda")):
        return _conda_environment
    return {"pyproject.toml": _pyproject, "setup.py": _setup_script, "setup.cfg": _setup_configuration}.get(name)


def _requirements(text: str) -> Iterator[str]:
    for line in re.sub(r"\\[ \t]*(\r\n|\r|\n)", " ", text).splitlines():
        yield re.split(r"(?:^|\s)#|\s--hash\b", line)[0]


def _pyproject(text: str) -> Iterator[str]:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    document = toml.loads(text)
    for keys in (("project", "dependencies"), ("project", "optional-dependencies"), ("dependency-groups",)):
        yield from _strings(_at(document, *keys))
    poetry = _at(document, "tool", "poetry")
    for table in (poetry, *_at(poetry, "group").values()):
        for name, limits in _at(table, "dependencies").items():
            for limit in limits if isinstance(limits, list) else [limits]:
                yield _poetry_requirement(name, limit)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key, {}) if isinstance(value, dict) else {}
    return value if isinstance(value, (dict, list)) and (isinstance(value, dict) or keys[0] == "project") else {}


def _strings(value: object) -> Iterator[str]:
    """All the strings in nested lists and tables."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _poetry_requirement(name: str, limit: object) -> str:
    if isinstance(limit, dict):
        limit = limit.get("version") or f" @ {limit.get('url') or limit.get('path') or limit.get('git')}"
    if not (match := _POETRY.fullmatch(str(limit).strip())):
        return name if limit == "*" else f"{name}{limit}"
    operator, major, rest = match.groups()
    if not operator:
        return f"{name}=={major}{rest}"
    kept = [major, *rest.split(".")[1:2]] if operator == "~" else [major]
    return f"{name}>={major}{rest},=={'.'.join(kept)}.*"


def _setup_script(text: str) -> Iterator[str]:
    """The list may be built in any way, so each string counts that reads as a requirement and is not a docstring."""
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            lines = map(str.strip, _requirements(node.value))
            yield from (line for line in lines if _LIMITS_IT.match(line))


def _setup_configuration(text: str) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    lists = [parser.get("options", "install_requires", fallback="")]
    lists += parser["options.extras_require"].values() if "options.extras_require" in parser else []
    for value in lists:
        yield from _requirements(value if "\n" in value else value.replace(";", "\n"))


def _conda_environment(text: str) -> Iterator[str]:
    import yaml

    try:
        document = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    items = document.get("dependencies") if isinstance(document, dict) else None
    for item in items if isinstance(items, list) else ():
        if isinstance(item, str):
            pinned = _CONDA.fullmatch(item.strip())
            yield f"{pinned[1]}=={pinned[2]}.*" if pinned else item.rpartition("::")[2]
        elif isinstance(item, dict) and isinstance(item.get("pip"), list):
            yield from (line for line in item["pip"] if isinstance(line, str))
