import pytest

from support.snippets import in_construct, ported

TENSORS = "t, whole, half = Tensor([1.0], ms.float32), Tensor([1], ms.int32), Tensor([1], ms.float16)\n"

PORTS = [
    ("2.0", "ops.standard_laplace(s, 1, 2)", "ops.standard_laplace(s, 1)"),
    ("2.0", "ops.random_gamma(s, t, seed2=5)", "ops.random_gamma(s, t, seed=5)"),
    ("2.0", "ops.random_shuffle(t, 0, 2)", "ops.shuffle(t, 2)"),
    ("2.0", 'nn.BatchNorm3d(2, data_format="NCDHW")', "nn.BatchNorm3d(2)"),
    ("2.0", "ops.SearchSorted(True)", "ops.SearchSorted(ms.int32)"),
    ("2.0", "ops.SearchSorted(out_int32=small)", "ops.SearchSorted(dtype=ms.int32 if small else ms.int64)"),
    ("2.0", "ms.JitConfig(task_sink=False)", 'ms.JitConfig(exc_mode="no_sink")'),
    ("2.0", 'ms.export(net, t, file_name="a")', 'ms.export(net, t, file_name="a", file_format="AIR")'),
    ("2.0", "t.swapaxes(axis2=0, axis1=1)", "t.swapaxes(axis1=0, axis0=1)"),
    ("2.0", "ops.AdaptiveMaxPool2D(2, True)", "nn.AdaptiveMaxPool2d(2, True)"),
    ("2.0", "t.min(None, True)", "ops.ReduceMin(keep_dims=True)(t)"),
    ("2.10", "t.bernoulli(p=0.2)", "ops.bernoulli(t, p=0.2)"),
    ("2.10", "cast = ops.ScalarCast()\nf(cast(a, ms.uint8), cast(b, ms.float16))", "f(int(a), float(b))"),
    ("2.10", "ops.scalar_cast(a, ms.bool_)", "bool(a)"),
    ("2.10", "less = ops.Less()\nless(0, t).all(), less(t, 0)", "less = ops.Less()\n(0 < t).all(), less(t, 0)"),
    ("2.10", "f(ops.equal(-1, t + 1))", "f((-1) == (t + 1))"),
    ("2.10", "t.prod((0, 1)), whole.prod()", "ops.ReduceProd()(t, (0, 1)), ops.ReduceProd()(whole)"),
    ("2.10", "unknown.prod(1, keep_dims=True)", "ops.ReduceProd(keep_dims=True)(unknown, 1)"),
    ("2.10", "t.transpose(0, 1)", "t.transpose((0, 1))"),
]

UNCHANGED = [
    "mnp.isclose(t, 2.5), mnp.isclose(whole, 2), mnp.power(t, 2), ops.Xlogy()(t, t), ops.xlogy(t, 2.5)",
    "ops.SearchSorted(right=True), ops.SearchSorted(ms.int64), ms.JitConfig(jit_level='O2')",
    "ms.export(net, t, **options), ops.Custom(f, func_type='aot')",
    "np.ones(2).prod(axis=0), np.ones(2).swapaxes(axis1=0, axis2=0), np.ones(2).max(keepdims=True)",
    "unknown.prod(axis=0), np.load(a).transpose(0, 1), unknown.var()",
    "t.prod(0), t.transpose(1, 0), t.var(), ops.less(t, 0), ops.matmul(t, t), mnp.roll(t, 1)",
    "nn.SmoothL1Loss(), ops.repeat_elements(t, 2, 1), ops.Range()(t, t, t)",
]

REPORTS = [
    ("2.0", "ms.data_sink(step, data, 100)", "review data-sink"),
    ("2.0", "ms.data_sink(step, data, steps=100)", "manual data-sink"),
    ("2.0", "ops.matmul(half, t)", "review changed-results"),
    ("2.0", "mnp.roll(whole, 1)", "review changed-results"),
    ("2.0", "mnp.roll(t > 0, 1)", "review changed-results"),
    ("2.0", "mnp.isclose(t, 2)", "review changed-results"),
    ("2.0", "mnp.isclose(half, 2.5)", "review changed-results"),
    ("2.0", "mnp.power(2, t)", "review changed-results"),
    ("2.10", "ops.Xlogy()(t, 2.5)", "review later-changed-results"),
    ("2.0", "ops.TruncateDiv()(t, t)", "review changed-results"),
    ("2.0", "nn.SmoothL1Loss(1.0, 'sum')", "review changed-results"),
    ("2.10", "ops.repeat_elements(t, 2, -1)", "review later-changed-results"),
    ("2.10", "whole.var()", "review later-changed-results"),
    ("2.10", "ops.Reciprocal()(whole)", "review later-changed-results"),
    ("2.10", "ops.range(whole, whole, whole)", "review later-changed-results"),
    ("2.10", "ops.SearchSorted(ms.int32)", "review later-changed-results"),
    ("2.10", "t + Tensor(shape=(1,), dtype=ms.float32, init=ms.common.initializer.One())", "review lazy-initializer"),
    ("2.10", "ops.ScalarCast()(a, dtype)", "manual scalar-cast"),
    ("2.10", "register(ops.ScalarCast())", "manual scalar-cast"),
    ("2.10", "class Own(nn.PSNR): ...\nOwn()", "review image-metrics"),
    ("2.10", in_construct("return self.head(t).prod(axis=1)"), "review product"),
]


@pytest.mark.parametrize(("to", "before", "after"), PORTS)
def test_ports(to, before, after):
    assert ported(TENSORS + before, to) == (TENSORS + after, [])


@pytest.mark.parametrize("code", UNCHANGED)
def test_look_alikes_and_sound_calls_stay(code):
    assert ported(TENSORS + code) == (TENSORS + code, [])


@pytest.mark.parametrize(("to", "code", "report"), REPORTS)
def test_reports(to, code, report):
    assert ported(TENSORS + code, to) == (TENSORS + code, [report])


def test_image_metrics_share_one_compiled_class():
    text, left = ported("first = nn.SSIM()\nsecond = nn.SSIM(max_val=2.0)")
    assert text.count("class CompiledSSIM(nn.SSIM):") == 1 and left == []
    assert text.endswith("first = CompiledSSIM()\nsecond = CompiledSSIM(max_val=2.0)")
