import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import log_ndtr, ndtr
from scipy.stats import norm

from creditml.kernels.arrays import frozen
from creditml.kernels.losses import ProbitLoss, fill_losses
from creditml.models import LogisticRegression, ProbitRegression
from tests.models.simulated import simulated_book

X, Y = simulated_book(3000)


def test_the_loss_is_exact_far_into_both_tails():
    scores = np.concatenate([np.linspace(-37, 37, 999), [-1e3, -1e8]])
    values, slopes = np.empty((2, len(scores)))
    fill_losses(ProbitLoss(), scores, frozen(np.ones(len(scores))), values, slopes)
    np.testing.assert_allclose(values, -log_ndtr(scores), rtol=1e-13, atol=1e-15)
    hazard = np.exp(norm.logpdf(scores) - log_ndtr(scores))
    np.testing.assert_allclose(slopes[:-2], -hazard[:-2], rtol=1e-12)


@pytest.mark.parametrize("covariance", ["classical", "robust", "newey_west"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(ProbitRegression, sm.Probit), (LogisticRegression, sm.Logit)]
)
def test_summaries_agree_with_statsmodels(ours, theirs, covariance):
    settings = {
        "robust": {"cov_type": "HC0"},
        "newey_west": {"cov_type": "HAC", "cov_kwds": {"maxlags": 4}},
    }
    expected = theirs(Y, sm.add_constant(X)).fit(disp=0, **settings.get(covariance, {}))
    model = ours(covariance=covariance, lags=4).fit(X, Y)
    summary = model.summary()
    np.testing.assert_allclose(summary.columns["coefficient"], expected.params, atol=1e-9)
    np.testing.assert_allclose(summary.columns["standard_error"], expected.bse, rtol=1e-5)
    np.testing.assert_allclose(summary.columns["p_value"][3:], expected.pvalues[3:], rtol=1e-5)
    np.testing.assert_allclose(model.forecast(X), expected.predict(), rtol=1e-8)
    figures = {"log_likelihood": "llf", "AIC": "aic", "BIC": "bic", "pseudo_R2": "prsquared"}
    for name, twin in figures.items():
        assert summary.facts[name] == pytest.approx(getattr(expected, twin))
    if ours is LogisticRegression:
        np.testing.assert_allclose(summary.columns["odds_ratio"], np.exp(expected.params))


def test_a_penalised_probit_meets_the_kkt_conditions():
    model = ProbitRegression(l1=0.01, l2=0.02).fit(X, Y)
    side, coefficients = 2 * Y - 1, model.coef_[0]
    margin = side * model.decision_function(X)
    pull = X.T @ (side * norm.pdf(margin) / ndtr(margin)) / len(Y) - 0.04 * coefficients
    assert (coefficients != 0).tolist() == [True, True, False, False]
    np.testing.assert_allclose(pull[:2], 0.01 * np.sign(coefficients[:2]), atol=1e-9)
    assert np.all(np.abs(pull[2:]) < 0.01)
