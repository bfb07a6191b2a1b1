"""List the calls whose result changes from one MindSpore release to the next, leaving out those in known.tsv.

Run `python -m compare_releases` in tools/, after install_mindspore.sh. Exits with 1 if it lists anything.

Each release is compared with the one before it in the list, on the calls that the earlier one offers and runs. So API
that came with 2.0 is covered, and each difference is dated.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .differences import difference
from .known import load_known
from .probe import Probe

LAB = Path(os.environ.get("MSREWRITE_LAB", Path.home() / ".cache" / "msrewrite-lab"))
DEFAULT_RELEASES = ["1.10", "2.0", "2.7", "2.10"]


def call_worker(release: str, *arguments: str | Path) -> None:
    python = LAB / "bin" / f"python-{release}"
    if not python.exists():
        sys.exit(f"{python} is missing: run tools/install_mindspore.sh")
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parents[1])}
    with tempfile.TemporaryDirectory() as scratch:
        command = [python, "-B", "-m", "compare_releases.worker", *arguments]
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, errors="replace")
    if done.returncode:
        sys.exit(f"the worker failed on {release}:\n{done.stderr[-2000:]}")


def outcomes(release: str, probes: list[Probe], folder: Path) -> dict[Probe, dict[str, Any]]:
    """The outcome of each probe on `release`. Only those that `folder` does not hold yet are run."""
    store = folder / f"outcomes-{release}.json"
    held = {Probe(*probe): outcome for probe, outcome in json.loads(store.read_text())} if store.exists() else {}
    if missing := [probe for probe in probes if probe not in held]:
        print(f"{release}: running {len(missing)} probes", file=sys.stderr)
        pending, results = folder / "pending.json", folder / "results.jsonl"
        pending.write_text(json.dumps(missing))
        call_worker(release, "run", pending, results)
        held.update(zip(missing, map(json.loads, results.read_text().splitlines())))
        store.write_text(json.dumps(list(held.items())))
    return held


def planned(release: str, folder: Path, only: re.Pattern[str]) -> list[Probe]:
    plan = folder / f"plan-{release}.json"
    if not plan.exists():
        call_worker(release, "plan", plan)
    probes = dict.fromkeys(Probe(*row) for row in json.loads(plan.read_text()))
    return [probe for probe in probes if only.search(probe.api)]


def compare(earlier: str, later: str, probes: list[Probe], folder: Path, show_known: bool) -> int:
    """Print the differences, and give the number of those that are not known."""
    old = outcomes(earlier, probes, folder)
    probes = [probe for probe in probes if "value" in old[probe]]
    new, known = outcomes(later, probes, folder), load_known()
    differing = unknown = 0
    for probe in probes:
        if found := difference(old[probe], new[probe]):
            cover = next((row.covered_by for row in known if row.matches(probe, later, found)), None)
            differing += 1
            unknown += cover is None
            if cover is None or show_known:
                print(probe.api, later, found.kind, probe.title, found.detail, cover or "new", sep="\t")
    apis = len({probe.api for probe in probes})
    print(f"{earlier} to {later}: {len(probes)} calls of {apis} APIs, {differing} differences, {unknown} new")
    return unknown


def main() -> int:
    parser = argparse.ArgumentParser(prog="compare_releases", description=__doc__)
    parser.add_argument("releases", nargs="*", default=DEFAULT_RELEASES, metavar="RELEASE", help="oldest first")
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="APIs to probe, such as ^nn.Conv")
    parser.add_argument("--all", action="store_true", help="list known differences too")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep outcomes here, and reuse them")
    args = parser.parse_args()
    if len(args.releases) < 2:
        parser.error("name at least two releases")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        unknown = 0
        for earlier, later in zip(args.releases, args.releases[1:]):
            if not (probes := planned(earlier, folder, args.only)):
                sys.exit(f"no API of {earlier} matches {args.only.pattern!r}")
            unknown += compare(earlier, later, probes, folder, args.all)
        return 1 if unknown else 0


if __name__ == "__main__":
    sys.exit(main())
