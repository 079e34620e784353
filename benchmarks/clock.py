"""How the benchmarks time a call."""

import time

import numba
from threadpoolctl import threadpool_limits

THREADS = 1, numba.config.NUMBA_NUM_THREADS


def timed(work, runs=3, patience=3, clock=time.process_time):
    """The result, and the least time of a few `runs`. None begins once `patience` seconds are spent."""
    times = []
    while len(times) < runs and sum(times) < patience:
        start = clock()
        result = work()
        times.append(clock() - start)
    return result, min(times)


def seconds(work, threads, runs=12, patience=2):
    """The least time on the wall clock. Only slow work is timed on its first call, where warming is lost."""
    before = numba.get_num_threads()
    numba.set_num_threads(threads)
    with threadpool_limits(threads):
        least = timed(work, runs, patience, time.perf_counter)[1]
    numba.set_num_threads(before)
    return least
