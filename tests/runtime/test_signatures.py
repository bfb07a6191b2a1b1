"""How a call that fits a release's signature reaches an implementation with other parameters."""

import copy
import inspect
import pickle

import pytest

from msrewrite.runtime import NotImplementedInRuntime, running_as
from msrewrite.runtime.core import dtypes
from msrewrite.runtime.core.signatures import Adapted


def test_a_renamed_parameter_is_matched_by_its_position():
    add = Adapted(lambda first, second: (first, second), "ops.add")
    with running_as("1.10"):
        assert add(y=2, x=1) == (1, 2)
    with running_as("2.0"):
        assert add(other=2, input=1) == (1, 2)
        with pytest.raises(TypeError, match="no parameter `x`"):
            add(x=1, other=2)


def test_the_order_and_the_defaults_are_those_of_the_release():
    layer = Adapted(lambda **settings: settings, "nn.Conv2dTranspose")
    arguments = (1, 1, 3, 2, "pad", 0, 5)
    with running_as("1.10"):
        assert (layer(*arguments)["dilation"], layer(*arguments)["weight_init"]) == (5, "normal")
    with running_as("2.10"):
        found = layer(*arguments)
        assert (found["output_padding"], found["weight_init"], found["dtype"]) == (5, None, dtypes.float32)


def test_an_argument_that_the_implementation_lacks_is_accepted_only_at_its_default():
    leaky_relu = Adapted(lambda: "built", "nn.LeakyReLU")
    with running_as("2.0"):
        assert leaky_relu() == leaky_relu(alpha=0.2) == "built"
        with pytest.raises(NotImplementedInRuntime, match="'alpha'"):
            leaky_relu(0.1)


def test_a_parameter_that_another_release_has_as_well_is_not_taken_for_a_new_name():
    dropout = Adapted(lambda keep_prob=0.5, p=None: p, "nn.Dropout")
    with running_as("1.10"):  # where the second parameter is `dtype`
        assert dropout(0.5) is None
        with pytest.raises(NotImplementedInRuntime, match="'dtype'"):
            dropout(0.5, dtypes.float16)


def test_introspection_shows_the_signature_of_the_release():
    with running_as("1.10") as ms:
        assert str(inspect.signature(ms.nn.Dropout)) == "(keep_prob=0.5, dtype=mindspore.float32)"
    with running_as("2.0") as ms:
        assert str(inspect.signature(ms.nn.Dropout)) == "(keep_prob=0.5, p=None, dtype=mindspore.float32)"
        assert str(inspect.signature(ms.ops.add)) == "(input, other)"
        assert pickle.loads(pickle.dumps(ms.ops.add)) is copy.deepcopy(ms.ops.add) is ms.ops.add
