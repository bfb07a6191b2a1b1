"""Verify, on the NumPy runtime, the original code against each mutant that judge_mutants.py found to differ."""

from __future__ import annotations

import argparse
import functools
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from common import Entry, account, read_log, read_manifest, resume, verify_entry
from mutations import Mutation


def verify_mutant(mutant: Entry, entry: Entry, args: argparse.Namespace) -> Entry:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(args.port / entry["root"], Path(scratch, "project")))
        file = root / mutant["path"]
        file.write_bytes(Mutation(*mutant["mutation"]).applied(file.read_bytes()))
        return verify_entry(entry, args.zoo / entry["root"], root, args.to)


def outcome(mutant: Entry, result: Entry) -> str:
    if result["verdict"] != "differs" or mutant["differs"] == "raises":  # the judge names no layer for an error
        return result["verdict"]
    named = {difference["layer"] for difference in result["differences"]}
    return "right layer" if named.intersection(mutant["layers"]) else "wrong layer"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("port", type=Path)
    parser.add_argument("judged", type=Path, help="the log of judge_mutants.py")
    parser.add_argument("--to", required=True)
    parser.add_argument("--log", type=Path, required=True, help="results so far, one a line")
    args = parser.parse_args()
    manifest, judged = read_manifest(args.manifest), read_log(args.judged)
    silent = {name: mutant for name, mutant in judged.items() if mutant["differs"] not in ("", "raises")}
    raising = {name: mutant for name, mutant in judged.items() if mutant["differs"] == "raises"}
    wrong = {**silent, **raising}
    tasks = {name: functools.partial(verify_mutant, m, manifest[m["network"]], args) for name, m in wrong.items()}
    results = resume(args.log, tasks)
    outcomes = {name: outcome(mutant, results[name]) for name, mutant in wrong.items()}
    for name, found in outcomes.items():
        if found not in ("right layer", "differs"):
            print(f"{name}: {found}, expected {wrong[name]['layers'][:3] or 'an error'}: {account(results[name])}")
    print(dict(Counter(mutant["mutation"][0] for mutant in silent.values())))
    quiet, loud = (Counter(outcomes[name] for name in group) for group in (silent, raising))
    print(f"{len(judged)} mutants; {len(silent)} differ silently: {dict(quiet)}; {len(raising)} raise: {dict(loud)}")
    return int(not silent or "equivalent" in outcomes.values() or quiet["right layer"] < 0.95 * len(silent))


if __name__ == "__main__":
    raise SystemExit(main())
