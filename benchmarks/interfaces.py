"""Each task on a small and a large file: by its function, by the workbench's button, and by papermill."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import papermill
from clock import THREADS, seconds
from inputs import picture
from tables import print_tables

import epikit
from epikit import samples, workbench
from epikit.basics.image import quantize
from epikit.experiments.camera import photograph
from epikit.experiments.inpainting import block

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "12_workbench.ipynb"
FRAMES = 16


def photo_cases(folder, size):
    """The task, its input in words, the file, the job's other files, and the same work as a plain call."""
    clean, file, mask = picture(size, color=True), folder / f"{size}.jpg", folder / f"{size}.png"
    epikit.write_image(file, photograph(clean))
    epikit.write_image(mask, hole := block(clean.shape, *(side // 6 for side in clean.shape[:2])))
    epikit.write_image(sharp := folder / f"{size} sharp.jpg", clean)
    noisy, clean = map(epikit.read_image, (file, sharp))
    yield "denoise", f"{size} JPEG", file, {}, partial(epikit.denoise, noisy)
    yield "upscale", f"{size} JPEG, alone", sharp, {}, partial(epikit.upscale, clean)
    yield "inpaint", f"{size} JPEG", sharp, {"mask": mask}, partial(epikit.inpaint, clean, hole)


def clip_cases(folder):
    sharp = list(epikit.read_video(samples.path("cockatoo"), max_frames=FRAMES))
    lows = [quantize(epikit.downscale(frame), np.uint8) for frame in sharp]
    (keys := folder / "keys").mkdir()
    epikit.write_image(keys / "0.png", sharp[0])
    epikit.write_video(small := folder / "small.mp4", lows)
    epikit.write_video(noisy := folder / "noisy.mp4", [photograph(low, seed=t) for t, low in enumerate(lows)])

    def call(function, file, *arguments):
        frames = list(epikit.read_video(file))
        return lambda **options: list(function(frames, *arguments, **options))

    title = f"{FRAMES} frames of 360p"
    yield "denoise", title, noisy, {}, call(epikit.denoise_video, noisy)
    keyed = call(epikit.upscale_video, small, {0: sharp[0]})
    yield "upscale", f"{title}, one key frame", small, {"reference": keys}, keyed


def rows(folder, task, title, source, files, function):
    for effort in ("normal",) if task == "inpaint" else ("fast", "normal"):
        page = workbench.Workbench(workbench.Job(task, effort, **files), source, folder / "results")
        parameters = {"input_path": str(source), "task": task, "effort": effort}
        parameters |= {f"{name}_path": str(path) for name, path in files.items()}
        ways = {
            "Function, s": function if task == "inpaint" else partial(function, effort=effort),
            "Button, s": page.save,
            "Notebook, s": partial(
                papermill.execute_notebook, NOTEBOOK, None, parameters, cwd=folder, progress_bar=False
            ),
        }
        times = {name: seconds(work, THREADS[1], runs=3, patience=5) for name, work in ways.items()}
        yield {"Task": task, "Input": title, "Effort": "" if task == "inpaint" else effort, **times}


def tasks(_):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = *photo_cases(folder, "CIF"), *photo_cases(folder, "1 MP"), *clip_cases(folder)
        return [row for case in sorted(cases, key=lambda case: case[0]) for row in rows(folder, *case)]


if __name__ == "__main__":
    print_tables(__doc__, {"tasks": tasks})
