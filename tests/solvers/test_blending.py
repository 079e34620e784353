import numpy as np
import pytest
from scipy.spatial.distance import cdist

from epikit.basics.patches import extract, starts
from epikit.solvers.blending import TAPER, blend, paint
from epikit.solvers.hashing import suggest
from epikit.solvers.matching import Atoms, Axis, Queries, bell, first_matches, match


def problem(target, source, size=8):
    tops, lefts = (starts(side, size, 4) for side in target.shape)
    axes = Axis(tops, tops * target.shape[1], 0 * tops), Axis(lefts, lefts, 0 * lefts)
    height, width = source.shape
    cost = np.ones((height - size + 1, width - size + 1), np.float32)
    atoms = Atoms(source, np.arange(height) * width, np.arange(width), 1, cost)
    return Queries(target, np.ones_like(target), bell(size, 3), *axes, size), atoms


@pytest.fixture(scope="module", params=[(8, 16), (5, 3), (6, 21), (11, 9), (16, 40)], ids=str)
def case(picture, request):
    size, count = request.param
    plane = (picture / 255 - 0.5).astype(np.float32)
    target, source = plane[11:61, 20:90].copy(), plane + np.float32(0.01)
    queries, atoms = problem(target, source, size)
    found = blend(queries, atoms, first_matches(queries, atoms, count), range(12), 0.5)
    indices = (found.matches >> 32) * atoms.cost.shape[1] + (found.matches & 0xFFFFFFFF)
    root = np.sqrt(queries.window.ravel())
    return (
        queries,
        atoms,
        found,
        indices.reshape(-1, count),
        extract(target, size, 4) * root,
        extract(source, size) * root,
    )


def test_propagation_comes_close_to_exact_search(case):
    *_, indices, x, z = case
    distances = cdist(x, z, "sqeuclidean")
    ours, best = np.take_along_axis(distances, indices, 1), np.sort(distances, axis=1)[:, : indices.shape[1]]
    assert (np.diff(ours, axis=1) > -1e-4 * ours[:, 1:]).all()
    assert (ours[:, 0] <= best[:, 0] * 1.0001).mean() > 0.95
    assert ours.sum() < 1.5 * best.sum()


def test_weights_solve_the_ridge_problem(case):
    *_, found, indices, x, z = case
    for query, picks, weights, error in zip(
        x, indices, found.weights.reshape(indices.shape), found.errors.flat
    ):
        gram = (z[picks] @ z[picks].T).astype(float)
        ridge = np.diag(0.5 * ((z[picks] - query) ** 2).sum(axis=1) + 1e-4 * gram.diagonal())
        np.testing.assert_allclose(weights, np.linalg.solve(gram + ridge, z[picks] @ query), atol=5e-3)
        assert error == pytest.approx(((query - weights @ z[picks]) ** 2).sum(), rel=1e-2, abs=1e-7)


def test_painting_is_a_weighted_mean_over_overlaps(case):
    queries, atoms, found, indices, *_ = case
    size, taper = queries.patch_size, bell(queries.patch_size, TAPER * queries.patch_size)
    confidence = np.random.default_rng(0).uniform(1, 2, found.errors.shape).astype(np.float32)
    patches = np.einsum(
        "qk,qkd->qd", found.weights.reshape(indices.shape), extract(atoms.features, size)[indices]
    )
    sums, cover = np.zeros((2, *queries.features.shape))
    for (i, j), patch in zip(np.ndindex(confidence.shape), patches):
        y, x = queries.down.starts[i], queries.across.starts[j]
        sums[y : y + size, x : x + size] += confidence[i, j] * taper * patch.reshape(size, size)
        cover[y : y + size, x : x + size] += confidence[i, j] * taper
    for rows in slice(0, 50), slice(13, 31), slice(49, 50):
        painted = paint(atoms.features[None], queries, found, confidence, rows)
        np.testing.assert_allclose(painted[0], (sums / cover)[rows], atol=1e-5)


def test_a_floor_adds_a_share_of_the_querys_energy(case):
    queries, atoms, found, _, x, z = case
    matches, distances = match(queries, atoms, found.matches, range(1), floor=0.1)
    best = z[((matches >> 32) * atoms.cost.shape[1] + (matches & 0xFFFFFFFF))[..., 0].ravel()]
    expected = np.square(x - best).sum(axis=1) + 0.1 * np.square(x).sum(axis=1)
    np.testing.assert_allclose(distances[..., 0].ravel(), expected, rtol=1e-3)


def test_hashing_finds_a_planted_copy_from_afar():
    plane = np.random.default_rng(0).standard_normal((24, 400)).astype(np.float32)
    plane[5:13, 377:385] = plane[8:16, 12:20]
    queries, atoms = problem(plane, plane)
    matches, offered = first_matches(queries, atoms), np.zeros(atoms.cost.shape, bool)
    offered[:, 300:] = True
    suggest(queries, offered, matches, slice(0, 24), seed=0)
    assert match(queries, atoms, matches, range(1), guesses=0, skip_own=True)[0][2, 3, 0] == 5 << 32 | 377


def test_a_patch_may_be_kept_from_matching_itself(picture):
    plane = (picture / 255).astype(np.float32)
    queries, atoms = problem(plane, plane)
    own = queries.down.starts[:, None] << 32 | queries.across.starts
    for skip in False, True:
        matches = blend(queries, atoms, first_matches(queries, atoms), range(1), 0.5, skip_own=skip).matches
        assert (matches == own[..., None]).any(axis=2).mean() == (0 if skip else 1)


def test_a_calm_query_keeps_its_matches_and_a_busy_one_is_searched():
    source = np.random.default_rng(0).standard_normal((40, 48)).astype(np.float32)
    target = np.roll(source, (3, 2), (0, 1)) * np.where(np.arange(48) < 24, 0.01, 1).astype(np.float32)
    queries, atoms = problem(target, source)
    first = first_matches(queries, atoms, 4)
    matches, distances = match(queries, atoms, first, range(6), calm=0.1)
    assert np.array_equal(np.sort(matches[:, :5]), np.sort(first[:, :5]))
    assert (np.diff(distances) >= 0).all() and (distances[1:, 6:, 0] < 1e-6).all()
