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
photo = photograph(scene, photons=200)
clean = epikit.denoise(photo)

frames = list(islice(samples.video("realshort"), 16))
small = [epikit.downscale(frame, 4) for frame in frames]
shown = 7  # as far from both key frames as a frame can be
large = list(epikit.upscale_video(small, {0: frames[0], 15: frames[15]}))[shown]
plain = epikit.bicubic(small[shown], 4)
before, after = (epikit.psnr(frames[shown], frame) for frame in (plain, large))

face, plant = (slice(50, 200), slice(125, 325)), (slice(5, 155), slice(15, 215))
panels = {
    f"A simulated camera in dim light\n{epikit.psnr(scene, photo):.1f} dB over the whole photo": photo[face],
    f"Denoised, with no setting\n{epikit.psnr(scene, clean):.1f} dB": clean[face],
    f"A clip's frame 7, enlarged by 4 with bicubic\n{before:.1f} dB over the whole frame": plain[plant],
    f"Upscaled from the key frames 0 and 15\n{after:.1f} dB": large[plant],
}
plot.images(panels, columns=2).savefig(png := io.BytesIO(), dpi=100)
Image.open(png).convert("RGB").save(Path(__file__).parents[1] / "docs/overview.png", optimize=True)
