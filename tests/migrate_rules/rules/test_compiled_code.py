import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.snippets import in_construct, ported


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t += u  # residual", "t = t + u  # residual"),
        ("t -= u - 1", "t = t - (u - 1)"),
        ("t += u * 2", "t = t + u * 2"),
        ("t *= (u + 1)", "t = t * (u + 1)"),
        ("t *= (u + 1) * 2", "t = t * ((u + 1) * 2)"),
        ("t += u if self.deep else 0", "t = t + (u if self.deep else 0)"),
        ("loss = 0\nfor part in u:\n    loss += part", "loss = 0\nfor part in u:\n    loss = loss + part"),
        ("parts = [t]\nparts[0] += u", "parts = [t]\nparts[0] = parts[0] + u"),
    ],
)
def test_tensors_are_not_updated_in_place(before, after):
    assert ported(in_construct(before)) == (in_construct(after), [])
    assert ported(in_construct(before), "2.0") == (in_construct(before), [])
    assert ported(in_construct(before), source="2.10") == (in_construct(before), [])


@given(
    st.sampled_from(["+", "-", "*", "//", "%"]),
    st.recursive(
        st.sampled_from(["u", "2", "-u", "f(u)"]),
        lambda inner: st.builds(
            str.format,
            st.sampled_from(["{} + {}", "{} * {}", "({}) - {}", "({} % {})", "{} ** {}", "{} or {}"]),
            inner,
            inner,
        ),
        max_leaves=4,
    ),
)
def test_the_operand_keeps_its_grouping(symbol, operand):
    text, _ = ported(in_construct(f"t {symbol}= {operand}"))
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(in_construct(f"t = t {symbol} ({operand})")))


@pytest.mark.parametrize(
    "code",
    [
        in_construct("outputs = ()", "outputs += (t,)", "outputs += u"),
        in_construct("count = 0", "count += 1"),
        in_construct("self.step += 1", "t[0] += 1", "t **= 2"),
        in_construct("return t / 2, t.shape[0] / 2.0, int(t.shape[0] / 2), t.shape[0] // 2"),
        in_construct("return ops.tile(self.a / self.b, (2,)), self.reshape(self.a / 2, (1,)), t * (self.a / 2)"),
        "def outside(t):\n    t += 1\n    return t.reshape(len(t) / 2)",
        "@ops.constexpr\ndef half(n):\n    n += 1\n    return len(n) / 2\n" + in_construct("return half(t)"),
        "class Schedule:\n    def construct(self):\n        lr = self.get_lr()",
    ],
)
def test_other_code_stays(code):
    assert ported(code) == (code, [])


def test_functions_that_a_network_calls_are_compiled_too():
    network = in_construct("return scaled(t)")
    assert ported(f"def scaled(t):\n    t *= 2\n    return t\n{network}")[0].startswith(
        "def scaled(t):\n    t = t * 2\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "return t[:len(t) {} 2]",
        "n = t.shape[1] {} 2\nreturn t.reshape(n * 2, -1)",
        "return range(t.ndim {} 2)",
        "n = 1\nn += t.shape[1] {} 2\nreturn t[:n]",
        "return t[:, self.width {0} 2:], ops.reshape(t, (self.width {0} 2, -1))",
    ],
)
def test_a_quotient_that_is_a_size_stays_an_integer(line):
    assert ported(in_construct(line.format("/")), "2.0") == (in_construct(line.format("//")), [])


def test_any_other_quotient_of_integers_is_reported():
    code = in_construct("return t * (1 / t.shape[0])")
    assert ported(code, "2.0") == (code, ["review graph-integer-division"])


OPTIMIZER = "class Own(nn.Momentum):\n    def construct(self, gradients):\n        {}"


def test_an_optimizer_advances_its_own_step():
    code = OPTIMIZER.format("lr = self.get_lr()")
    assert ported(code) == (f"{code}\n        self.assignadd(self.global_step, self.global_step_increase_tensor)", [])
    assert ported(code, "2.0") == (code, [])


@pytest.mark.parametrize(
    ("line", "to"),
    [
        ("return self.get_lr()", "2.10"),
        ("lr = self.get_lr() / self.global_step", "2.10"),
        ("return self.get_lr()", "2.0..2.10"),
    ],
)
def test_a_step_that_cannot_be_placed_is_reported(line, to):
    assert ported(OPTIMIZER.format(line), to) == (OPTIMIZER.format(line), ["review optimizer-step"])


def test_a_range_across_the_change_sets_the_step_and_does_not_add_to_it():
    assert ported(OPTIMIZER.format("lr = self.get_lr()"), "2.0..2.10")[0].splitlines()[-3:] == [
        "        next_step = self.global_step + self.global_step_increase_tensor",
        "        lr = self.get_lr()",
        "        ops.assign(self.global_step, next_step)",
    ]
