"""Differences that one call on random weights and inputs does not show, and rewrites that must raise no alarm."""

import importlib.util
import sys

import numpy as np
import pytest

from msrewrite.runtime import running_as, verify_networks
from support.subtle_pairs import DIFFERENT, PAIRS, SAME, check_pairs, file_of, write_pairs


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="module")
def results(folders):
    return check_pairs(folders)


@pytest.mark.parametrize("name", DIFFERENT)
def test_the_difference_is_found_and_says_what_shows_it(results, name):
    assert results[name].verdict == "differs", results[name]
    assert DIFFERENT[name].sign in results[name].differences[0].message


@pytest.mark.parametrize("name", SAME)
def test_the_same_computation_raises_no_alarm(results, name):
    assert results[name].verdict == "equivalent", results[name]


# Two built networks have the frozen values that they have: there is no telling that chance made them.
@pytest.mark.parametrize("name", [name for name in PAIRS if name != "random frozen table"])
def test_built_networks_get_the_same_verdict(folders, name, load_module):
    with running_as("2.10"):
        old, new = (load_module(folder / file_of(name)).Net() for folder in folders)
        report = verify_networks(old, new, inputs=[PAIRS[name].inputs])
    assert report.verdict == ("differs" if name in DIFFERENT else "equivalent"), str(report)


@pytest.mark.parametrize("name", ["batch of 1 squeezed", "first result cached", "input overwritten"])
def test_a_given_array_shows_these_too(folders, name, load_module):
    with running_as("2.10"):
        old, new = (load_module(folder / file_of(name)).Net() for folder in folders)
        report = verify_networks(old, new, inputs=[np.arange(1, 33, dtype=np.float32).reshape(4, 8)])
    assert report.verdict == "differs"


@pytest.fixture
def load_module(monkeypatch):
    def load(file):
        spec = importlib.util.spec_from_file_location(f"{file.parent.name}_{file.stem}", file)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module

    return load
