"""Draw the README's picture, docs/overview.png, from the bundled samples: `python benchmarks/overview.py`.

No option is passed to either method. The scores are those of the whole photo and the whole frame.
"""

import io
from itertools import islice
from pathlib import Path

from PIL import Image

import epikit
from epikit import plot, samples
from epikit.experiments.camera import photograph

scene = samples.image("astronaut")
photo = photograph(scene, photons=100)
clean = epikit.denoise(photo)

frames = list(islice(samples.video("realshort"), 16))
small = [epikit.downscale(frame, 4) for frame in frames]
shown = 7  # as far from both key frames as a frame can be
large = list(epikit.upscale_video(small, {0: frames[0], 15: frames[15]}))[shown]
plain = epikit.bicubic(small[shown], 4)

face, plant = (slice(50, 200), slice(125, 325)), (slice(5, 155), slice(15, 215))
panels = {
    f"A photo from a simulated camera: {epikit.psnr(scene, photo):.1f} dB": photo[face],
    f"Denoised: {epikit.psnr(scene, clean):.1f} dB": clean[face],
    f"A clip enlarged by 4, bicubic: {epikit.psnr(frames[shown], plain):.1f} dB": plain[plant],
    f"Upscaled from key frames 7 and 8 away: {epikit.psnr(frames[shown], large):.1f} dB": large[plant],
}
plot.images(panels, columns=2).savefig(png := io.BytesIO(), dpi=100)
Image.open(png).convert("RGB").save(Path(__file__).parents[1] / "docs/overview.png", optimize=True)
