import numpy as np
import pytest
from PIL import Image

from epikit import bicubic, psnr, samples
from epikit.experiments import claims, figures
from epikit.experiments.data import clips, grey
from epikit.experiments.shot import Shot, middle


@pytest.fixture(scope="module")
def subjects():
    frames = middle(clips(None, ["realshort"], 3)["realshort"], 64)
    return {"still": figures.Subject(frames[:1]), "clip": figures.Subject(frames)}


def test_low_frames_are_pillows_lanczos_rounded_to_8_bits():
    picture = grey(samples.image("chelsea"))
    shot = Shot([picture])
    low = Image.fromarray(np.float32(picture[:, :450])).resize((225, 150), Image.Resampling.LANCZOS)
    gaps = abs(255 * shot.lows[0] - np.rint(low))
    assert shot.frames[0].shape == (300, 450) and gaps.max() < 1.01 and gaps.mean() < 0.001


def test_a_score_leaves_out_the_border():
    framed = np.pad(np.full((8, 8), 16, np.uint8), 4, constant_values=255)
    shot = Shot([255 - framed, framed, framed])
    assert shot.score(1, np.zeros((16, 16))) == pytest.approx(24.05, abs=0.005)


def test_fig4_compares_at_equal_quality(subjects):
    shot = subjects["clip"]
    (row,) = figures.fig4({"clip": shot}, {"tight": {"tolerance": 5 / 255}})
    charts = shot.charts(tolerance=5 / 255)
    assert 0 <= psnr(shot.frames[0], charts.reconstruct()) - row["dB"] + 0.01 < 2.5  # a block is 1.6% here
    assert row["charts, %"] == pytest.approx(100 * charts.mask.mean())


def test_the_figures_agree_with_each_other(subjects):
    shot, means = subjects["clip"], {row["method"]: row["mean"] for row in figures.fig5(subjects)}
    assert means["bicubic"] == pytest.approx(np.mean([shot.score(i, bicubic(shot.lows[i])) for i in (1, 2)]))
    assert means["paper, back-projected"] > means["paper"] > means["paper, no ridge"] + 1
    plain = figures.fig6(subjects)[0]
    error = 0.25 * 10 ** (-plain["clip, textured"] / 10) + 0.75 * 10 ** (-plain["clip, rest"] / 10)
    assert -10 * np.log10(error) == pytest.approx(psnr(shot.frames[2], bicubic(shot.lows[2])), abs=1e-3)


def test_verdicts_follow_from_the_figures(subjects):
    verdicts = {row["claim"]: row for row in claims.turkan(subjects, "paper, no ridge")}
    means = {row["method"]: row["mean"] for row in figures.fig5(subjects)}
    video, texture = verdicts["Video above bicubic"], verdicts["Texture above every rival"]
    assert video["clip"] == pytest.approx(means["paper, no ridge"] - means["bicubic"])
    assert (video["still"], video["verdict"]) == (None, "fails")
    assert texture["verdict"] == "holds on still; fails on clip"
