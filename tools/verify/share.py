"""The share of the zoo's changed network files that get a verdict with no options, and the reasons for the rest.

A file counts if its port differs from it and it has a class with a `construct` method whose name and bases say
nothing of training or losses. Each is checked with the rest of its project ported too.
"""

from __future__ import annotations

import argparse
import ast
import functools
import random
import re
from collections import Counter
from pathlib import Path

from common import Entry, resume

from msrewrite.cli.verify_report import as_json
from msrewrite.releases import ReleaseRange
from msrewrite.runtime.verify.isolate.code_pair import CodePair
from msrewrite.runtime.verify.plan import CheckPlan
from msrewrite.runtime.verify.session import check

_NOT_FORWARD = re.compile(
    r"loss|train|grad|optim|eval|step|learning|entropy|criterion|adam|lamb|wrapper", re.IGNORECASE
)
_PROJECT_DEPTH = 3  # as in official/cv/resnet
_REASONS = {
    "the runtime lacks something": "NumPy runtime lacks",
    "a missing package": "missing package",
    "parses the command line": "parses the command line",
    "no constructor arguments found": "with --net",
    "no inputs found": "with --input",
    "over the limit of time or memory": r"\(--(timeout|memory)\)",
    "unshared randomness or unsteady numbers": "agree with itself",
    "the old module fails on import": "the old code",
}


def defines_forward_network(source: bytes) -> bool:
    try:
        classes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ClassDef)]
    except (SyntaxError, ValueError):
        return False
    return any(
        any(getattr(member, "name", "") == "construct" for member in node.body)
        and not _NOT_FORWARD.search(" ".join([node.name, *map(ast.unparse, node.bases)]))
        for node in classes
    )


def verify_file(path: Path, args: argparse.Namespace) -> Entry:
    project = Path(*path.parent.parts[:_PROJECT_DEPTH])

    def fill(pair: CodePair) -> None:
        pair.take_paths(args.zoo / project, args.port / project)
        pair.subjects = [path.relative_to(project).as_posix()]

    report = as_json(check(fill, CheckPlan(target=ReleaseRange.parse(args.to), timeout=args.timeout)))
    own = [result for result in report["results"] if result["path"] == path.relative_to(project).as_posix()]
    verdicts = {result["verdict"] for result in own}
    return {"verdict": next((v for v in ("differs", "equivalent") if v in verdicts), "not verified"), "results": own}


def reason(record: Entry) -> str:
    text = record["results"][0]["reason"] if record["results"] else ""
    return next(
        (name for name, pattern in _REASONS.items() if re.search(pattern, text)),
        "other" if text else "no network found",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("port", type=Path, help="a copy of the zoo after `msrewrite migrate --to TO`")
    parser.add_argument("--to", required=True)
    parser.add_argument("--log", type=Path, required=True, help="results so far, one a line")
    parser.add_argument("--sample", type=int, help="check only this many files, drawn with --seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=CheckPlan().timeout)
    args = parser.parse_args()
    sources = {
        file.relative_to(args.zoo): file.read_bytes() for file in sorted(args.zoo.rglob("*.py")) if file.is_file()
    }
    changed = [path for path, source in sources.items() if source != (args.port / path).read_bytes()]
    files = [path for path in changed if defines_forward_network(sources[path])]
    drawn = sorted(files, key=lambda path: random.Random(f"{args.seed} {path.as_posix()}").random())[: args.sample]
    records = resume(args.log, {path.as_posix(): functools.partial(verify_file, path, args) for path in drawn})
    for name, count in Counter(reason(r) for r in records.values() if r["verdict"] == "not verified").most_common():
        print(f"{count:5} {name}")
    counts = Counter(record["verdict"] for record in records.values())
    answered = counts["equivalent"] + counts["differs"]
    partly = sum(
        record["verdict"] != "not verified" and any(result["verdict"] == "not verified" for result in record["results"])
        for record in records.values()
    )
    print(
        f"to {args.to}: {answered} of {len(drawn)} files get a verdict ({answered / max(1, len(drawn)):.0%}; "
        f"{counts['differs']} differ; {partly} also hold a network that gets none), drawn from {len(files)}"
    )
    return int(not drawn or 2 * answered < len(drawn))


if __name__ == "__main__":
    raise SystemExit(main())
