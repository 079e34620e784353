"""Time per pixel, peak memory and the wait after an interrupt, each case in a fresh process."""

import multiprocessing
import resource
import signal
import sys
import threading
import time
from collections import deque
from functools import partial

import numpy as np
from inputs import picture
from tables import print_tables

import epikit
from epikit.basics.image import quantize
from epikit.experiments.camera import photograph


def noisy(image, seed=0):
    noise = np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return quantize(image / np.float32(255) + 0.1 * noise, np.uint8)


def factorize(size):
    image = picture(size, color=True)
    return lambda: epikit.factorize(image), image[..., 0].size


def upscale(size):
    epitome, low = epikit.factorize(picture(size, True)), epikit.downscale(picture(size, True, shift=3))
    return lambda: epikit.upscale(low, epitome), epitome.mask.size


def denoise(size):
    image = np.vstack([photograph(rows) for rows in np.array_split(picture(size, color=True), 8)])
    return lambda: epikit.denoise(image), image[..., 0].size


def pan(n_frames):
    """128x128 frames that wander over a larger picture."""
    scene = picture("CIF")
    return (scene[40:168, abs(index % 400 - 200) :][:, :128] for index in range(n_frames))


def factorize_video(n_frames):
    return lambda: deque(epikit.factorize_video(pan(n_frames)).reconstruct(), 0), n_frames * 128**2


def denoise_video(n_frames):
    frames = map(noisy, pan(n_frames), range(n_frames))
    return lambda: deque(epikit.denoise_video(frames, 0.1), 0), n_frames * 128**2


def wait_after_interrupt(work, delay):
    threading.Timer(delay, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    start = time.perf_counter()
    try:
        work()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay


def measure(task, size):
    task("128x128" if size in PHOTOS else 8)[0]()
    work, pixels = task(size)
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "Work": task.__name__,
        "Input": f"{size} colour" if size in PHOTOS else f"{size} frames",
        "Seconds": seconds,
        "Seconds per MP": seconds / pixels * 1e6,
        "Peak, GB": peak / 1e9,
        "Stops after, s": max(wait_after_interrupt(work, share * seconds) for share in (0.02, 0.15))
        if size == "12 MP"
        else None,
    }


PHOTOS = "1 MP", "12 MP"
CASES = [(task, size) for task in (factorize, upscale, denoise) for size in PHOTOS] + [
    (task, n_frames) for task in (factorize_video, denoise_video) for n_frames in (100, 400)
]


def table(cases, _):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return pool.starmap(measure, cases, chunksize=1)


if __name__ == "__main__":
    print_tables(__doc__, {"memory": partial(table, CASES)})
