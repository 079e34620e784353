# ruff: noqa: F821
assert scores["noise measured"] > scores["as white noise"] + 1 > scores["the photo"] + 1
assert noise.kind == "correlated" and noise.opponent
assert noise.levels[0][:3].mean() > 1.2 * noise.levels[0][-3:].mean()
assert noise.spectra[1][8, 8] < noise.spectra[0][8, 8] < noise.spectra[0][2, 2] / 1.5
assert abs(stable.std(axis=0).mean() - 1) < 0.03
assert blotch_scores[2] > max(blotch_scores[1] - 2, blotch_scores[0] + 3)
assert [found.kind for found in verdicts.values()] == ["none", "none"]
assert 1.5 < scores["noise measured"] - scores["as white noise"] < 2.7
