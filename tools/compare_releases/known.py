"""The differences that have been looked into, from known.tsv."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from .differences import Difference
from .probe import Probe


class Known(NamedTuple):
    """A row. The first three columns are regular expressions for a whole field; `call` may match anywhere."""

    api: str
    release: str
    kind: str
    call: str
    """Sought in the probe's code followed by ` => ` and the detail of the difference."""
    covered_by: str
    """`rule NAME`, `note TOPIC`, or `left: REASON`."""

    def matches(self, probe: Probe, release: str, found: Difference) -> bool:
        whole = zip(self[:3], (probe.api, release, found.kind))
        return all(re.fullmatch(*pair) for pair in whole) and bool(
            re.search(self.call, f"{probe.title} => {found.detail}")
        )


def load_known() -> list[Known]:
    lines = Path(__file__).with_name("known.tsv").read_text().splitlines()[1:]
    return [Known(*line.split("\t")) for line in lines]
