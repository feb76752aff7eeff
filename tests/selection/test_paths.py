import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LassoCV

from creditml.errors import CreditmlError
from creditml.models import Lasso, LinearRegression, LogisticRegression, Ridge
from creditml.selection import Study, penalty_path
from tests.models.simulated import simulated_book

X, BAD = simulated_book(503, 8)
Y = 100 + 30 * X[:, 0] + 50 * np.random.default_rng(1).normal(size=503)


def test_a_lasso_path_agrees_with_scikit_learn():
    path, peer = penalty_path(Lasso(), X, Y, values=30), LassoCV(alphas=30, tol=1e-12).fit(X, Y)
    np.testing.assert_allclose(path.values / 2, peer.alphas_)
    np.testing.assert_allclose(
        path.losses, np.average(peer.mse_path_, 1, [101, 101, 101, 100, 100])
    )
    np.testing.assert_allclose(path.best.coef_, peer.coef_, atol=1e-8)
    assert np.abs(path.coefficients[0]).max() < 1e-12 < np.abs(path.coefficients[1]).max()


@pytest.mark.parametrize(
    ("model", "penalty", "rows"),
    [
        (Ridge(), "l2", 500),
        (LogisticRegression(l2=0.01), "l1", 500),
        (LogisticRegression(), "l1", 30_000),
    ],
)
def test_a_path_equals_separate_fits(model, penalty, rows):
    X, y = simulated_book(rows, 6)
    weight = 1.0 + np.arange(rows) % 2
    study = Study.of(model, X, y, weight)
    path = penalty_path(model, X, y, weight, penalty=penalty, values=8, folds=study.folds(3))
    for place, value in enumerate(path.values):
        alone = model.with_params(**{penalty: value}).fit(X, y, weight)
        np.testing.assert_allclose(path.coefficients[place], alone.coef_.ravel(), atol=5e-6)
        assert path.losses[place] == pytest.approx(
            study.validate(study.folds(3), **{penalty: value}).loss, rel=1e-4
        )


def test_on_seven_treasury_yields_ridge_shrinks_and_the_lasso_drops(real_data):
    markets = real_data / "markets"
    yields = [
        pl.read_csv(
            markets / f"DGS{term}.csv",
            null_values=["."],
            new_columns=["date", term],
            infer_schema_length=None,
        )
        for term in ("1MO", "3MO", "6MO", "1", "5", "10", "20")
    ]
    month = pl.col("date").str.replace("-", "").str.head(6)
    monthly = (
        pl.concat(yields, how="align").drop_nulls().group_by(month, maintain_order=True).first()
    )
    lines = (markets / "F-F_Research_Data_Factors.CSV").read_text().splitlines()
    returns = {line[:6]: line.split(",")[1] for line in lines if line[:6].isdigit()}
    monthly = monthly.filter(pl.col("date").is_in(list(returns)))
    X, y = monthly.drop("date").to_numpy(), [float(returns[month]) for month in monthly["date"]]

    plain = LinearRegression().fit(X, y).coef_
    assert plain.max() > 3 and plain.min() < -3
    ridge = penalty_path(Ridge(), X, y, penalty="l2", values=[1, 0.1, 0.01], folds=None)
    sizes = np.linalg.norm([*ridge.coefficients, plain], axis=1)
    assert (np.diff(sizes) > 0).all() and ridge.coefficients.all()
    lasso = penalty_path(Lasso(), X, y, values=[10, 0.3, 0.02, 1e-5], folds=None)
    zeros = (lasso.coefficients == 0).sum(axis=1)
    assert zeros[0] == 7 and zeros[-1] == 0 and (np.diff(zeros) < 0).all()


def test_a_penalty_that_the_model_lacks_is_refused():
    with pytest.raises(CreditmlError, match="Ridge has no penalty 'l1'"):
        penalty_path(Ridge(), X, Y)


def test_a_wide_logit_path_has_the_coefficients_of_single_fits():
    X, y = simulated_book(1500, 70)
    path = penalty_path(LogisticRegression(), X, y, values=6, folds=None)
    singles = [LogisticRegression(l1=l1).fit(X, y).coef_[0] for l1 in path.values]
    assert 0 < np.count_nonzero(singles[2]) < 70
    np.testing.assert_allclose(path.coefficients, singles, atol=1e-8)
