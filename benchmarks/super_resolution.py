"""Print the tables of docs/upscaling.md. They need the benchmark data, but for `hostile`."""

import collections
import functools
import io
import itertools
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from clock import THREADS, seconds
from PIL import Image, ImageDraw
from released import released
from scipy.ndimage import gaussian_filter
from tables import print_tables

import epikit
from epikit import baselines, bicubic, downscale, psnr, upscale, upscale_video
from epikit.basics import resample
from epikit.basics.image import as_image, quantize
from epikit.basics.resample import Grid
from epikit.experiments.data import clips
from epikit.upscaling import motion, stream
from epikit.upscaling.frame import Degradation, Frame, detail_of, finest
from epikit.upscaling.options import Options

VID4 = "calendar", "city", "foliage", "walk"  # the settings were chosen on the first two
EVERY = 15  # frames from one key frame to the next
CIF = np.s_[144:432, 176:528]
EFFORTS = "fast", "normal", "best"


def rounded(image):
    return as_image(quantize(np.asarray(image, np.float32), np.uint8))


def by_pillow(frame, scale, name):
    size = frame.shape[1] // scale, frame.shape[0] // scale
    return rounded(Image.fromarray(np.float32(frame)).resize(size, Image.Resampling[name.upper()]))


@functools.cache
def vid4(data_dir, name):
    return [as_image(epikit.read_image(path)) for path in sorted(Path(data_dir, "vid4", name).glob("*.png"))]


def row(label, values, key="method"):
    return {key: label, **values, "mean": float(np.mean(list(values.values())))}


def mean_psnr(frames, results, skip=(), border=0):
    pairs = enumerate(zip(frames, results, strict=True))
    return float(np.mean([psnr(a, b, border=border) for i, (a, b) in pairs if i not in skip]))


def by_flow(lows, keys, grid, both=True, peer=False):
    """The rival: key frames moved by optical flow, mixed by their local errors, then projected on the frame.

    It is told the filter. The flow is OpenCV's DIS if `peer`, or else epikit's, chained from frame to frame.
    """
    frames, offers = [Frame(low[None], Degradation(grid), guard=False) for low in lows], {}
    for index, key in keys.items():
        detail = detail_of(key[None], grid)
        for way in (1, -1)[: 1 + both]:
            flow, at = np.zeros((2, *motion.nodes(grid).low_shape), np.float32), index + way
            while 0 <= at < len(lows) and at not in keys:
                if peer:
                    moved = motion.warp(detail, dis(*(grid.lift(lows[i][None])[0] for i in (index, at))))
                else:
                    flow = motion.compose(flow, motion.rough_flow(lows[at - way][None], lows[at][None], grid))
                    flow = motion.refine(detail, frames[at].target, grid, flow, 4)
                    moved = motion.move(detail, flow, grid)
                offers.setdefault(at, []).append(moved)
                at += way
    for index, frame in enumerate(frames):
        details = [np.zeros_like(frame.base), *offers.pop(index, [])]
        weights = np.concatenate([1 / (finest(frame.target - grid.reduce(d)) + 1e-8) for d in details])
        shares = grid.enlarge(weights / weights.sum(axis=0), resample.triangle)
        mixed = sum(share * detail for share, detail in zip(shares, details))
        yield keys[index] if index in keys else frame.project(mixed)[0].clip(0, 1)


def dis(source, target):
    import cv2

    cv2.setNumThreads(1)
    pair = (quantize(image, np.uint8) for image in (target, source))
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*pair, None)
    return np.ascontiguousarray(flow.transpose(2, 0, 1)[::-1])


def by_release(lows, keys, both=True):
    epitomes = {index: released.factorize(key, scale=4, fraction=1) for index, key in keys.items()}
    for index, low in enumerate(lows):
        nearest = min((k for k in keys if both or k <= index), key=lambda k: abs(k - index))
        yield keys[index] if index in keys else released.upscale(low, epitomes[nearest])


def causal(lows, keys, **options):
    """Each stretch by itself, so that no frame sees the key frame after it."""
    for index, key in keys.items():
        yield from upscale_video(lows[index : index + EVERY], {0: key}, **options)


@functools.cache
def truth_flows(data_dir, name):
    frames = vid4(data_dir, name)
    return [dis(a, b).astype(np.float16) for a, b in itertools.pairwise(frames)]


def key_frames(data_dir, both=True, only=None):
    """Vid4 by 4. Flicker is the RMS change of the error from frame to frame, along the true motion."""
    methods = {
        "bicubic": lambda lows, keys, grid: (keys.get(i, bicubic(low, 4)) for i, low in enumerate(lows)),
        "release 0.1": lambda lows, keys, grid: by_release(lows, keys, both),
        "optical flow, OpenCV's DIS": functools.partial(by_flow, both=both, peer=True),
        "optical flow, epikit's": functools.partial(by_flow, both=both),
    }
    for effort in EFFORTS if both else EFFORTS[:2]:
        method = upscale_video if both else causal
        methods[effort] = lambda lows, keys, grid, method=method, effort=effort: method(
            lows, keys, effort=effort
        )
    rows = []
    for label, method in methods.items():
        if only and label not in only:
            continue
        scores, flickers = {}, []
        for name in VID4:
            frames = vid4(data_dir, name)
            lows, keys = [by_pillow(f, 4, "bicubic") for f in frames], dict(list(enumerate(frames))[::EVERY])
            results = list(method(lows, keys, Grid(frames[0].shape, Fraction(4), (resample.cubic,) * 2)))
            scores[name], errors = mean_psnr(frames, results, keys), np.subtract(results, frames)[:, None]
            steps = zip(errors, errors[1:], truth_flows(data_dir, name))
            flickers.append(np.mean([np.std(b - motion.warp(a, np.float32(flow))) for a, b, flow in steps]))
        rows.append(row(label, scores) | {"flicker": 255 * float(np.mean(flickers))})
    return rows


def from_epitome(data_dir, only=None):
    """Frames 2 to 15 at scale 2, from a 10% epitome of frame 1."""
    methods = {
        "bicubic": lambda lows, epitome: map(bicubic, lows),
        "optical flow, epikit's": lambda lows, epitome: list(
            by_flow([epitome.low, *lows], {0: epitome.reconstruct()}, epitome.grid)
        )[1:],
        "normal, each frame alone": lambda lows, epitome: (upscale(low, epitome) for low in lows),
        **{effort: functools.partial(upscale_video, effort=effort) for effort in EFFORTS},
    }
    scores = {label: {} for label in methods if not only or label in only}
    for name, frames in clips(data_dir, ("foreman", "city", "calendar")).items():
        epitome, lows = epikit.factorize(frames[0]), [rounded(downscale(frame)) for frame in frames[1:]]
        for label in scores:
            scores[label][name] = mean_psnr(frames[1:], methods[label](lows, epitome), border=4)
    return [row(label, values) for label, values in scores.items()]


def another_shot(data_dir):
    """The gain on bicubic in luma, with another photo of the scene as the reference."""
    rows = []
    for name in "leuven", "boat":
        photo, second = (
            epikit.read_image(Path(data_dir, "shots", f"{name}_{n}.png")) for n in ("first", "second")
        )
        truth = second[150:438, 250:602]
        for scale in 2, 4:
            low, trusts = rounded(downscale(truth, scale)), []
            plain, alone, ours = (
                psnr(epikit.luma(truth), epikit.luma(result), border=4)
                for result in (
                    bicubic(low, scale),
                    upscale(low, scale=scale),
                    upscale(low, photo, scale=scale, report=trusts.append),
                )
            )
            gains = {"no reference": alone - plain, "with the photo": ours - plain}
            rows.append({"scene": name, "scale": scale, **gains, "share from the photo": trusts[0].share})
    return rows


def no_reference(data_dir, only=None):
    """Set12 by 2."""
    pictures = [epikit.read_image(path) for path in sorted(Path(data_dir, "set12").glob("*.png"))]
    methods = {"bicubic": bicubic, "back-projection": baselines.back_project, "`sisr`": baselines.sisr}
    methods |= {effort: functools.partial(upscale, scale=2, effort=effort) for effort in EFFORTS}
    lows = [rounded(downscale(picture)) for picture in pictures]
    return [
        {"method": label, "Set12": mean_psnr(pictures, map(method, lows), border=4)}
        for label, method in methods.items()
        if not only or label in only
    ]


def h264(frames, scale, crf):
    """Frames through FFmpeg's bicubic scaler and H.264 in 4:2:0."""
    height, width = (side // scale for side in frames[0].shape[:2])
    with av.open(file := io.BytesIO(), "w", "h264") as container:
        stream = container.add_stream(
            "libx264", 25, {"crf": str(crf), "threads": "1"}, width=width, height=height
        )
        for pixels in frames:
            rgb = quantize(np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)), np.uint8)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            container.mux(stream.encode(frame.reformat(width, height, "yuv420p", interpolation="BICUBIC")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue()), "r", "h264") as source:
        decoded = [as_image(frame.to_ndarray(format="rgb24")) for frame in source.decode(video=0)]
    return decoded if frames[0].ndim == 3 else [rounded(epikit.luma(frame)) for frame in decoded]


def coded(data_dir, crfs=(18, 23, 28)):
    """The gain on bicubic in frames 2 to 15 of H.264 clips at scale 2, from the first frame, whole."""
    footage = {name: [f[CIF] for f in vid4(data_dir, name)[:EVERY]] for name in VID4}
    colour = [
        as_image(frame) for frame in epikit.read_video(epikit.samples.path("realshort"), max_frames=EVERY)
    ]

    def gain(frames, crf, method):
        lows = h264(frames, 2, crf)
        return mean_psnr(frames, method(lows, frames[0]), [0]) - mean_psnr(frames, map(bicubic, lows), [0])

    methods = {
        "release 0.1": lambda lows, key: released.upscale_video(lows, released.factorize(key, fraction=1)),
        "normal, no index": lambda lows, key: upscale_video(lows, key),
        "normal": lambda lows, key: upscale_video(lows, {0: key}),
    }
    return [
        {"CRF": crf}
        | row(label, {name: gain(frames, crf, method) for name, frames in footage.items()})
        | {"realshort, RGB": gain(colour, crf, method)}
        for crf in crfs
        for label, method in methods.items()
    ]


def filters(data_dir):
    """PSNR with the filter learned from the key frame, and with the filter told. Mean of the four clips."""
    windows = {
        "area": resample.box,
        "bilinear": resample.triangle,
        "Gaussian": lambda x: np.exp(-x * x / 0.32),
    }
    rows = []
    for scale in 2, 3, 4:
        for label, window in windows.items():
            scores = []
            for name in VID4:
                frames = [frame[144:360, 216:480] for frame in vid4(data_dir, name)[:6]]
                grid = Grid(frames[0].shape, Fraction(scale), (window, window))
                lows, keys = [rounded(grid.reduce(frame[None])[0]) for frame in frames], {0: frames[0]}
                told = (large for large, _ in stream.upscale_stream(lows, keys, None, grid, Options()))
                results = (bicubic(low, scale) for low in lows), upscale_video(lows, keys), told
                scores.append([mean_psnr(frames, result, keys) for result in results])
            means = dict(zip(("bicubic", "learned", "told"), np.mean(scores, axis=0).tolist()))
            worst = max(told - learned for _, learned, told in scores)
            rows.append({"scale": scale, "filter": label, **means, "worst loss": worst})
    return rows


def hostile_scenes():
    scenes = {
        name: epikit.luma(epikit.samples.image(name))[40:200, 150:310]
        for name in ("camera", "brick", "coffee", "chelsea")
    }
    page = Image.new("L", (160, 160), 255)
    for top in range(2, 160, 15):
        ImageDraw.Draw(page).text(
            (2, top), "Pack my box with five dozen liquor jugs. "[top % 11 :], font_size=12
        )
    y, x = np.mgrid[:160, :160]
    stripes = {
        f"stripes of {period}": 0.5 + 0.4 * np.sin(2 * np.pi * (x + y / 5) / period) for period in (3, 5, 7)
    }
    return scenes | {"text": as_image(np.array(page))} | stripes | {"bars of 4": 0.1 + 0.8 * (x // 2 % 2)}


def hostile_frames(scene, scale):
    """The kind of damage, the truth, and its low frame. The key frame is scene[:144, :144]."""
    moved = np.s_[1:145, 3:147]
    truth, noise = np.float32(scene[moved]), np.random.default_rng(0).normal(0, 0.03, (144 // scale,) * 2)
    changed = {"moved": truth, "darker": 0.4 * truth, "motion blur": gaussian_filter(scene, (0, 2))[moved]}
    changed |= {f"blur of {sigma}": gaussian_filter(scene, sigma)[moved] for sigma in (0.7, 1.25, 3)}
    half = np.arange(144) < 72
    changed["half in focus"] = np.where(half, truth, changed["blur of 1.25"])
    for kind, frame in changed.items():
        yield kind, frame, rounded(downscale(frame, scale))
    for name in "bicubic", "bilinear", "box", "nearest":
        yield f"{name} reduction", truth, by_pillow(truth, scale, name)
    yield "noise of 8 levels", truth, rounded(downscale(truth, scale) + noise)
    yield "H.264, CRF 33", truth, h264([truth], scale, 33)[0]


def hostile(data_dir, scales=(2, 3, 4)):
    """The gain on bicubic for frames that a reference describes badly, or not at all."""
    gains, other = {}, epikit.samples.image("gravel")[:144, :144]
    for name, scene in hostile_scenes().items():
        for scale in scales:
            for kind, truth, low in hostile_frames(scene, scale):
                for reference in scene[:144, :144], other, None:
                    gain = psnr(truth, upscale(low, reference, scale=scale)) - psnr(
                        truth, bicubic(low, scale)
                    )
                    gains.setdefault(kind, []).append(
                        (gain, " of " in name, f"{name}, by {scale}", reference is None, reference is other)
                    )
    rows = []
    for kind, found in gains.items():
        pictures, patterns = ([gain for gain, regular, *_ in found if regular == r] for r in (False, True))
        losses = sum(gain < -0.1 for gain, *_ in found)
        worst = {
            "pictures: mean": np.mean(pictures),
            "pictures: worst": min(pictures),
            "stripes: worst": min(patterns),
        }
        rows.append({"low frame": kind, **worst, "below -0.1": f"{losses} of {len(found)}"})
    return rows


def with_key_frames(frames, scale, indices):
    return [rounded(downscale(frame, scale)) for frame in frames], {i: frames[i] for i in indices}


def in_720p(frames, color=False):
    """Frames mirrored out to 1280x720. Colour is one tint, which costs as much as any."""
    large = [np.pad(f, [(0, 720 - f.shape[0]), (0, 1280 - f.shape[1])], "symmetric") for f in frames]
    return [frame[..., None] * np.float32([1, 0.9, 0.7]) for frame in large] if color else large


def drained(function, *arguments, **options):
    """A call that takes every frame and keeps none, as writing them to a file does."""
    return lambda: collections.deque(function(*arguments, **options), 0)


def speed(data_dir):
    """Frames a second on all threads, the key frames not counted."""
    city, walk = vid4(data_dir, "city")[: EVERY + 1], vid4(data_dir, "walk")[: EVERY + 1]
    rows = []
    for label, frames, scale, indices in (
        ("City by 4, two key frames", city, 4, (0, EVERY)),
        ("City by 2, one key frame", city, 2, (0,)),
        ("Walk in 720p by 2, one key frame", in_720p(walk), 2, (0,)),
        ("The same in colour", in_720p(walk, color=True), 2, (0,)),
    ):
        lows, keys = with_key_frames(frames, scale, indices)
        epitome = released.factorize(frames[0], scale=scale, fraction=1)
        methods = {
            "release 0.1": drained(released.upscale_video, lows[1 : 1 + len(lows) - len(keys)], epitome)
        }
        methods |= {effort: drained(upscale_video, lows, keys, effort=effort) for effort in EFFORTS}
        rates = {
            name: (len(lows) - len(keys)) / seconds(work, THREADS[1], 4, 5) for name, work in methods.items()
        }
        rows.append({"clip": label, **rates})
    return rows


TABLES = {
    "both": key_frames,
    "before": functools.partial(key_frames, both=False),
    "epitome": from_epitome,
    "shot": another_shot,
    "alone": no_reference,
    "coded": coded,
    "filters": filters,
    "hostile": hostile,
    "speed": speed,
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
