"""Read every file that a manifest lists, and copy every clip: python benchmarks/files.py FOLDER

FOLDER/manifest.json gives each file's kind ("image", "video" or "bad") and its least PSNR against
FOLDER/expected/NAME.npy; for a clip also its "fps" or frame "times". The exit status is 1 if any is wrong.
"""

import argparse
import json
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from tables import publish

from epikit import psnr, read_image, read_video, write_video
from epikit.experiments.data import markdown


def timeline(path):
    """When each frame is shown, and the audio's samples."""
    with av.open(path) as clip:
        times = [round(frame.time, 3) for frame in clip.decode(video=0)]
    with av.open(path) as clip:
        return times, [part.to_ndarray().tobytes() for part in clip.streams.audio and clip.decode(audio=0)]


def copy_keeps_timeline(video):
    with tempfile.TemporaryDirectory() as folder:
        write_video(copy := Path(folder, "copy.mp4"), video, like=video.path)
        return timeline(copy) == timeline(video.path)


def check(file, entry):
    """What came of one file, whether that is right, and its lowest PSNR."""
    is_clip = entry["kind"] == "video" or file.suffix in (".mp4", ".yuv")
    try:
        source = read_video(file) if is_clip else [read_image(file)]
        frames = list(source)
    except ValueError as error:
        message = str(error).replace(f"{file.parent}/", "").splitlines()[0]
        return message, entry["kind"] == "bad" and file.name in message, None
    if entry["kind"] == "bad":
        return "accepted", False, None
    expected = np.load(file.parent / "expected" / f"{file.name}.npy")
    expected = expected if is_clip else expected[None]
    if np.shape(frames) != expected.shape:
        return f"shape {np.shape(frames)}", False, None
    worst = min(map(psnr, expected, frames))
    right = worst >= entry["min_psnr"]
    if "fps" in entry:
        right &= bool(np.isclose(source.fps, float(Fraction(entry["fps"]))))
    if "fps" in entry or "times" in entry:
        right &= copy_keeps_timeline(source)
    return f"{frames[0].dtype}, {worst:.1f} dB (least {entry['min_psnr']:g})", right, worst


def summary(name, rights, worsts):
    lowest = "" if None in worsts else f"{min(worsts):.1f} dB"
    return {"Files": name, "Right": f"{sum(rights)} of {len(rights)}", "Lowest PSNR": lowest}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="also rewrite the table in docs/")
    args = parser.parse_args()
    folder, rows, groups = args.folder.absolute(), [], {}
    for name, entry in json.loads((folder / "manifest.json").read_bytes()).items():
        outcome, right, worst = check(folder / name, entry)
        group = {"video": "Clips", "bad": "Bad files, refused by name"}.get(entry["kind"])
        group = group or ("Lossless pictures" if entry["min_psnr"] > 60 else "JPEG and lossy WebP")
        groups.setdefault(group, []).append((right, worst))
        rows.append({"File": name, "Kind": entry["kind"], "Outcome": outcome, "Right": right})
    print(markdown(rows))
    if args.write:
        publish("files:read", [summary(name, *zip(*found)) for name, found in groups.items()])
    print(f"\n{sum(row['Right'] for row in rows)} of {len(rows)} right")
    sys.exit(not all(row["Right"] for row in rows))
