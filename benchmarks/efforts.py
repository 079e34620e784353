"""The table at the head of docs/speed.md: each effort beside its aims. It takes about six minutes.

VAPOURSYNTH_PYTHON=... uv run --group peers python benchmarks/efforts.py DATA [--write]
"""

from functools import partial

import bm3dcpu
import numpy as np
import super_resolution as sr
from clock import THREADS, seconds
from factorizing import four
from inputs import picture
from released import released
from tables import print_tables
from white_noise import folder, quality

import epikit
from epikit.experiments.denoising import add_noise

FASTER = "Times as fast as 0.1.0"


def times(work):
    return np.array([seconds(work, threads, runs=5, patience=10) for threads in THREADS])


def both(values):
    return "; ".join(f"{value:.1f}" for value in values)


def denoising(data):
    set12 = folder(data, "set12")
    noisy = [add_noise(each, 25) for each in set12]
    fast, normal, best = (partial(epikit.denoise, effort=effort) for effort in sr.EFFORTS)
    spent = {
        method: times(lambda method=method: [method(each, 25 / 255) for each in noisy])
        for method in (fast, normal, best, released.denoise)
    }
    peer = min(bm3dcpu.run([each[None] for each in noisy], 25, 3, 16)[1] for _ in range(3)) / np.array(
        THREADS
    )
    work, before = "denoise, fast", spent[released.denoise]
    yield work, "Set12 at sigma 25, dB", 29.72, "", quality(fast, set12, 25)
    yield work, "Times as fast as `bm3dcpu` at that floor", 3, 5, both(peer / spent[fast])
    work, gain = "denoise, normal", quality(normal, set12, 25) - quality(released.denoise, set12, 25)
    yield work, "Set12 at sigma 25, dB above 0.1.0", 0, "", gain
    yield work, FASTER, 1.5, 2.5, both(before / spent[normal])
    work = "denoise, best"
    for sigma, floor, goal in (15, 32.75, 32.86), (25, 30.32, 30.44), (50, "27.10", 27.18):
        yield work, f"Set12 at sigma {sigma}, dB", floor, goal, quality(best, set12, sigma)
    yield work, "BSD68 at sigma 25, dB", 28.92, "", quality(best, folder(data, "bsd68"), 25)
    yield work, "Times as long as 0.1.0", "at most 6", "", both(spent[best] / before)


def upscaling(data):
    city = sr.vid4(data, "city")
    work, (first, *frames) = "upscale, fast", city[: sr.EVERY]
    lows, epitome = sr.with_key_frames(frames, 2, ())[0], epikit.factorize(first)
    ours = partial(epikit.upscale_video, lows, epitome, effort="fast")
    theirs = partial(released.upscale_video, lows, released.factorize(first))
    yield work, "City from a 10% epitome, dB", 36.2, "", sr.mean_psnr(frames, ours(), border=4)
    yield work, FASTER, 3, "", both(times(sr.drained(theirs)) / times(sr.drained(ours)))
    for name, color in ("grey", False), ("colour", True):
        lows, keys = sr.with_key_frames(sr.in_720p(city, color), 2, (0,))
        rates = (len(lows) - 1) / times(sr.drained(epikit.upscale_video, lows, keys, effort="fast"))
        yield work, f"City in 720p and {name}, frames a second", "", 30, both(rates)
    normal, best = (row["mean"] for row in sr.key_frames(data, only=("normal", "best")))
    yield "upscale, best", "Vid4, dB above normal", 0.3, "", best - normal


def factorizing(data):
    image, made = picture("12 MP", color=True), {}
    ours, theirs = (
        times(lambda library=library: made.update({library: library.factorize(image).history[-1].psnr}))
        for library in (epikit, released)
    )
    yield "factorize", f"{FASTER}, 12 MP in colour", 2, 4, both(theirs / ours)
    yield "factorize", "The same, dB above 0.1.0", 0, "", made[epikit] - made[released]
    for fraction, floor, goal in (0.1, 38.0, ""), (0.05, "", 37.64):
        psnrs = [epikit.factorize(x, fraction=fraction).history[-1].psnr for x in four(data).values()]
        yield "factorize", f"Four first frames at {fraction:.0%}, dB", floor, goal, np.mean(psnrs)


def efforts(data):
    return [
        {"Work": work, "Measure": measure, "Floor": str(floor), "Goal": str(goal)}
        | {"Measured": found if isinstance(found, str) else f"{found:.2f}"}
        for part in (denoising, upscaling, factorizing)
        for work, measure, floor, goal, found in part(data)
    ]


if __name__ == "__main__":
    print_tables(__doc__, {"efforts": efforts})
