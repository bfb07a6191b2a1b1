"""Runs the tests of MindSpore 1.10 that are listed in suite_tests.txt, all of which pass on real 1.10 on CPU.

    python-2.10 tools/measure_suite.py SUITE --report report.json     after `msrewrite migrate . --format json` in SUITE
    msrewrite run --as 1.10 tools/measure_suite.py SUITE              on the runtime

SUITE holds the folder `tests` of GitHub mindspore-ai/mindspore_test at the tag v1.10.0. Needs pytest and os.fork.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
import pytest
from manifest_networks import in_child


class Errors:
    """A pytest plugin that seeds each test and notes how it fails."""

    def __init__(self, names: list[str]) -> None:
        self.by_test: dict[str, str | None] = dict.fromkeys(names, "it was not collected")

    def pytest_runtest_setup(self) -> None:
        random.seed(0)
        np.random.seed(0)

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.when == "call":
            self.by_test[item.name] = call.excinfo and " ".join(call.excinfo.exconly().split())[:200]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.by_test = dict.fromkeys(self.by_test, str(report.longrepr).splitlines()[-1][:200])


def run_tests(file: Path, names: list[str]) -> dict[str, str | None]:
    errors = Errors(names)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.path.insert(0, str(file.parent))
        options = ["--noconftest", "--assert=plain", "-p", "no:cacheprovider", f"--rootdir={file.parent}"]
        pytest.main([*(f"{file}::{name}" for name in names), *options], plugins=[errors])
    return errors.by_test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--report", type=Path)
    args = parser.parse_args()
    suite, tests = args.suite.resolve(), {}
    for line in Path(__file__).with_name("suite_tests.txt").read_text(encoding="utf-8").split():
        tests.setdefault(line.partition("::")[0], []).append(line.partition("::")[2])
    findings = json.loads(args.report.read_text(encoding="utf-8"))["findings"] if args.report else []
    reported = {finding["path"] for finding in findings if finding["status"] in ("review", "manual")}
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(suite))
    ms.set_context(device_target="CPU")
    failed = silent = 0
    for file, names in tests.items():
        errors = in_child(partial(run_tests, suite / file, names))
        for name, error in (errors if isinstance(errors, dict) else dict.fromkeys(names, str(errors))).items():
            if error:
                failed += 1
                silent += file not in reported and "not implemented" not in error
                print(f"{file}::{name}: {error}", flush=True)
    total = sum(map(len, tests.values()))
    print(f"{total - failed} of {total} pass; {silent} fail with no finding in the file, and not as not implemented")


if __name__ == "__main__":
    main()
