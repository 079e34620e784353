import numpy as np
import pytest

from epikit import bicubic, downscale, factorize, load, psnr, samples, upscale


def pairs_of(image, low, n, step):
    """Every corner, x and y, in reading order; a low pixel spans `step` full ones."""
    m = n // step
    places = [(y, x) for y in range(len(low) - m + 1) for x in range(low.shape[1] - m + 1)]
    xs = np.array([low[y : y + m, x : x + m].ravel() for y, x in places], float)
    ys = np.array([image[step * y : step * y + n, step * x : step * x + n].ravel() for y, x in places], float)
    return step * np.array(places), xs, ys


def atoms_of(chosen, corners, atoms):
    """The chosen 4x4 patches, or all that their pixels cover."""
    pixels = [{(y + v, x + u) for v, u in np.ndindex(4, 4)} for y, x in corners]
    mask = set().union(*(pixels[i] for i in chosen))
    return chosen if atoms == "elected" else [i for i, patch in enumerate(pixels) if patch <= mask]


def block_errors(image, epitome, n):
    squares = np.square(epitome.reconstruct() - image / 255)
    corners = np.ndindex(*(-(-side // n) for side in image.shape[:2]))
    return 255 * np.sqrt([squares[n * y : n * y + n, n * x : n * x + n].mean() for y, x in corners])


@pytest.mark.parametrize("atoms", ["mask", "elected"])
@pytest.mark.parametrize(
    "options", [{}, {"ridge": 0}, {"n_candidates": 3}, {"block_stride": 2}, {"interpolate": True}]
)
def test_without_its_shortlist_it_is_the_brute_force_construction(literal_embedding, picture, options, atoms):
    side = 8 if {"block_stride", "interpolate"} & options.keys() else 12
    image = picture[40 : 40 + side, 20:32] / 255 + np.random.default_rng(0).normal(0, 0.004, (side, 12))
    settings = {"patch_size": 4, "max_neighbors": 3, "n_candidates": 99, "ridge": 0.3, **options}
    epitome = factorize(image, method="paper", tolerance=0.04, shortlist=None, atoms=atoms, **settings)
    low = epitome.grid.enlarge(epitome.low[None])[0] if "interpolate" in options else epitome.low
    corners, xs, ys = pairs_of(image, low, 4, 1 if "interpolate" in options else 2)
    blocks = np.flatnonzero((corners % options.get("block_stride", 4) == 0).all(axis=1))

    def errors(elected):
        chosen = atoms_of(elected, corners, atoms)
        for j in blocks:
            picks, w = literal_embedding(xs[j], xs[chosen], 3, settings["n_candidates"], settings["ridge"])
            yield ((ys[j] - w @ ys[chosen][picks]) ** 2).mean()

    def rebuilt(chosen):
        return sum(error <= 0.04**2 for error in errors(chosen)) if chosen else 0

    chosen = []
    while (before := rebuilt(chosen)) < len(blocks):
        taken = atoms_of(chosen, corners, atoms)
        counts = [-1 if i in taken else rebuilt([*chosen, i]) for i in range(len(xs))]  # Eq. 1, then Eq. 2
        chosen.append(np.argmax(counts) if max(counts) > before else blocks[np.argmax([*errors(chosen)])])
    assert 3 < len(chosen) < len(xs)
    assert epitome.growth.corners[: len(chosen)].tolist() == corners[chosen].tolist()


@pytest.mark.parametrize("atoms", ["mask", "elected"])
def test_the_reconstruction_is_section_2_3(literal_embedding, picture, atoms):
    image = picture[30:62, 10:34] / 255 + np.random.default_rng(0).normal(0, 0.004, (32, 24))
    epitome = factorize(image, method="paper", patch_size=4, max_neighbors=4, fraction=0.4, atoms=atoms)
    corners, xs, ys = pairs_of(image, epitome.low, 4, 2)
    chosen = [corners.tolist().index(corner) for corner in epitome.growth.corners.tolist()]
    chosen = atoms_of(chosen, corners, atoms)
    sums, counts = np.zeros((2, 32, 24))
    for (top, left), x in zip(corners, xs):
        picks, weights = literal_embedding(x, xs[chosen], 4, 8, 0.3)
        sums[top : top + 4, left : left + 4] += (weights @ ys[chosen][picks]).reshape(4, 4)
        counts[top : top + 4, left : left + 4] += 1
    np.testing.assert_allclose(epitome.reconstruct(), (sums / counts).clip(0, 1), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "n", "options"),
    [
        ("camera", 8, {}),
        ("camera", 8, {"atoms": "elected"}),
        ("text", 4, {"ridge": 0}),
        ("chelsea", 6, {"scale": 3}),
        ("camera", 6, {"scale": 1.5}),
    ],
)
def test_the_tolerance_holds_on_what_the_file_decodes_to(name, n, options, tmp_path):
    image = samples.image(name)[100:149, 200:251]
    factorize(image, method="paper", patch_size=n, tolerance=5 / 255, **options).save(tmp_path / "a.epi")
    epitome = load(tmp_path / "a.epi")
    assert epitome.reason == "tolerance" and 1 < block_errors(image, epitome, n).max() <= 5.001


def test_patches_with_the_same_low_pixels_are_told_apart():
    stripes = np.tile(np.uint8([[40, 200]]), (32, 8))
    image = np.hstack([stripes, 240 - stripes])  # both halves reduce to the same grey
    assert block_errors(image, factorize(image, method="paper", tolerance=2 / 255), 8).max() <= 2.001


def test_the_whole_mask_needs_fewer_pixels_than_the_elected_patches():
    image = samples.image("camera")[100:164, 200:264]
    whole, elected = (factorize(image, method="paper", psnr=33, **o) for o in ({}, {"atoms": "elected"}))
    assert psnr(image, whole.reconstruct()) >= 33 and whole.fraction < elected.fraction - 0.03


def test_the_ridge_is_what_lifts_later_frames_above_bicubic(pan):
    first, _, _, later = pan("brick", 4)
    low = downscale(later)
    tamed, printed = (
        psnr(
            later,
            upscale(low, factorize(first, method="paper", patch_size=4, tolerance=5 / 255, ridge=ridge)),
        )
        for ridge in (0.3, 0)
    )
    assert printed < psnr(later, bicubic(low)) < tamed - 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"patch_size": 5}, "interpolate=True"),
        ({"scale": 1.5, "interpolate": False}, "interpolate=True"),
        ({"atoms": "all"}, '"mask" or "elected"'),
        ({"patch_size": 64}, "limit is 32"),
        ({"block_stride": 3}, "multiple of 2"),
        ({"shortlist": None, "patch_size": 4}, "smaller shortlist"),
        ({"patch_size": 32, "interpolate": True}, "limit is 130 million"),
    ],
)
def test_impossible_settings_are_refused_before_any_work(options, cause):
    with pytest.raises(ValueError, match=cause):
        factorize(np.zeros((400, 400)), method="paper", **options)
