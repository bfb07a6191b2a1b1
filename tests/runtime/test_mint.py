"""Much of `mint` runs only on Ascend. Such a call is compared with its twin in `ops` or `nn`, or with NumPy."""

import pytest

from msrewrite.runtime import running_as
from support import call_tables

SAME_IN_OPS = "acos arcsin atan asinh exp2 frac log10 log2 inverse zeros_like ones_like tril argmax norm".split()
TWINS = {
    **{f"mint.{name}(u(2, 2))": f"ops.{name}(u(2, 2))" for name in SAME_IN_OPS},
    **{f"mint.{name}(x, y)": f"ops.{name}(x, y)" for name in ("atan2", "logaddexp")},
    **{f"F.{name}(x)": f"ops.{name}(x)" for name in "elu gelu hardtanh logsigmoid mish relu6 selu".split()},
    **{f"F.{name}(x, y)": f"ops.{name}(x, y)" for name in ("mse_loss", "l1_loss", "kl_div")},
    "mint.trace(u(2, 2))": "t(np.trace(u(2, 2).asnumpy()))",
    "mint.median(x)": "t(np.sort(X.ravel())[2])",
    "mint.var(x)": "t(X.var(ddof=1))",
    "mint.std(x, 1, correction=0, keepdim=True)": "t(X.std(1, keepdims=True))",
    "mint.var_mean(x, 0)": "(t(X.var(0, ddof=1)), t(X.mean(0)))",
    "mint.norm(x, 1, 1)": "t(abs(X).sum(1))",
    "mint.linalg.vector_norm(x, 1)": "t(abs(X).sum())",
    "mint.argmin(x, 1)": "t(X.argmin(1), 'int64')",
    "mint.sort(x, descending=True)": "(t(-np.sort(-X)), t(np.argsort(-X), 'int64'))",
    "mint.topk(x, 1, 0)": "(t(X.max(0)[None]), t(X.argmax(0)[None], 'int64'))",
    "mint.cumsum(i(3), 0)": "t(i(3).asnumpy().cumsum(), 'int64')",
    "mint.count_nonzero(x > 0, 1)": "t((X > 0).sum(1), 'int64')",
    "mint.logsumexp(x, 1)": "t(np.log(np.exp(X).sum(1)))",
    "mint.diag(x[0], -1)": "t(np.diag(X[0], -1))",
    "mint.diag(x, 1)": "t(np.diag(X, 1))",
    "mint.stack([x, x], dim=1)": "t(np.stack([X, X], 1))",
    "mint.repeat_interleave(x, 2, dim=-1)": "t(X.repeat(2, -1))",
    "mint.where(x > 0)": "tuple(t(part, 'int64') for part in np.where(X > 0))",
    "mint.index_select(x, 1, t([2, 0]))": "t(X[:, [2, 0]])",
    "mint.scatter_add(x, 1, t([[2], [0]]), x * 0 + 1)": "t(X + [[0, 0, 1], [1, 0, 0]])",
    "mint.index_add(x, 0, t([1]), x[:1], alpha=2)": "t([X[0], X[1] + 2 * X[0]])",
    "mint.mm(x, x.T)": "t(X @ X.T)",
    "mint.dot(x[0], x[1])": "t(X[0] @ X[1])",
    "mint.einsum('ij,kj', x, x)": "t(X @ X.T)",
    "(mint.equal(x, x), mint.equal(x, y), mint.equal(x, x[0]))": "(True, False, False)",
    "mint.bitwise_not(t([1, -1]))": "t([-2, 0])",
    "mint.div(t([7, -7]), 2, rounding_mode='floor')": "t([3, -4])",
    "(mint.full((1,), 1.5), mint.full((1,), 1))": "(t([1.5]), t([1], 'int64'))",
    "(mint.arange(2), mint.linspace(0, 1, 3))": "(t([0, 1], 'int64'), t([0, 0.5, 1]))",
    "mint.randint(3, 4, (2,))": "t([3, 3], 'int64')",
    "F.leaky_relu(x)": "t(np.where(X > 0, X, X / 100))",
    "F.normalize(x)": "t(X / np.linalg.norm(X, axis=1, keepdims=True))",
    "F.one_hot(t([0, 2], 'int64'))": "t([[1, 0, 0], [0, 0, 1]], 'int64')",
    "grad(lambda table: F.embedding(t([0, 1]), table, 0), x)": "(t([[0.0] * 3, [1.0] * 3]),)",
    "F.cross_entropy(x, t([2, 0]))": "nn.CrossEntropyLoss()(x, t([2, 0]))",
    "mint.nn.ReflectionPad1d(1)(x)": "t(np.pad(X, [(0, 0), (1, 1)], 'reflect'))",
    "mint.nn.ConstantPad2d((1, 0, 0, 0), 7)(x)": "t(np.pad(X, [(0, 0), (1, 0)], constant_values=7))",
    "mint.nn.MaxPool2d(2)(image)": "nn.MaxPool2d(2, 2)(image)",
    "mint.nn.AvgPool2d(2)(image)": "nn.AvgPool2d(2, 2)(image)",
    "mint.nn.AdaptiveAvgPool2d(1)(image)": "image.mean((2, 3), True)",
    "mint.nn.GELU()(x)": "nn.GELU(False)(x)",
    "filled(mint.nn.LayerNorm(3))(x)": "filled(nn.LayerNorm((3,), epsilon=1e-5))(x)",
    "filled(mint.nn.GroupNorm(1, 2))(image)": "filled(nn.GroupNorm(1, 2))(image)",
    "mint.nn.BatchNorm2d(2).set_train()(image)": "nn.BatchNorm2d(2).set_train()(image)",
    "changed(mint.nn.BatchNorm2d(2).set_train(), lambda net: net(image)).running_var": (
        "changed(nn.BatchNorm2d(2).set_train(), lambda net: net(image)).moving_variance"
    ),
    "filled(mint.nn.Embedding(3, 2))(t([2, 0]))": "filled(nn.Embedding(3, 2))(t([2, 0]))",
    "filled(mint.nn.Conv2d(2, 2, 3, 2, 1))(image)": "filled(nn.Conv2d(2, 2, 3, 2, 'pad', 1, has_bias=True))(image)",
    "filled(mint.nn.ConvTranspose2d(2, 1, 3, 2, 1))(image)": (
        "filled(nn.Conv2dTranspose(2, 1, 3, 2, 'pad', 1, has_bias=True))(image)"
    ),
}


@pytest.mark.parametrize(("call", "twin"), TWINS.items())
def test_a_call_of_mint_gives_what_its_twin_gives(call, twin):
    with running_as("2.10") as ms:
        names = call_tables.namespace()
        x, y, image = names["f"](2, 3), names["u"](2, 3, seed=1), names["f"](2, 2, 4, 4)
        names.update(x=x, y=y, image=image, X=x.asnumpy().copy(), F=ms.mint.nn.functional)
        expected, actual = (call_tables.describe(eval(source, names)) for source in (twin, call))
        assert call_tables.agree(expected, actual), (expected, actual)
