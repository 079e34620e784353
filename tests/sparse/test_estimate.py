import numpy as np
import pytest

from epikit import Schedule, learn_epitome, omp, psnr, samples
from epikit.basics.patches import average, extract
from epikit.sparse.estimate import learn_for_noise, sparse_estimate
from epikit.sparse.schedule import noise_bound

SIGMA = 25 / 255
CLEAN = samples.image("camera")[100:197, 200:331] / np.float32(255)
NOISY = CLEAN + SIGMA * np.random.default_rng(0).standard_normal(CLEAN.shape, np.float32)


@pytest.mark.parametrize(("size", "stride"), [(8, 1), (5, 3), (8, 8)])
def test_equals_section_5_written_out(size, stride):
    atoms = np.random.default_rng(1).standard_normal((70, size * size), np.float32)
    shapes, patches = atoms - atoms.mean(axis=1, keepdims=True), extract(NOISY, size, stride)
    means = patches.mean(axis=1, keepdims=True)
    clean = means + omp(patches - means, shapes, max_error=noise_bound(size**2, SIGMA)) @ shapes
    estimate = sparse_estimate(NOISY[None], SIGMA, atoms, stride=stride)[0]
    gaps = np.abs(estimate - average(clean, NOISY.shape, size, stride))
    assert np.quantile(gaps, 0.98) < 1e-5  # rounding may break a rare tie the other way


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"n_epitomes": None}, (10, 12, 12)),
        ({"n_epitomes": 1}, (1, 23, 23)),
        ({"n_epitomes": None, "quick": True}, (10, 12, 12)),
    ],
)
def test_learning_beats_its_own_start(options, shape):
    epitome = learn_for_noise(NOISY[None], SIGMA, random_state=0, **options)
    start = np.vstack([extract(image, 8) for image in epitome.history[0].images])
    before, after = (psnr(CLEAN, sparse_estimate(NOISY[None], SIGMA, d)[0]) for d in (start, epitome.atoms))
    assert epitome.images.shape == shape
    assert after > before + 0.3 and after > psnr(CLEAN, NOISY) + 7


@pytest.mark.parametrize("quick", [False, True])
def test_denoising_learns_as_learn_epitome_does(quick):
    inner = learn_for_noise(NOISY[None], SIGMA, n_epitomes=10, random_state=3, quick=quick)
    schedule = Schedule.for_noise(SIGMA, quick=quick)
    public = learn_epitome(NOISY, n_epitomes=10, size=12, schedule=schedule, random_state=3)
    np.testing.assert_array_equal(inner.atoms, public.atoms)


def test_an_option_overrides_the_schedule():
    learned = learn_epitome(
        NOISY, n_epitomes=1, size=9, schedule=Schedule.for_noise(SIGMA), rounds=2, penalty=0.2
    )
    assert (len(learned.history), learned.penalty) == (3, 0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"batch": (0, 10)}, "batch must be a whole"),
        ({"penalty": (1, 2, 3)}, "the first and the last"),
        ({"penalty": 0.1, "max_atoms": 4}, "no penalty"),
        ({"sigma": -1}, "at least 0"),
        ({"sigma": 25}, "25/255"),
    ],
)
def test_an_impossible_schedule_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        learn_epitome(NOISY, schedule=Schedule(**options))


def test_a_dim_picture_gains_as_much():
    def estimate(scale):
        planes, sigma = NOISY[None] * scale, SIGMA * scale
        atoms = learn_for_noise(planes, sigma, n_epitomes=None, random_state=0, quick=True).atoms
        return sparse_estimate(planes, sigma, atoms)[0] / scale

    assert psnr(CLEAN, estimate(1 / 4096)) == pytest.approx(psnr(CLEAN, estimate(1)), abs=0.01)


@pytest.mark.parametrize("quick", [False, True])
def test_planes_with_nothing_above_the_noise_come_back(quick):
    planes = np.full((2, 8, 11), 0.3, np.float32)
    atoms = learn_for_noise(planes, SIGMA, n_epitomes=2, random_state=0, quick=quick).atoms
    np.testing.assert_allclose(sparse_estimate(planes, SIGMA, atoms), planes, atol=1e-6)
