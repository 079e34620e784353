import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numba
import pytest
from threadpoolctl import threadpool_info

from epikit.basics.parallel import in_threads, prefetched, spans, spread, strips


@pytest.fixture(params=[1, 2])
def threads(request, monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: request.param)
    return request.param


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_spans_cover_the_range():
    assert spans(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert spans(0, 2) == []


def test_work_runs_on_all_threads_and_returns_in_order(threads):
    meeting = threading.Barrier(threads, timeout=30)

    def work(item):
        meeting.wait()
        return item, threading.get_ident()

    items, workers = zip(*in_threads(work, range(6), "label"))
    assert items == (0, 1, 2, 3, 4, 5) and len(set(workers)) == threads
    assert in_threads(work, []) == []


def test_nested_work_does_not_multiply_threads(threads):
    def inner(_):
        return threading.get_ident(), *blas_threads()

    seen = {found for part in in_threads(lambda _: in_threads(inner, range(4)), range(4)) for found in part}
    assert len(seen) <= threads and {blas for _, blas in seen} == {1}


def test_an_error_on_any_thread_reaches_the_caller(threads):
    meeting = threading.Barrier(threads, timeout=30)
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda item: (meeting.wait(), 1 / item), [1, 0])


def test_blas_keeps_one_thread_until_the_last_of_overlapping_callers_leaves():
    in_threads(str, [])  # loads every BLAS
    before, inside, alone = blas_threads(), threading.Event(), threading.Event()

    def outlast(_):
        inside.set()
        alone.wait(30)
        return blas_threads()

    def invite(_):
        second = pool.submit(in_threads, outlast, [0])
        inside.wait(30)
        return second

    with ThreadPoolExecutor(1) as pool:
        (second,) = in_threads(invite, [0])
        alone.set()
        assert second.result() == [{1}]
    assert blas_threads() == before


def test_an_interrupt_drops_the_waiting_work(threads):
    started, release = [], threading.Event()

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyboardInterrupt
        release.wait(30)

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, range(100))
    release.set()
    assert len(started) <= threads + 1


@pytest.mark.parametrize("workers", [1, 3])
def test_spread_reads_no_further_than_its_workers_need(workers):
    source = itertools.count()
    with joblib.parallel_config(backend="threading", n_jobs=workers):
        assert list(itertools.islice(spread(str, source), 6)) == list("012345")
    assert next(source) == 6


def test_the_next_item_is_made_while_this_one_is_used(threads):
    made = [threading.Event() for _ in range(4)]
    for item in prefetched(event.set() or k for k, event in enumerate(made)):
        assert made[item].is_set() and not any(event.is_set() for event in made[item + threads :])
        assert threads == 1 or item == 3 or made[item + 1].wait(30)
    assert item == 3


def test_an_error_in_the_next_item_comes_in_its_turn(threads):
    items = prefetched(1 / k for k in (2, 1, 0))
    assert (next(items), next(items)) == (0.5, 1)
    with pytest.raises(ZeroDivisionError):
        next(items)


@pytest.mark.parametrize("cost", [0, 1e5, 1e6, 1e12])
@pytest.mark.parametrize("height", [1, 32, 33, 96, 1000])
def test_strips_cover_the_rows_once(height, cost):
    pieces = [range(height)[strip] for strip in strips(height, cost)]
    assert all(pieces) and list(itertools.chain(*pieces)) == list(range(height))
    assert (len(pieces) > 1) == (height > 32 and cost >= 1e6)
