"""Prints a seeded random sample of a report's findings with the code around them, to be labelled.

msrewrite migrate ZOO --check --to 2.10 --format json > report.json
python tools/sample_findings.py report.json fixed 50
"""

from __future__ import annotations

import argparse
import json
import linecache
import random
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path)
    parser.add_argument("status", choices=["fixed", "review", "manual"])
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--context", type=int, default=2, help="lines to show above each site")
    args = parser.parse_args()
    findings = json.loads(args.report.read_text(encoding="utf-8"))["findings"]
    chosen = sorted((it for it in findings if it["status"] == args.status), key=lambda it: (it["path"], it["line"]))
    for finding in random.Random(args.seed).sample(chosen, args.count):
        path, line = finding["path"], finding["line"]
        print(f"{path}:{line}: [{finding['rule']}] {finding['message']}")
        print(*(linecache.getline(path, number) for number in range(line - args.context, line + 1)), sep="")


if __name__ == "__main__":
    main()
