import contextlib
import itertools
import multiprocessing

import pytest

from msrewrite.migrate_rules.batch import processes
from support.workers import square_or_die


@pytest.fixture(params=[method for method in ("spawn", "fork") if method in multiprocessing.get_all_start_methods()])
def workers(request, monkeypatch):
    monkeypatch.setattr(processes, "multiprocessing", multiprocessing.get_context(request.param))
    with contextlib.closing(processes.Processes(square_or_die)) as workers:
        workers.grow_to(2)
        yield workers


def test_a_dying_worker_costs_only_the_item_that_kills_it_twice(workers, tmp_path):
    items = list(range(100))
    items[3], items[50] = tmp_path / "kills-once", tmp_path / "missing" / "always-kills"
    expected = {index: index * index for index in range(100)} | {3: "second attempt", 50: "lost"}
    assert sorted(workers.map(items, lambda _: "lost")) == sorted(expected.items())


def test_workers_warm_up_before_their_items(workers, tmp_path):
    workers.grow_to(3, (tmp_path / "warm").touch)
    assert sorted(workers.map([2, 3], lambda _: "lost")) == [(0, 4), (1, 9)]
    assert (tmp_path / "warm").exists()


def test_no_worker_outlives_an_abandoned_run(workers):
    next(workers.map(range(1000), lambda _: "lost"))
    assert len(multiprocessing.active_children()) == 2
    workers.close()
    assert not multiprocessing.active_children()


def test_each_worker_gets_few_runs_of_neighbouring_items():
    shares, taken = processes._Shares(1000), {"quick": [], "slow": []}
    for worker in itertools.takewhile(lambda _: shares, itertools.cycle(["quick", "quick", "slow"])):
        taken[worker] += shares.next_batch(worker)
    assert sorted(taken["quick"] + taken["slow"]) == list(range(1000))
    jumps = sum(after != before + 1 for items in taken.values() for before, after in zip(items, items[1:]))
    assert jumps <= 10  # each halves what is left
