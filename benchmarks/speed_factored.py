"""Speed cases for neighbor embedding. The peer is faiss's exact search with batched NumPy weights."""

from functools import partial

import faiss
import numpy as np
from inputs import picture
from scipy.sparse import csr_array

import epikit
from epikit.basics.image import quantize
from epikit.basics.patches import extract


def faiss_lle(queries, atoms, index=None):
    """Eq. 4 on the 16 nearest atoms, in float32."""
    distances, nearest = (index or indexed(atoms)).search(queries, 16)
    offsets = atoms[nearest] - queries[:, None]
    gram = offsets @ offsets.transpose(0, 2, 1)
    gram += (0.3 * distances[:, 0, None, None] + 1e-6) * np.eye(16, dtype=np.float32)
    weights = np.linalg.solve(gram, np.ones((len(gram), 16, 1), np.float32))[..., 0]
    return nearest, weights / weights.sum(axis=1, keepdims=True)


def indexed(atoms):
    index = faiss.IndexFlatL2(atoms.shape[1])
    index.add(atoms)
    return index


class PeerUpscaler:
    """8x8 patches at stride 2, from the quarter of the first frame that interpolation gets most wrong."""

    def __init__(self, first):
        low = epikit.downscale(first)
        details = extract(first / np.float32(255) - epikit.bicubic(low), 8, 2)
        kept = np.argsort(-np.square(details).sum(axis=1))[: len(details) // 4]
        self.details, self.atoms = details[kept], self.features(low)[kept]
        self.index = indexed(self.atoms)

    @staticmethod
    def features(low):
        patches = extract(epikit.luma(low), 4)
        return patches - patches.mean(axis=1, keepdims=True)

    def __call__(self, low):
        nearest, weights = faiss_lle(self.features(low), self.atoms, self.index)
        codes = csr_array((weights.ravel(), nearest.ravel(), np.arange(len(weights) + 1) * 16))
        codes.resize(len(weights), len(self.details))
        height, width = low.shape[0] - 3, low.shape[1] - 3
        patches = (codes @ self.details).reshape(height, width, -1, 8, 8)
        sums = np.zeros((2 * low.shape[0], 2 * low.shape[1], patches.shape[2]), np.float32)
        for y, x in np.ndindex(8, 8):
            sums[y : y + 2 * height : 2, x : x + 2 * width : 2] += patches[..., y, x]
        cover = np.outer(*(np.convolve(np.ones(side), np.ones(4)).repeat(2) for side in (height, width)))
        base = epikit.bicubic(low)
        return base + (sums / cover[..., None]).reshape(base.shape)


def embed_cases():
    image = picture("1 MP") / np.float32(255)
    for size in 4, 8:
        patches = np.random.default_rng(0).permutation(extract(image, size, 3))
        queries, atoms = patches[:60_000], patches[60_000:80_000]
        ours = partial(epikit.embed, queries, atoms, max_neighbors=16, n_candidates=32)
        yield (
            "embed",
            f"60k x 20k, {size**2} dimensions",
            ours,
            "faiss LLE",
            partial(faiss_lle, queries, atoms),
        )


def picture_cases(size, color):
    name, first, later = size + " colour" * color, picture(size, color), picture(size, color, shift=3)
    low = quantize(epikit.downscale(later), np.uint8)
    peer = partial(PeerUpscaler(first), low)
    twice = partial(lambda: (peer(), peer()))
    yield "factorize", name, partial(epikit.factorize, first), "faiss LLE, 2 frames", twice
    epitome = epikit.factorize(first)
    ours = partial(epikit.upscale, low, epitome)
    fast = partial(ours, effort="fast")
    for label, work in ("upscale", ours), ('upscale(effort="fast")', fast):
        scores = [f"{epikit.psnr(later, upscaler(), border=4):.1f}" for upscaler in (work, peer)]
        yield label, f"{name} ({' against '.join(scores)} dB)", work, "faiss LLE", peer


def cases():
    yield from embed_cases()
    for size, color in ("128x128", False), ("CIF", False), ("CIF", True):
        yield from picture_cases(size, color)
    first, frames = picture("CIF"), [picture("CIF", shift=shift) for shift in range(10)]
    paper = partial(epikit.factorize, first[:128, :128], method="paper", patch_size=4, tolerance=5 / 255)
    yield 'factorize(method="paper")', "128x128, n=4, tolerance 5/255", paper, "", None
    yield "factorize_video", "10 CIF frames", partial(epikit.factorize_video, frames), "", None
