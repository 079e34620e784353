from fractions import Fraction

import numpy as np
import pytest

import epikit
from epikit.basics.resample import Grid, gaussian, triangle
from epikit.upscaling import motion
from epikit.upscaling.frame import Degradation, Frame, detail_of
from epikit.upscaling.fusion import BLURS, Source, follow
from epikit.upscaling.options import Options


def lanczos_4(plane, places):
    """The plane at each of 2xHxW places, pixel by pixel."""
    axes = []
    for at, side in zip(places, plane.shape):
        at = at.clip(0, side - 1)[..., None]
        taps = np.floor(at).astype(int) + np.arange(-3, 5)
        weights = np.sinc(taps - at) * np.sinc((taps - at) / 4)
        axes.append((taps.clip(0, side - 1), weights / weights.sum(axis=-1, keepdims=True)))
    (y, down), (x, across) = axes
    return np.einsum("...i,...ij,...j", down, plane[y[..., None], x[..., None, :]], across)


@pytest.mark.parametrize("reach", [1, 200])
@pytest.mark.parametrize(
    ("source", "target"), [((1, 1), (3, 2)), ((70, 37), (70, 37)), ((9, 90), (300, 301))]
)
def test_a_warp_is_lanczos_interpolation_whatever_the_flow(source, target, reach):
    rng = np.random.default_rng(0)
    planes = rng.random((2, *source), np.float32)
    flow = np.float32(rng.integers(-128 * reach, 128 * reach, (2, *target)) / 128)
    expected = [lanczos_4(plane, np.indices(target) + flow) for plane in planes]
    np.testing.assert_allclose(motion.warp(planes, flow), expected, atol=1e-5)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_a_wild_flow_reads_nothing_outside_the_picture(wild):
    flow = np.zeros((2, 40, 50), np.float32)
    flow[0, ::3], flow[1, :, ::2] = wild, wild
    np.testing.assert_allclose(motion.warp(np.full((1, 40, 50), 0.25, np.float32), flow), 0.25, atol=1e-6)


def test_a_flow_enlarged_in_strips_is_the_flow_enlarged_whole():
    rng, coarse = np.random.default_rng(0), Grid((301, 403), Fraction(4))
    planes, flow = rng.random((1, 301, 403), np.float32), np.float32(rng.normal(size=(2, 76, 101)))
    assert np.array_equal(
        motion.warp(planes, flow, coarse), motion.warp(planes, coarse.enlarge(flow, triangle))
    )


@pytest.mark.parametrize("side", [128, 600])
def test_a_planted_blur_and_gain_are_found(side):
    key = np.pad(epikit.samples.image("gravel"), 50, "symmetric")[None, :side, :side] / np.float32(255)
    grid, blur = Grid((side, side), Fraction(2)), (2 * BLURS[8], 2 * BLURS[5])
    frame = Frame(grid.reduce(0.8 * gaussian(key, blur)), Degradation(grid), guard=False)
    still = np.zeros((2, *motion.nodes(grid).low_shape), np.float32)
    found, _ = follow(Source(detail_of(key, grid), still), frame, Options(flow_steps=0))
    assert found.blur == blur and found.gain == pytest.approx(0.8, abs=0.02)


def test_a_warp_is_exact_at_whole_pixels_and_close_between_them():
    y, x = np.mgrid[:40, :45].astype(np.float32)
    wave = lambda y, x: np.sin(0.9 * y + 0.5 * x)[None]  # noqa: E731
    flow = np.array([0.3 + 0 * y, -2.6 + 0.02 * y])
    assert np.allclose(
        motion.warp(wave(y, x), flow)[:, 8:-8, 8:-8], wave(y + flow[0], x + flow[1])[:, 8:-8, 8:-8], atol=0.02
    )
    assert np.allclose(
        motion.warp(wave(y, x), 0 * flow + 3), wave(np.minimum(y + 3, 39), np.minimum(x + 3, 44)), atol=1e-5
    )


@pytest.mark.parametrize("scale", [2, 4])
def test_a_planted_flow_is_found_to_a_tenth_of_a_pixel(scale):
    key = epikit.samples.image("gravel")[None, :128, :128] / np.float32(255)
    y, x = np.mgrid[:128, :128].astype(np.float32)
    planted, grid = np.array([5.3 + 0.02 * x, -3.6 + 0.01 * y]), Grid((128, 128), Fraction(scale))
    frame = Frame(grid.reduce(motion.warp(key, planted)), Degradation(grid))
    flow = motion.refine(
        detail_of(key, grid), frame.target, grid, motion.rough_flow(grid.reduce(key), frame.low, grid), 3
    )
    assert np.median(abs(4 * flow - motion.nodes(grid).reduce(planted))) < 0.1
