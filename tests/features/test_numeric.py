import numpy as np
import pytest
from scipy.stats import rankdata, zscore

from creditml.errors import CreditmlError
from creditml.features.encoder import Style, fit_encoder
from creditml.features.numeric import NumericMap

TRANSFORMS = ["none", "standard", "minmax", "rank", "woe"]
VALUES = np.random.default_rng(0).lognormal(size=2000)
TARGET = (np.random.default_rng(1).lognormal(size=2000) * 3 < VALUES) * 1.0


def mapped(transform, values, at=None, target=TARGET, weight=None, impute=True):
    weight = np.ones(len(values)) if weight is None else weight
    at = np.array(values if at is None else at, float)
    rows = np.arange(len(values))
    encoder = fit_encoder(Style(transform, impute, True), {"x": values}, rows, target, weight, None)
    return encoder.transform({"x": at}, np.arange(len(at)))[:, 0]


def test_scalings_follow_their_definitions():
    np.testing.assert_array_equal(mapped("none", VALUES), VALUES)
    np.testing.assert_allclose(mapped("standard", VALUES), zscore(VALUES), atol=1e-12)
    np.testing.assert_allclose(mapped("minmax", VALUES), (VALUES - VALUES.min()) / np.ptp(VALUES))


@pytest.mark.parametrize(("digits", "slack"), [(0, 1e-12), (12, 1 / 255)])
def test_ranks_are_exact_for_few_values_and_close_for_many(digits, slack):
    values = VALUES.round(digits)
    np.testing.assert_allclose(mapped("rank", values), (rankdata(values) - 0.5) / 2000, atol=slack)
    assert np.all(np.diff(mapped("rank", values, np.linspace(-1, 50, 5000))) >= 0)


@pytest.mark.parametrize("transform", ["rank", "woe"])
def test_bounded_transforms_are_flat_past_their_ends(transform):
    far = mapped(transform, VALUES, [-np.inf, -1e300, 1e300, np.inf])
    np.testing.assert_allclose(far, mapped(transform, VALUES, [0, 0, 1000, 1000]))


def test_evidence_compares_each_bins_shares_and_blanks_have_their_own():
    values = np.repeat([1.0, 2.0, np.nan], [1000, 600, 400])
    target = np.repeat([1.0, 0, 1, 0, 1, 0], [100, 900, 280, 320, 20, 380])
    expected = np.log(np.array([900, 320, 380]) / 1600 / (np.array([100, 280, 20]) / 400))
    np.testing.assert_allclose(mapped("woe", values, [1, 2, np.nan], target), expected)


def test_evidence_is_neutral_where_there_is_none():
    assert mapped("woe", VALUES, [np.nan]) == 0
    assert not mapped("woe", VALUES, target=np.zeros(2000)).any()


@pytest.mark.parametrize("transform", TRANSFORMS[:4])
def test_a_blank_becomes_the_median_or_stays_blank(transform):
    values = np.append(VALUES[:-1], np.nan)
    blank, median = mapped(transform, values, [np.nan, np.nanmedian(values)])
    assert blank == median
    assert np.isnan(mapped(transform, values, [np.nan], impute=False)).all()


@pytest.mark.parametrize("transform", TRANSFORMS[:4])
def test_weights_count_as_repeats(transform):
    weight, at = np.arange(2000) % 3, [*VALUES, np.nan]
    np.testing.assert_allclose(
        mapped(transform, VALUES, at, weight=weight * 1.0),
        mapped(transform, np.repeat(VALUES, weight), at, np.repeat(TARGET, weight)),
    )


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("value", [0.0, 7.0, np.nan])
def test_a_constant_or_blank_column_maps_to_one_number(transform, value):
    out = mapped(transform, np.full(2000, value))
    assert np.isfinite(out).all() and np.ptp(out) == 0


@pytest.mark.parametrize("transform", TRANSFORMS[1:])
@pytest.mark.parametrize("unit", [1e300, 1e-200])
def test_the_unit_does_not_matter(transform, unit):
    np.testing.assert_allclose(
        mapped(transform, VALUES * unit), mapped(transform, VALUES), atol=1e-12
    )


def test_pieces_must_match_edges():
    with pytest.raises(CreditmlError, match="do not match"):
        NumericMap(np.zeros(2), np.zeros((2, 3)), None)


def test_a_continuous_target_gives_each_bins_standardised_mean():
    values = np.repeat([1.0, 2.0, np.nan], [1000, 600, 400])
    target = np.nan_to_num(values, nan=-3) * 1e6 + VALUES
    expected = [part.mean() for part in np.split(zscore(target), [1000, 1600])]
    np.testing.assert_allclose(mapped("woe", values, [1, 2, np.nan], target), expected)


def test_a_large_offset_costs_no_digits():
    np.testing.assert_allclose(mapped("standard", VALUES + 1e9), zscore(VALUES), atol=1e-6)
