import numpy as np
import pytest

from epikit.experiments import claims, denoising


def test_noise_has_its_level_and_spares_alpha():
    picture = np.full((64, 64, 4), 0.5, np.float32)
    noise = 255 * (denoising.add_noise(picture, 12.5) - picture)
    assert noise[..., :3].std() == pytest.approx(12.5, rel=0.03) and not noise[..., 3].any()


def test_any_sigma_gets_its_column():
    (row,) = denoising.by_sigma([np.full((64, 64), 0.5)], {"nothing": lambda noisy, _: noisy}, [12.5, 25.0])
    expected = {"method": "nothing", "sigma 12.5": 26.19, "sigma 25": 20.17, "mean": 23.18}
    assert row == pytest.approx(expected, abs=0.1)


def test_the_posters_own_figures_bear_out_its_claims():
    rows = [denoising.row(name, dict(zip(denoising.SIGMAS, row))) for name, row in denoising.POSTER.items()]
    assert [round(row["mean"], 2) for row in rows] == [31.26, 31.14, 30.96, 27.93, 31.25, 31.93, 32.00]
    assert {row["verdict"] for row in claims.benoit({"poster": rows})} == {"holds"}
    swapped = [row | {"method": {"E": "IE", "IE": "E"}.get(row["method"], row["method"])} for row in rows]
    assert claims.benoit({"a": rows, "b": swapped})[0]["verdict"] == "holds on a; fails on b"
