"""Optimizers, nonlinear least squares, maximum likelihood and GARCH.

All data is simulated. Both sides get the same Python function and start, and no derivatives. A fit
includes its standard errors. Quality is the largest distance of a parameter from a reference fit at
a far tighter tolerance, or the objective's height above its known minimum. In the genetic
rows, both sides have a tolerance that stops them near 1e-7.
"""

import numpy as np
from arch import arch_model
from scipy import optimize, special
from statsmodels.base.model import GenericLikelihoodModel
from statsmodels.tools.numdiff import approx_hess

from benchmarks.timing import OURS, Contest, Quality, distance_from
from creditml.models.parametric.curve import NonlinearLeastSquares
from creditml.models.parametric.garch import GARCH
from creditml.models.parametric.likelihood import MaximumLikelihood
from creditml.optimize import genetic, hill_climb

TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}


def contests(scale):
    for rows in (200, 5_000, int(1_000_000 * scale)):
        yield _yield_curve(rows)
    for rows in (1_000, int(200_000 * scale)):
        yield _student_regression(rows)
    for rows in (2_000, int(500_000 * scale)):
        yield _garch(rows)
    for rows, columns in ((500, 4), (int(20_000 * scale), 12)):
        yield _climb(rows, columns)
    for size in (4, 12):
        yield _evolve(size)


def one_thread(scale):
    yield _garch(int(100_000 * scale))


def _yield_curve(rows):
    def curve(b, X):
        age = X[:, 0] / b[3]
        decay = np.exp(-age)
        return b[0] + (b[1] + b[2]) * (1 - decay) / age - b[2] * decay

    random, start = np.random.default_rng(0), [3.0, -1.0, 1.0, 1.0]
    X = random.uniform(0.1, 20, (rows, 1))
    y = curve([4, -3, 4, 2], X) + random.normal(0, 0.1, rows)

    def ours():
        return NonlinearLeastSquares(function=curve, start=start).fit(X, y).params_

    def minpack():
        return optimize.curve_fit(lambda X, *b: curve(b, X), X, y, start, ftol=1e-10)[0]

    def trust_region(**settings):
        return optimize.least_squares(lambda b: curve(b, X) - y, start, **settings).x

    sides = {OURS: ours, "curve_fit": minpack, "least_squares": trust_region}
    quality = distance_from(trust_region(jac="3-point", **TIGHT))
    return Contest(f"Nelson-Siegel curve, {rows:,} rows", 2, sides, quality)


def _student_regression(rows):
    def terms(b, X, y):
        error, freedom = (y - X @ b[:-2]) / np.exp(b[-2]), np.exp(b[-1])
        constant = -special.betaln(freedom / 2, 0.5) - b[-1] / 2 - b[-2]
        return constant - (freedom + 1) / 2 * np.log1p(error**2 / freedom)

    random, start = np.random.default_rng(0), np.array([0, 0, 0, 0, 0, 2.0])
    X = np.column_stack([np.ones(rows), random.normal(size=(rows, 3))])
    y = X @ [1, 0.5, -0.5, 0.2] + 0.5 * random.standard_t(4, rows)

    class Student(GenericLikelihoodModel):
        def loglikeobs(self, params):
            return terms(params, X, y)

    def ours():
        return MaximumLikelihood(log_likelihood=terms, start=start).fit(X, y).params_

    def statsmodels(gtol=1e-7):
        model = Student(y, X, extra_params_names=["scale", "freedom"])
        return model.fit(start, method="bfgs", gtol=gtol, disp=False).params

    def scipy(method, **options):
        def loss(b):
            return -terms(b, X, y).mean()

        estimate = optimize.minimize(loss, start, method=method, options=options).x
        np.linalg.inv(approx_hess(estimate, loss))
        return estimate

    sides = {
        OURS: ours,
        "statsmodels": statsmodels,
        "BFGS": lambda: scipy("BFGS", gtol=1e-7),
        "L-BFGS-B": lambda: scipy("L-BFGS-B", ftol=1e-14, gtol=1e-7),
    }
    quality = distance_from(statsmodels(1e-8), 1e-5)
    return Contest(f"Student's t regression, {rows:,} rows", 2, sides, quality)


def _garch(rows):
    returns, variance = [], 1.0
    for draw in np.random.default_rng(0).normal(size=rows).tolist():
        returns.append(draw * variance**0.5)
        variance = 0.05 + 0.1 * returns[-1] ** 2 + 0.85 * variance
    returns = np.array(returns)

    def arch():
        fit = arch_model(returns).fit(disp="off", backcast=returns.var(), cov_type="classic")
        return fit.loglikelihood, fit.std_err

    def ours():
        fit = GARCH().fit(returns)
        return fit.statistics_["log_likelihood"], fit.standard_errors_

    quality = Quality(lambda result: result[0], "log-likelihood {:.2f}", True, 0.01)
    return Contest(f"GARCH(1,1), {rows:,} returns", 2, {OURS: ours, "arch": arch}, quality)


def _climb(rows, columns):
    random, start = np.random.default_rng(0), np.zeros(columns)
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    y = X @ random.normal(size=columns) + random.normal(size=rows)

    def loss(b):
        error = y - X @ b
        return error @ error / rows

    def scipy(method, **options):
        return optimize.minimize(loss, start, method=method, options=options).x

    sides = {
        OURS: lambda: hill_climb(loss, start).estimate,
        "Powell": lambda: scipy("Powell", ftol=1e-12),
        "Nelder-Mead": lambda: scipy("Nelder-Mead", xatol=1e-6, adaptive=True, maxfev=20_000),
    }
    quality = distance_from(np.linalg.lstsq(X, y)[0])
    return Contest(f"Hill climbing, {rows:,} x {columns}", 2, sides, quality)


def _evolve(size):
    def ackley(points):
        spread, ripple = np.mean(points**2, axis=0), np.mean(np.cos(2 * np.pi * points), axis=0)
        return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(spread)) - np.exp(ripple)

    bounds = [(-20, 30)] * size

    def ours():
        return genetic(lambda rows: ackley(rows.T), bounds, together=True, tol=5e-5).trace[-1]

    def scipy():
        settings = {"vectorized": True, "updating": "deferred", "polish": False, "popsize": 10}
        return optimize.differential_evolution(ackley, bounds, atol=1e-7, seed=0, **settings).fun

    sides = {OURS: ours, "differential_evolution": scipy}
    quality = Quality(float, "{:.0e} above the minimum", False, 1e-6)
    return Contest(f"Genetic algorithm, Ackley's function of {size}", 2, sides, quality)
