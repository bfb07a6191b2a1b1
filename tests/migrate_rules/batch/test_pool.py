import multiprocessing

import pytest

from msrewrite.migrate_rules.batch import pool
from support.workers import square_or_die


@pytest.fixture(params=[method for method in ("spawn", "fork") if method in multiprocessing.get_all_start_methods()])
def results_of(request, monkeypatch):
    monkeypatch.setattr(pool, "multiprocessing", multiprocessing.get_context(request.param))
    return lambda items: pool.map_in_processes(square_or_die, items, 2, lambda _: "lost")


def test_a_dying_worker_costs_only_the_item_that_kills_it_twice(results_of, tmp_path):
    items = list(range(100))
    items[3], items[50] = tmp_path / "kills-once", tmp_path / "missing" / "always-kills"
    expected = {index: index * index for index in range(100)} | {3: "second attempt", 50: "lost"}
    assert sorted(results_of(items)) == sorted(expected.items())


def test_no_worker_outlives_an_abandoned_run(results_of):
    results = results_of(range(1000))
    next(results)
    assert multiprocessing.active_children()
    results.close()
    assert not multiprocessing.active_children()
