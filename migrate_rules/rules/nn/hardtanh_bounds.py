from __future__ import annotations

from ....releases import V2_0
from ...api.porting import use_helper
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

HARDTANH = Rule(
    "hardtanh-bounds",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`nn.Hardtanh` no longer accepts equal bounds.",
    example='''
        + class Clamp(nn.Cell):
        +     """Hardtanh that accepts equal bounds."""
        +     def __init__(self, min_val=-1.0, max_val=1.0):
        +         super().__init__()
        +         self.min_val, self.max_val = min_val, max_val
        +     def construct(self, x):
        +         return ops.minimum(ops.maximum(x, self.min_val), self.max_val)
        - result = nn.Hardtanh(0.5, 0.5)(x)
        + result = Clamp(0.5, 0.5)(x)
    ''',
)
_CLAMP = '''
    class $name(${nn.Cell}):
        """Hardtanh that accepts equal bounds."""

        def __init__(self, min_val=-1.0, max_val=1.0):
            super().__init__()
            self.min_val, self.max_val = min_val, max_val

        def construct(self, x):
            return ${ops.minimum}(${ops.maximum}(x, self.min_val), self.max_val)
'''


@HARDTANH.on_call("nn.Hardtanh")
def clamp_by_hand(site: CallSite) -> Outcome | None:
    low, high = site.arg("min_val"), site.arg("max_val")
    are_equal = site.setting("min_val") == site.setting("max_val") != ... or (
        low and high and site.code(low) == site.code(high)
    )
    if not are_equal or site.form != "direct":
        return None
    return use_helper(site, "Clamp", _CLAMP)
