"""Record what each real MindSpore release answers to the tables of calls in fixtures/runtime/calls.

    python tools/record_calls.py [FAMILY...] [--again | --check] [--release 2.0]

Only calls without a recorded answer are run, unless --again is given. The releases come from
tools/install_mindspore.sh.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import call_tables

LAB = Path(os.environ.get("MSREWRITE_LAB", Path.home() / ".cache" / "msrewrite-lab"))
SECONDS_PER_CALL = 60


def answer_in_children(sources: list[str]) -> list:
    """Run inside a real release. A child serves calls until one crashes it, and the next child goes on from there."""
    names = call_tables.namespace()
    names["ms"].set_context(mode=names["ms"].PYNATIVE_MODE, device_target="CPU", pynative_synchronize=True)
    outcomes: list = []
    while len(outcomes) < len(sources):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            with os.fdopen(writer, "w") as pipe:
                for earlier_calls, source in enumerate(sources[len(outcomes) :]):
                    signal.alarm(SECONDS_PER_CALL)
                    outcome = call_tables.outcome(source, names)
                    if earlier_calls and outcome == "raises RuntimeError":
                        break  # a stale kernel cache can cause it, so a fresh child must confirm it
                    print(json.dumps(outcome), file=pipe, flush=True)
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            answered = [json.loads(line) for line in pipe]
        os.waitpid(child, 0)
        # Only a call that kills a fresh child is to blame: an earlier one may have corrupted the heap.
        outcomes += answered or [call_tables.CRASH]
    return outcomes


def ask(release: str, sources: list[str]) -> list:
    python = LAB / "bin" / f"python-{release}"
    if not python.exists():
        sys.exit(f"{python} is missing: run tools/install_mindspore.sh")
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "calls.json")
        exchange.write_text(json.dumps(sources))
        command = [str(python), "-B", str(Path(__file__).resolve()), "--serve", str(exchange)]
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if finished.returncode:
            sys.exit(f"MindSpore {release} failed:\n{finished.stderr[-2000:]}")
        return json.loads(exchange.read_text())


def record(families: list[str], releases: list[str], again: bool) -> None:
    recordings = {}
    for family in families:
        known = call_tables.read_recording(family)
        recordings[family] = {call.source: known.get(call.source, {}) for call in call_tables.read_table(family)}
    for release in releases:
        wanted = [
            (source, answers)
            for recording in recordings.values()
            for source, answers in recording.items()
            if again or release not in answers
        ]
        if wanted:
            for (_, answers), outcome in zip(wanted, ask(release, [source for source, _ in wanted])):
                answers[release] = outcome
        for family, recording in recordings.items():
            call_tables.write_recording(family, recording)
        print(f"MindSpore {release}: recorded {len(wanted)} calls", flush=True)


def check(families: list[str], releases: list[str], every: int) -> int:
    """Count the recorded answers that a release no longer gives. Departures are left out: some read stray memory."""
    recording = {source: answers for name in families for source, answers in call_tables.read_recording(name).items()}
    calls = [call for name in families for call in call_tables.read_table(name)][::every]
    changed = 0
    for release in releases:
        wanted = [call.source for call in calls if release not in call.departs_on]
        recorded = {source: recording.get(source, {}).get(release, "nothing") for source in wanted}
        sources = [source for source, outcome in recorded.items() if outcome != call_tables.CRASH]
        for source, outcome in zip(sources, ask(release, sources)):
            if call_tables.agree(recorded[source], outcome):
                continue
            (alone,) = ask(release, [source])  # MindSpore's caches let one call disturb a later one
            # A missing kernel is a RuntimeError too, and its wording varies from run to run.
            is_reworded = sorted(map(str, (recorded[source], alone))) == [call_tables.NO_KERNEL, "raises RuntimeError"]
            if not (is_reworded or call_tables.agree(recorded[source], alone)):
                changed += 1
                print(f"{release}: {source}\n    recorded: {recorded[source]}\n    now:      {alone}")
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="default: all")
    parser.add_argument("--again", action="store_true", help="also run the calls that have an answer")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a recorded answer is not repeated")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="with --check: only every Nth call")
    parser.add_argument("--release", action="append", choices=call_tables.RELEASES, help="default: all")
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        args.serve.write_text(json.dumps(answer_in_children(json.loads(args.serve.read_text()))))
        return
    unknown = sorted(set(args.families) - set(call_tables.families()))
    if unknown:
        parser.error(f"no table named {', '.join(unknown)} in {call_tables.TABLES}")
    families, releases = args.families or call_tables.families(), args.release or list(call_tables.RELEASES)
    if args.check:
        sys.exit(check(families, releases, max(args.every, 1)) > 0)
    record(families, releases, args.again)


if __name__ == "__main__":
    main()
