"""NIST's nonlinear regression problems, and simulated GARCH returns."""

import re
from typing import NamedTuple

import numpy as np
from numpy import arctan, cos, exp, pi, sin


def _rise(b, x):
    return b[0] * (1 - exp(-b[1] * x))


def _chwirut(b, x):
    return exp(-b[0] * x) / (b[1] + b[2] * x)


def _peaks(b, x):
    peaks = b[2] * exp(-(((x - b[3]) / b[4]) ** 2)) + b[5] * exp(-(((x - b[6]) / b[7]) ** 2))
    return b[0] * exp(-b[1] * x) + peaks


def _decays(b, x):
    return b[0] * exp(-b[1] * x) + b[2] * exp(-b[3] * x) + b[4] * exp(-b[5] * x)


def _cubics(b, x):
    return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6])))


def _cycles(b, x):
    waves = (12, b[1], b[2]), b[3:6], b[6:9]
    return b[0] + sum(c * cos(2 * pi * x / p) + s * sin(2 * pi * x / p) for p, c, s in waves)


CURVES = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD": _rise,
    "Chwirut1": _chwirut,
    "Chwirut2": _chwirut,
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": _cycles,
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1": _peaks,
    "Gauss2": _peaks,
    "Gauss3": _peaks,
    "Hahn1": _cubics,
    "Kirby2": lambda b, x: (b[0] + x * (b[1] + x * b[2])) / (1 + x * (b[3] + x * b[4])),
    "Lanczos1": _decays,
    "Lanczos2": _decays,
    "Lanczos3": _decays,
    "MGH09": lambda b, x: b[0] * x * (x + b[1]) / (x * (x + b[2]) + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1a": _rise,
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x, heat: b[0] - b[1] * x * exp(-b[2] * heat),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
    "Thurber": _cubics,
}


class Certified(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    starts: np.ndarray
    estimate: np.ndarray
    errors: np.ndarray

    def curve(self, parameters, X):
        return CURVES[self.name](parameters, *X.T)


def nist_problem(folder, name):
    lines = (folder / "reference/nist_nonlinear" / f"{name}.dat").read_text().splitlines()
    table = np.loadtxt([line.split("=")[1] for line in lines if re.match(r"\s*b\d+ =", line)]).T
    data = np.loadtxt(lines[60:])
    y = np.log(data[:, 0]) if name == "Nelson" else data[:, 0]
    return Certified(name, data[:, 1:], y, table[:2], *table[2:])


def digits(estimate, certified):
    """The fewest correct digits of any entry, out of NIST's eleven."""
    return float(-np.log10(np.clip(np.abs(estimate / certified - 1).max(), 1e-11, 1)))


def simulated_returns(rows, omega=0.05, alpha=0.1, beta=0.85, seed=0):
    shocks, variance = [], 1.0
    for draw in np.random.default_rng(seed).normal(size=rows).tolist():
        shocks.append(draw * variance**0.5)
        variance = omega + alpha * shocks[-1] ** 2 + beta * variance
    return 0.03 + np.array(shocks)
