"""Users' own operators. A registration lasts for the process, so each test has a registry of its own."""

import collections

import autograd.numpy as anp
import pytest

from msrewrite.releases import V1_10
from msrewrite.runtime import NotImplementedInRuntime, register_operator, running_as
from msrewrite.runtime.core import registry, resolution


@pytest.fixture(autouse=True)
def private_registry(monkeypatch):
    registry.registered(V1_10)
    copied = {name: list(variants) for name, variants in registry._variants.items()}
    monkeypatch.setattr(registry, "_variants", collections.defaultdict(list, copied))
    yield
    resolution.resolve.cache_clear()
    registry._aliases.cache_clear()


def test_a_missing_operator_can_be_supplied_with_its_gradient():
    with running_as("1.10") as ms:
        x = ms.Tensor([1.0, 4.0])
        with pytest.raises(NotImplementedInRuntime):
            ms.ops.GeSwitch()(x)
        built_earlier = ms.ops.GeSwitch()

        register_operator("GeSwitch")(lambda x: anp.sqrt(x))

        assert ms.ops.GeSwitch()(x).asnumpy().tolist() == built_earlier(x).asnumpy().tolist() == [1, 2]
        assert ms.ops.grad(ms.ops.GeSwitch())(x).asnumpy().tolist() == [0.5, 0.25]


def test_a_users_primitive_class_gets_the_kernel_of_its_name():
    @register_operator("Shift")
    def shift(x, *, amount):
        return x + amount

    with running_as("2.0") as ms:

        class Shift(ms.ops.PrimitiveWithInfer):
            @ms.ops.prim_attr_register
            def __init__(self, amount=2):
                pass

        assert Shift()(ms.Tensor([1.0])).asnumpy().tolist() == [3]


def test_a_replacement_holds_only_for_its_releases_and_reaches_the_layers():
    register_operator("ReLU", since="2.0")(lambda x: -x)
    for release, expected in [("1.10", 1), ("2.0", -1), ("2.10", -1)]:
        with running_as(release) as ms:
            assert ms.nn.ReLU()(ms.Tensor([1.0])).asnumpy().item() == expected
