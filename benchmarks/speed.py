"""Every public function beside its peer: warm, in one run, on one thread and on all."""

import importlib
from functools import partial

from clock import THREADS, seconds
from tables import print_tables

PARTS = ("factored", "sparse", "denoise", "basics")


def row(work, data, ours, peer_name, peer):
    times = [seconds(ours, threads) for threads in THREADS]
    ratios = [f"{seconds(peer, threads) / own:.1f}x" if peer else "" for threads, own in zip(THREADS, times)]
    return {
        "Work": work,
        "Input": data,
        "Seconds, 1 thread": f"{times[0]:.3g}",
        f"Gain from {THREADS[1]}": f"{times[0] / times[1]:.2f}x",
        "Peer": peer_name if peer else "",
        "Ratio, 1 thread": ratios[0],
        f"Ratio, {THREADS[1]}": ratios[1],
    }


def table(part, _):
    return [row(*case) for case in importlib.import_module(f"speed_{part}").cases()]


if __name__ == "__main__":
    print_tables(__doc__, {part: partial(table, part) for part in PARTS})
