"""The tables and the figure of docs/denoising.md. Times are CPU seconds on one thread, warm.

VAPOURSYNTH_PYTHON=... uv run --group peers python benchmarks/white_noise.py DATA [--only NAME] [--write]
"""

import sys
from functools import partial
from pathlib import Path

import bm3dcpu
import numba
import numpy as np
from clock import timed
from released import released
from speed_denoise import bm3d_denoise
from tables import DOCS, print_tables

import epikit
from epikit import plot, samples
from epikit.denoising import presets
from epikit.experiments.data import clips, grey, stills
from epikit.experiments.denoising import FIVE, add_noise

EFFORTS = {f'effort="{name}"': partial(epikit.denoise, effort=name) for name in ("fast", "normal", "best")}
RELEASED = {"epikit 0.1.0": released.denoise}
BM3D = {"bm3d package": bm3d_denoise}
# From github.com/sherbret/LIChI: Set12 at sigma 15 and 50, and BSD68 at 25.
PUBLISHED = {
    "WNNM, published": (32.70, 27.05, 28.83),
    "LIChI, published": (32.71, 26.81, 28.86),
    "DnCNN, a trained network, published": (32.86, 27.18, 29.23),
}


def folder(data, name):
    return [epikit.read_image(file) for file in sorted(Path(data, name).glob("*.png"))]


def score(pictures, results):
    return float(np.mean([epikit.psnr(a, np.clip(b, 0, 1)) for a, b in zip(pictures, results, strict=True)]))


def quality(method, pictures, sigma):
    return score(pictures, [method(add_noise(picture, sigma), sigma / 255) for picture in pictures])


def other_peers():
    import cv2
    from skimage import restoration

    cv2.setNumThreads(1)
    return {
        "scikit-image, non-local means": lambda x, s: restoration.denoise_nl_means(x, 5, 6, 0.6 * s, sigma=s),
        "scikit-image, total variation": lambda x, s: restoration.denoise_tv_chambolle(x, 0.8 * s),
        "scikit-image, wavelets": lambda x, s: restoration.denoise_wavelet(x, s, "sym4"),
        "OpenCV, non-local means": lambda x, s: cv2.fastNlMeansDenoising(grey(x), h=255 * s) / 255,
    }


def frontier(data):
    pictures = folder(data, "set12")
    noisy, megapixels = [add_noise(each, 25) for each in pictures], sum(p.size for p in pictures) / 1e6
    paper, found = {'method="paper"': partial(epikit.denoise, method="paper")}, {}
    for name, method in (EFFORTS | paper | RELEASED | BM3D | other_peers()).items():
        method(noisy[0][:64, :64], 0.1)
        found[name] = timed(lambda method=method: [method(each, 25 / 255) for each in noisy])
    for step, search in (8, 9), (4, 9), (3, 16):
        runs = (bm3dcpu.run([each[None] for each in noisy], 25, step, search) for _ in range(3))
        results, seconds = min(runs, key=lambda run: run[1])
        found[f"bm3dcpu, step {step}, range {search}"] = [each[0] for each in results], seconds
    rows = [
        {
            "method": name,
            "dB": score(pictures, results),
            "seconds a megapixel": seconds / megapixels,
            "speed beside 0.1.0": found["epikit 0.1.0"][1] / seconds,
            "speed beside the last row": found["bm3dcpu, step 3, range 16"][1] / seconds,
        }
        for name, (results, seconds) in found.items()
    ]
    if "--write" in sys.argv:
        draw(rows).savefig(DOCS / "quality-time.png", dpi=130)
    return rows


def draw(rows):
    figure = plot.Figure((7.5, 4.4), layout="constrained")
    axes, series = figure.subplots(), {}
    for row in rows:
        name = row["method"]
        family = "epikit" if name in EFFORTS else "bm3dcpu" if name.startswith("bm3dcpu") else name
        series.setdefault(family, []).append((row["seconds a megapixel"], row["dB"]))
    for family, points in series.items():
        color = "C0" if family == "epikit" else "0.45"
        axes.plot(*zip(*points), "o-", color=color)
        labels = [f"epikit, {name}" for name in presets.GREY] if family == "epikit" else [family]
        for label, point in zip(labels[::-1], points[::-1]):
            place = {"xytext": (0, 6 if family == "epikit" else -13), "textcoords": "offset points"}
            label = label.replace("method=", "epikit, method=")
            axes.annotate(label, point, ha="center", color=color, fontsize=9, **place)
    axes.set(xscale="log", xlabel="CPU seconds a megapixel", ylabel="PSNR (dB)")
    axes.set_title("Set12 with white noise of 25 grey levels: up and left is better")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.13, 0.08)
    return figure


def standard(data):
    cases = {f"Set12, {sigma}": (folder(data, "set12"), sigma) for sigma in (15, 50)}
    cases["BSD68, 25"] = folder(data, "bsd68"), 25
    rows = {name: [quality(method, *case) for case in cases.values()] for name, method in EFFORTS.items()}
    return [{"method": name} | dict(zip(cases, row)) for name, row in (rows | PUBLISHED).items()]


def five(data):
    pictures, methods = list(stills(data, FIVE).values()), {"denoise": epikit.denoise} | RELEASED
    methods["denoise, not told sigma"] = lambda noisy, _: epikit.denoise(noisy)
    return [
        {"method": name} | {str(sigma): quality(method, pictures, sigma) for sigma in (10, 15, 20, 25, 50)}
        for name, method in methods.items()
    ]


def by_picture(pictures, methods, sigmas):
    return [
        {"sigma": sigma, "method": name} | {key: quality(method, [x], sigma) for key, x in pictures.items()}
        for sigma in sigmas
        for name, method in ({"denoise": epikit.denoise} | methods).items()
    ]


def held_out(data):
    pictures = stills(None, ["chelsea", "coffee", "rocket", "text", "grass"])
    pictures |= stills(data, ["cameraman", "couple", "man"])
    rows = by_picture(pictures, RELEASED, [10, 50]) + by_picture(pictures, RELEASED | BM3D, [25])
    return sorted(rows, key=lambda row: row["sigma"])


def color(_):
    pictures = {name: samples.image(name) for name in ("chelsea", "coffee", "rocket")}
    others = {name: method for name, method in EFFORTS.items() if "normal" not in name}
    return by_picture(pictures, others | RELEASED | BM3D, [25])


def drawn(_):
    down, across = np.mgrid[:128, :128]
    pictures = {
        "ramp": across / 127,
        "checkerboard": (down // 8 + across // 8) % 2 / 1,
        "flat": 0 * down + 0.5,
    }
    return by_picture(pictures, RELEASED | BM3D, [25, 100])


def video(data):
    truths = clips(data, ["foreman", "city"]) | clips(None, ["realshort"])
    truths["city"] = [frame[144:432, 176:528] for frame in truths["city"]]
    noisy = [np.stack(np.split(add_noise(np.vstack(clip), 25), len(clip))) for clip in truths.values()]
    megapixels = sum(clip.size for clip in noisy) / 1e6
    methods = {name: partial(epikit.denoise_video, **each.keywords) for name, each in EFFORTS.items()}
    methods |= {
        "epikit 0.1.0": released.denoise_video,
        "denoise, frame by frame": partial(map, epikit.denoise),
    }
    found = {}
    for name, method in methods.items():
        list(method(noisy[0][:2, :64, :64]))
        found[name] = timed(lambda method=method: [list(method(clip)) for clip in noisy])
    found["bm3dcpu"] = bm3dcpu.run(noisy, 25, 3, 16, radius=1)  # wider radii score lower
    return [
        {"method": name}
        | {key: score(truth, result) for (key, truth), result in zip(truths.items(), results)}
        | {"seconds a megapixel": seconds / megapixels}
        for name, (results, seconds) in found.items()
    ]


def epitomes(data):
    photos = stills(data, ["barbara", "boat"]) | stills(None, ["grass", "gravel", "text"])
    examples, pictures = zip(*(np.array_split(photo[:, -256:], 2) for photo in photos.values()))
    taught = [epikit.learn_epitome(example, n_epitomes=20, size=12) for example in examples]
    rows = []
    for sigma in 25, 50, 100:
        for options in {"rounds": 0}, {"effort": "fast"}, {"effort": "normal"}:
            method = partial(epikit.denoise, **options)
            clean = [quality(partial(method, epitome=e), [x], sigma) for e, x in zip(taught, pictures)]
            rows.append(
                {
                    "sigma": sigma,
                    "followed by": options.get("effort", "nothing"),
                    "grouped ridge": quality(method, pictures, sigma),
                    "epitomes of the noisy picture": quality(partial(method, n_epitomes=20), pictures, sigma),
                    "epitomes of a clean one": float(np.mean(clean)),
                }
            )
    return rows


if __name__ == "__main__":
    numba.set_num_threads(1)
    tables = frontier, standard, five, held_out, color, drawn, video, epitomes
    print_tables(__doc__, {table.__name__: table for table in tables})
