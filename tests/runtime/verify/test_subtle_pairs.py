"""Differences that one call on random weights and inputs does not show, and rewrites that must raise no alarm."""

import importlib.util
import sys

import pytest

from msrewrite.releases import V2_10, ReleaseRange
from msrewrite.runtime import running_as, verify_networks
from msrewrite.runtime.verify.plan import CheckPlan, NamedNetwork
from msrewrite.runtime.verify.session import check
from support.command import write_files
from support.subtle_pairs import DIFFERENT, SAME

PAIRS = {**DIFFERENT, **SAME}


def file_of(name):
    return f"{name.replace(' ', '_')}.py"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return [
        write_files(tmp_path_factory.mktemp(side), {file_of(name): pair.sources()[n] for name, pair in PAIRS.items()})
        for n, side in enumerate(("old", "new"))
    ]


@pytest.fixture(scope="module")
def results(folders):
    networks = [NamedNetwork(f"{file_of(name)}:Net()", [pair.inputs]) for name, pair in PAIRS.items()]
    report = check(lambda pair: pair.take_paths(*folders), CheckPlan(V2_10, ReleaseRange.of(V2_10)), networks)
    return dict(zip(PAIRS, report.results))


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


@pytest.fixture
def load_module(monkeypatch):
    def load(file):
        spec = importlib.util.spec_from_file_location(f"{file.parent.name}_{file.stem}", file)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        return module

    return load
