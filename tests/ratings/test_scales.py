import numpy as np
import polars as pl
import pytest

from creditml.errors import CreditmlError
from creditml.ratings.grading import implied_notches
from creditml.ratings.picture import contour
from creditml.ratings.scales import SCALES, holds_ratings, read_ratings, spell

NOTCHES = {
    0: [None, "", "NR", "WR", "wd", "N/A", "WR (sf)"],
    1: ["AAA", "Aaa", "aaa", "AAA(sf)", "AAAsf", "Aaa (hyb)"],
    4: ["AA-", "Aa3", "AA (low)", "AAL"],
    5: ["A+", "A1", "A (high)", "A+/Stable/A-1", "A1 *-"],
    7: ["A-", "A3", "A-/A-2", "A- *+", "A-u", "A\N{MINUS SIGN}"],
    9: ["BBB", "Baa2", "Baa", "BBB*-", "BBB /*+", "BBB (Negative)", "BBB CreditWatch Positive"],
    10: ["BBB-", "Baa3", "BBB (low)", "(P)Baa3", " bbb - ", "Baa3u", "BBB-(EXP)", "BBB- RWN"],
    11: ["BB+", "Ba1", "BB (high)", "BB+ (sf)", "BB+, Outlook Stable", "BB+/Stable/B"],
    12: ["BB/Watch Neg/B", "BB Stb", "BB/--/B"],
    20: ["CC", "Ca", "CC (high)"],
    22: ["D", "SD", "RD"],
}


def read(symbols):
    return read_ratings(pl.Series("rating", symbols, pl.String), np.arange(len(symbols)))


@pytest.mark.parametrize("notch", NOTCHES)
def test_symbols_of_every_scale_and_with_marks(notch):
    assert read(NOTCHES[notch]).notches.tolist() == [notch] * len(NOTCHES[notch])


@pytest.mark.parametrize("scale", SCALES)
def test_a_scale_is_read_back_and_recognised(scale):
    notches = np.arange(23)
    rated = read(spell(notches, scale).to_list())
    assert rated.notches.tolist() == notches.tolist()
    assert SCALES[rated.scale] == SCALES[scale]


@pytest.mark.parametrize(
    "symbol", ["BBB++", "AAA+", "Baa4", "Baa3/BB+", "BB/B", "Stable", "7", "U", "E"]
)
def test_an_unknown_symbol_is_named(symbol):
    with pytest.raises(CreditmlError, match=r"data row 2\. It must be one long-term") as error:
        read(["AA", symbol])
    assert repr(symbol) in str(error.value)


@pytest.mark.parametrize("symbol", ["A-1", "A-1+", "P-2", "F1", "F1+", "R-1 (high)", "A-2 (sf)"])
def test_short_term_scales_are_refused(symbol):
    with pytest.raises(CreditmlError, match="short-term"):
        read([symbol])


def test_letters_alone_are_not_taken_for_ratings():
    assert holds_ratings(pl.Series(["BBB-", "A", None, "NR", "Ba1", "B", "AA"]))
    assert not holds_ratings(pl.Series(["A", "B", "C"]))


def test_the_implied_notch_is_the_nearest_known_one_on_the_side_of_the_probability():
    scores = np.array([20, 2.7, 2.3, 2.3, -0.1, -0.1, -20])
    probability = np.array([0.9, 0.9, 0.9, 0.49, 0.5, 0.2, 0.2])
    implied = implied_notches(scores, probability, np.array([15, 6, 9, 12, 9]))
    assert implied.tolist() == [6, 6, 9, 12, 9, 12, 15]


def test_a_contour_goes_round_a_circle():
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 2, 40)] * 2), axis=-1)
    pieces = contour(grid, np.hypot(*grid.T) - 1)
    np.testing.assert_allclose(np.hypot(*pieces.reshape(-1, 2).T), 1, atol=0.005)
    assert np.hypot(*(pieces[:, :2] - pieces[:, 2:]).T).sum() == pytest.approx(2 * np.pi, rel=0.01)
