from __future__ import annotations

from ....releases import V2_1
from ....rewrite.analysis.memory.rows import ReusedRows
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site

SHARED_ROWS = Rule(
    "shared-rows",
    V2_1,
    evidence="ran on 2.0, 2.5, 2.7 and 2.10",
    evident=False,
    reason="`GeneratorDataset` no longer copies what its source gives. A source that fills one array again spoils the "
    "rows before, and writing to a row changes the source. Such an array is copied.",
    example="""
          def rows():
              row = np.zeros(2, np.float32)
              for number in range(4):
                  row[:] = number
        -         yield (row,)
        +         yield (row.copy(),)
          data = ms.dataset.GeneratorDataset(rows, ["row"], shuffle=False).batch(4)
          result = [batch[0] for batch in data.create_tuple_iterator(num_epochs=1)]
    """,
)


@SHARED_ROWS.on_found(lambda resolver: resolver.ask(ReusedRows).columns)
def copy_column(site: Site) -> Outcome:
    return fix(site.append(site.node, ".copy()"))
