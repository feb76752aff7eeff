"""The GARCH(1,1) recursion and its exact derivatives.

With e = return - mu, the variance is h[t] = omega + alpha e[t-1]^2 + beta h[t-1]. Before the
sample, both e^2 and h are the mean of e^2. A row's loss is (log h + e^2 / h) / 2. The returns must
be standardised, so that the mean of e^2 is 1 + mu^2.
"""

from creditml.kernels.arrays import Floats
from creditml.kernels.jit import kernel
from creditml.kernels.maths import log_of_positive


@kernel(reorder=True)
def garch_loss(returns: Floats, point: Floats, variances: Floats) -> float:
    """The mean loss. Overwrites `variances`."""
    mu, omega, alpha, beta = point[0], point[1], point[2], point[3]
    square = variance = 1.0 + mu * mu
    for t in range(len(returns)):
        variances[t] = variance = omega + alpha * square + beta * variance
        square = (returns[t] - mu) ** 2
    total = 0.0
    for t in range(len(returns)):  # Apart from the recursion, this vectorises.
        total += log_of_positive(variances[t]) + (returns[t] - mu) ** 2 / variances[t]
    return total / (2 * len(returns))


@kernel()
def add_garch_derivatives(
    returns: Floats, point: Floats, gradient: Floats, hessian: Floats, products: Floats
) -> None:
    """Add each row's gradient, Hessian and squared gradient. The matrices get their lower half."""
    mu, omega, alpha, beta = point[0], point[1], point[2], point[3]
    square = variance = 1.0 + mu * mu
    # The derivatives of the last e^2 and h, named for the parameters. The others are zero.
    square_mu = by_mu = 2.0 * mu
    by_omega = by_alpha = by_beta = mu_alpha = mu_beta = omega_beta = alpha_beta = beta_beta = 0.0
    mu_mu = 2.0
    for t in range(len(returns)):
        mu_mu = 2.0 * alpha + beta * mu_mu
        mu_alpha = square_mu + beta * mu_alpha
        mu_beta = by_mu + beta * mu_beta
        omega_beta = by_omega + beta * omega_beta
        alpha_beta = by_alpha + beta * alpha_beta
        beta_beta = 2.0 * by_beta + beta * beta_beta
        by_mu = alpha * square_mu + beta * by_mu
        by_omega = 1.0 + beta * by_omega
        by_alpha = square + beta * by_alpha
        by_beta = variance + beta * by_beta
        variance = omega + alpha * square + beta * variance
        error, precision = returns[t] - mu, 1.0 / variance
        square, square_mu = error * error, -2.0 * error

        # The loss's derivatives by h, by h twice, and by h and mu.
        slope = (1.0 - square * precision) * precision / 2
        bend = (square * precision - 0.5) * precision * precision
        twist = error * precision * precision
        first = (by_mu, by_omega, by_alpha, by_beta)
        score = (
            slope * by_mu - error * precision, slope * by_omega, slope * by_alpha, slope * by_beta
        )  # fmt: skip
        for i in range(4):
            gradient[i] += score[i]
            for j in range(i + 1):
                hessian[i, j] += bend * first[i] * first[j]
                products[i, j] += score[i] * score[j]
        hessian[0, 0] += slope * mu_mu + 2.0 * twist * by_mu + precision
        hessian[1, 0] += twist * by_omega
        hessian[2, 0] += slope * mu_alpha + twist * by_alpha
        hessian[3, 0] += slope * mu_beta + twist * by_beta
        hessian[3, 1] += slope * omega_beta
        hessian[3, 2] += slope * alpha_beta
        hessian[3, 3] += slope * beta_beta
