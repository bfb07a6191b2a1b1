"""Verify each network of a manifest against its port, and list those that are not equivalent."""

from __future__ import annotations

import argparse
import functools
from collections import Counter
from pathlib import Path

from common import account, read_manifest, resume, verify_entry


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("port", type=Path, help="a copy of the zoo after `msrewrite migrate --to TO`")
    parser.add_argument("--to", required=True)
    parser.add_argument("--log", type=Path, required=True, help="results so far, one a line")
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--old-python")
    parser.add_argument("--new-python")
    args = parser.parse_args()
    check = functools.partial(verify_entry, target=args.to, old_python=args.old_python, new_python=args.new_python)
    tasks = {
        name: functools.partial(check, entry, args.zoo / entry["root"], args.port / entry["root"])
        for name, entry in read_manifest(args.manifest).items()
        if not args.only or name in args.only
    }
    results = resume(args.log, tasks)
    for name, result in results.items():
        if result["verdict"] != "equivalent":
            print(f"{name}: {result['verdict']}: {account(result)}")
        for remark in result["remarks"]:
            print(f"{name}: note: {remark}")
    counts = Counter(result["verdict"] for result in results.values())
    print(
        f"to {args.to}: {counts['equivalent']} of {len(results)} equivalent, {counts['differs']} differ, "
        f"{counts['not verified']} not verified"
    )
    return int(not results or counts["equivalent"] < len(results))


if __name__ == "__main__":
    raise SystemExit(main())
