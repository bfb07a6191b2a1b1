"""Write docs/runtime-coverage.md: what the runtime implements of each release, and where it knowingly departs.

    python tools/runtime_coverage.py [--check | --missing | --calls]

--missing lists the names that the model zoo's Cells use and the runtime lacks. --calls counts the recorded answers.
"""

from __future__ import annotations

import argparse
import collections
import csv
import functools
import importlib
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msrewrite.releases import MEASURED, V1_10, Release, surface
from msrewrite.runtime import running_as
from msrewrite.runtime.core.registry import MISSING, find
from msrewrite.runtime.errors import Placeholder
from msrewrite.runtime.state import release

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))
from support import call_tables  # noqa: E402
from support.rule_apis import rule_apis  # noqa: E402

PAGE = REPOSITORY / "docs" / "runtime-coverage.md"
USAGE = REPOSITORY / "fixtures" / "runtime" / "zoo_usage.tsv"
OTHER_DEPARTURES = REPOSITORY / "fixtures" / "runtime" / "departures.tsv"
ZOO_FILES = 1187
# The usage table shortens some module names.
_HOMES = ("mindspore", "mindspore.common", "mindspore.ops.functional")
GROUPS = {
    "Layers (`nn`)": ("nn", str.isupper),
    "Primitives (`ops`)": ("ops", str.isupper),
    "Functions (`ops`)": ("ops", str.islower),
    "`Tensor` members": ("Tensor", str.isalpha),
    "`mindspore.numpy`": ("numpy", str.isalpha),
}


def _stands_in(value: Any) -> bool:
    if isinstance(value, type) and "_api_name" in vars(value):
        return find(f"mindspore.{value._api_name}", release()) is MISSING
    return isinstance(value, Placeholder)


def _member(kind: type, name: str) -> Any:
    """Some members exist only on instances. An empty instance has them, unless the constructor sets them."""
    ms = importlib.import_module("mindspore")
    instance = kind(0.1, [ms.Parameter(0.0)]) if kind is ms.nn.Optimizer else object.__new__(kind)
    return getattr(instance, name, Placeholder(name))


def implemented(dotted: str) -> bool:
    """Whether the active runtime has more than a stand-in for a name that starts with "mindspore."."""
    recorded, (home, _, name) = surface(release()), dotted.rpartition(".")
    if recorded.canonical(dotted) is None:
        return False
    if dotted in recorded.modules() and not recorded.definition(recorded.canonical(dotted)):
        return True
    owner = _value(home)
    value = _member(owner, name) if isinstance(owner, type) and not hasattr(owner, name) else getattr(owner, name, None)
    return value is not None and not _stands_in(owner) and not _stands_in(value)


def _value(dotted: str) -> Any:
    home, _, name = dotted.rpartition(".")
    is_module = dotted in surface(release()).modules() or not home
    return importlib.import_module(dotted) if is_module else getattr(_value(home), name)


def public_names(of: Release, group: str) -> list[str]:
    owner, starts_right = GROUPS[group]
    recorded, prefix = surface(of), f"mindspore.{owner}"
    if owner == "Tensor":
        classes = recorded.lineage(recorded.canonical(prefix))
        names = {name for cls in classes for name in recorded.definition(cls).attributes}
        names |= {name for cls, _, name in (d.rpartition(".") for d in recorded.definitions()) if cls in classes}
    else:
        members = recorded.members(prefix).items()
        names = {name for name, member in members if recorded.definition(member.canonical)}
    return sorted(name for name in names if starts_right(name[0]))


@functools.cache
def coverage(of: Release) -> dict[str, dict[str, bool]]:
    """{group: {name: whether it is implemented}}"""
    with running_as(of):
        return {
            group: {name: implemented(f"mindspore.{owner}.{name}") for name in public_names(of, group)}
            for group, (owner, _) in GROUPS.items()
        }


def rule_coverage(of: Release) -> str:
    """Counted by definition, so that two spellings of one API are one."""
    missing: dict[str | None, bool] = {}
    with running_as(of):
        for name in rule_apis(of):
            key = surface(of).canonical(name)
            missing[key] = missing.get(key, False) or not implemented(name)
    return f"{len(missing) - sum(missing.values())} of {len(missing)}"


def _in_release(name: str) -> str | None:
    spellings = [f"{home}.{name}" for home in _HOMES] + [f"mindspore.{name.replace('ops.', 'ops.functional.')}"]
    return next((dotted for dotted in spellings if surface(V1_10).canonical(dotted)), None)


def zoo_usage() -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """Every row of the usage table, and the rows whose name 1.10 lacks or the runtime does not implement."""
    with USAGE.open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    with running_as(V1_10):
        return rows, [row for row in rows if not implemented(_in_release(row["name"]) or f"mindspore.{row['name']}")]


def zoo_share() -> float:
    """A lower bound on the share of the zoo's files that use only implemented names.

    The table gives counts, not files. So either every name down to some row is implemented, and that row's cumulative
    share holds, or each missing name is taken to spoil other files.
    """
    rows, missing = zoo_usage()
    first_gap = rows.index(missing[0]) if missing else len(rows)
    unbroken = float(rows[first_gap - 1]["cumulative_share_of_files_covered"]) if first_gap else 0.0
    return max(unbroken, 1 - sum(int(row["files"]) for row in missing) / ZOO_FILES)


def departures() -> list[tuple[str, str]]:
    """(releases, what real MindSpore does) for each departure that a table of calls notes."""
    noted: dict[str, set[str]] = {}
    for family in call_tables.families():
        for call in call_tables.read_table(family):
            if call.reason:
                noted.setdefault(call.reason, set()).update(call.departs_on)
    return [(", ".join(filter(found.__contains__, call_tables.RELEASES)), why) for why, found in noted.items()]


def recorded_answers() -> collections.Counter[str]:
    """By what tests/runtime/test_recorded_calls.py demands of the runtime."""
    counts: collections.Counter[str] = collections.Counter()
    for family in call_tables.families():
        recording = call_tables.read_recording(family)
        for call in call_tables.read_table(family):
            for name, outcome in recording[call.source].items():
                is_compared = outcome not in (call_tables.NO_KERNEL, call_tables.CRASH)
                counts["not compared" if not is_compared else "departs" if name in call.departs_on else "agrees"] += 1
    return counts


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(header)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, ["---"] * len(titles), *rows))


def _name_list(group: str) -> str:
    entries = []
    for name in sorted({name for each in MEASURED for name in coverage(each)[group]}, key=str.swapcase):
        present = [str(each) for each in MEASURED if coverage(each)[group].get(name)]
        if present:
            entries.append(f"`{name}`" + ("" if len(present) == len(MEASURED) else f"~({',~'.join(present)})"))
    return textwrap.fill(", ".join(entries), 120, break_on_hyphens=False).replace("~", " ")


def page() -> str:
    counts = [
        [group, *(f"{sum(coverage(each)[group].values())} of {len(coverage(each)[group])}" for each in MEASURED)]
        for group in GROUPS
    ]
    others = [line.split("\t") for line in OTHER_DEPARTURES.read_text(encoding="utf-8").splitlines()]
    sections = [
        "# Runtime coverage",
        "What the [runtime](runtime.md) implements of each MindSpore release, and where it knowingly differs.\n"
        "`python tools/runtime_coverage.py` writes this page.",
        "## Names by release",
        _table(["Public names", *map(str, MEASURED)], counts),
        "Any other name of a release can be imported, and raises `NotImplementedInRuntime` when it is used.\n"
        "So does an argument that an implemented name does not support.",
        "## What the rules read and write",
        _table(["Outside `mindspore.dataset`", *map(str, MEASURED)], [["APIs", *map(rule_coverage, MEASURED)]]),
        "`tests/runtime/test_rule_apis.py` derives this list from the [rules](rules.md), and fails if the runtime\n"
        "lacks one of them. The only exceptions are a few internal members of `Cell`, which the rules only report.\n"
        "`export` exists but writes no file, because every format holds the compiler's graph. The AIR format raises\n"
        "an error on a CPU, as it does in MindSpore. MindIR and ONNX raise `NotImplementedInRuntime`.",
        "## Known departures",
        _table(others[0], others[1:]),
        "In the cases below, real MindSpore on CPU has a fault or a limit that the runtime does not copy: the runtime\n"
        "computes what the operator is documented to. Each is a call in `fixtures/runtime/calls`, and a test fails if\n"
        "it stops differing.",
        _table(["Release", "In real MindSpore"], departures()),
        "## Implemented names",
        "A name is followed by its releases unless all three have it.",
        *(part for group in GROUPS for part in (f"### {group}", _name_list(group))),
    ]
    return "\n\n".join(sections) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the page is out of date")
    parser.add_argument("--missing", action="store_true", help="list the zoo's names that are not implemented")
    parser.add_argument("--calls", action="store_true", help="count the recorded answers of the real releases")
    args = parser.parse_args()
    if args.calls:
        print("\n".join(f"{count:>6}  {kind}" for kind, count in recorded_answers().most_common()))
    elif args.missing:
        rows, missing = zoo_usage()
        for row in missing:
            print(f"{row['files']:>4}  {row['name']}{'' if _in_release(row['name']) else '  (not in 1.10)'}")
        share = f"at least {zoo_share():.1%} of {ZOO_FILES} files use only implemented names"
        print(f"{len(rows) - len(missing)} of {len(rows)} names are implemented; {share}")
    elif not args.check:
        PAGE.write_text(page(), encoding="utf-8")
    elif not PAGE.exists() or PAGE.read_text(encoding="utf-8") != page():
        print(f"{PAGE} is out of date: run python tools/runtime_coverage.py")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
