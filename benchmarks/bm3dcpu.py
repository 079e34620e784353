"""VapourSynth's BM3D, the fastest that runs on a CPU, as a peer. It needs Python 3.12, so it runs apart.

Set VAPOURSYNTH_PYTHON to a Python that has `pip install numpy "vapoursynth<78" vapoursynth-bm3dcpu`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIGMAS = 38 / 25, 33 / 25  # its two steps do best with these multiples of the true sigma


def run(clips, sigma, step, search, radius=0):
    """Each of `clips` (frames x height x width) denoised on one thread, and the CPU seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "clips.npz")
        np.savez(file, *clips)
        python = os.environ.get("VAPOURSYNTH_PYTHON", sys.executable)
        seconds = subprocess.check_output([python, __file__, file, *map(str, (sigma, step, search, radius))])
        with np.load(file) as results:
            return list(results.values()), float(seconds)


def denoise(frames, sigma, **options):
    import vapoursynth as vs

    def fill(n, f):
        frame = f.copy()
        np.asarray(frame[0])[:] = frames[n]
        return frame

    vs.core.num_threads = 1
    length, height, width = frames.shape
    blank = vs.core.std.BlankClip(width=width, height=height, length=length, format=vs.GRAYS)
    noisy, bm3d = blank.std.ModifyFrame(blank, fill), vs.core.bm3dcpu.BM3Dv2
    basic = bm3d(noisy, sigma=sigma * SIGMAS[0], **options)
    final = bm3d(noisy, ref=basic, sigma=sigma * SIGMAS[1], **options)
    return np.array([np.array(frame[0]) for frame in final.frames()])


if __name__ == "__main__":
    file, (sigma, step, search, radius) = sys.argv[1], map(int, sys.argv[2:])
    options = {"block_step": step, "bm_range": search, "radius": radius}
    with np.load(file) as archive:
        clips = list(archive.values())
    denoise(clips[0][:1], sigma, **options)
    start = time.process_time()
    results = [denoise(frames, sigma, **options) for frames in clips]
    print(time.process_time() - start)
    np.savez(file, *results)
