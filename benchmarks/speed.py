"""Every public function beside its peer: warm, in one run, on one thread and on all."""

import importlib
import time
from functools import partial

import numba
from tables import print_tables
from threadpoolctl import threadpool_limits

PARTS = ("factored", "sparse", "denoise", "basics")
PATIENCE = 0.5  # seconds, past which a call is not repeated


def seconds(work, threads):
    """The best of a few calls. Only the slowest work is timed on its first call, where warming is lost."""
    numba.set_num_threads(threads)
    times = []
    with threadpool_limits(threads):
        while len(times) < 12 and (sum(times) < PATIENCE or (len(times) < 2 and times[0] < 2)):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)


def row(work, data, ours, peer_name, peer):
    counts = 1, numba.config.NUMBA_NUM_THREADS
    times = [seconds(ours, threads) for threads in counts]
    ratios = [f"{seconds(peer, threads) / own:.1f}x" if peer else "" for threads, own in zip(counts, times)]
    return {
        "Work": work,
        "Input": data,
        "Seconds, 1 thread": f"{times[0]:.3g}",
        f"Gain from {counts[1]}": f"{times[0] / times[1]:.2f}x",
        "Peer": peer_name if peer else "",
        "Ratio, 1 thread": ratios[0],
        f"Ratio, {counts[1]}": ratios[1],
    }


def table(part, _):
    return [row(*case) for case in importlib.import_module(f"speed_{part}").cases()]


if __name__ == "__main__":
    print_tables(__doc__, {part: partial(table, part) for part in PARTS})
