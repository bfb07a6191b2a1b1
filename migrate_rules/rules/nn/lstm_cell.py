from __future__ import annotations

from ....releases import V1_6
from ...api.rule import Outcome, Rule, manual
from ...api.site import CallSite

LSTM_CELL = Rule(
    "lstm-cell",
    V1_6,
    evident=False,
    evidence="read in v1.5.2 nn/layer/lstm.py and v1.6.2 nn/layer/rnn_cells.py; ran on 1.5 and 1.10",
    reason="`nn.LSTMCell` was a whole layer that was called with `(x, h, c, w)`. It is now one time step, which has "
    "weights of its own.",
    example="""
          state, weights = Tensor(np.zeros((1, 1, 1), np.float32)), Tensor(np.ones((16, 1, 1), np.float32))
          result = nn.LSTMCell(2, 1)(x[:, None, :2], state, state, weights)[0]
    """,
)


@LSTM_CELL.on_call("nn.LSTMCell")
def report_layer(site: CallSite) -> Outcome:
    return manual(f"{LSTM_CELL.reason} Use `nn.LSTM`, or `ops.LSTM`, which still takes `(x, h, c, w)` on CPU and GPU.")
