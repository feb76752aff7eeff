"""For support vector machines: similarities between rows, and SMO on a working set."""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles, int64
from creditml.kernels.distances import HEIGHT, WIDTH, fill_tile, panels_in_a_tile
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import (
    LANES,
    Lanes,
    at_most,
    every,
    first_lane,
    into_exponent,
    larger,
    largest,
    load,
    multiply_add,
    store,
)
from creditml.kernels.maths import dot

_ROUNDER = 1.5 * 2.0**23 + 127  # Adding it leaves a whole number's exponent field in the low bits.
_POWER_SERIES = tuple(math.log(2) ** power / math.factorial(power) for power in range(6, -1, -1))
_FLATTEST = 1e-12  # The least curvature that a step assumes.


class Similarity(NamedTuple):
    """2^-s if `radial`, and otherwise (s + offset)^degree, where s is a tile's sum."""

    form: int
    radial: bool
    offset: float
    degree: int


class WorkingSet(NamedTuple):
    """Some rows' dual coefficients. The float32 arrays are padded to whole lanes."""

    coefficients: Floats
    low: Floats
    high: Floats
    rise: Singles  # The objective's slope as a coefficient rises, and -inf where it cannot.
    fall: Singles  # The same as it falls.
    gram: Singles
    diagonal: Singles
    gains: Singles  # Scratch.


@kernel(inline=True)
def _half_to_the(power: Lanes) -> Lanes:
    exponent = larger(every(0.0) - power, every(-60.0))
    shifted = exponent + every(_ROUNDER)
    remainder, series = exponent - (shifted - every(_ROUNDER)), every(0.0)
    for term in _POWER_SERIES:
        series = multiply_add(series, remainder, every(term))
    return series * into_exponent(shifted)


@kernel()
def _fill_similarities(
    similarity: Similarity, rows: Singles, top: int, panels: Singles, tile: Singles
) -> None:
    fill_tile(similarity.form, rows, top, panels, tile)
    for line in range(HEIGHT):
        places = range(line * WIDTH, line * WIDTH + len(panels) * LANES, LANES)
        if similarity.radial:
            for place in places:
                store(tile, place, _half_to_the(load(tile, place)))
        else:
            for place in places:
                base = power = load(tile, place) + every(similarity.offset)
                for _ in range(similarity.degree - 1):
                    power = power * base
                store(tile, place, power)


@kernel()
def fill_gram(
    similarity: Similarity, rows: Singles, panels: Singles, tile: Singles, gram: Singles
) -> None:
    """Overwrite `gram` (rows x the panels' lanes) with the similarities."""
    at_once = panels_in_a_tile(panels)
    for start in range(0, len(panels), at_once):
        some = panels[start : start + at_once]
        for row in range(len(rows)):
            if row % HEIGHT == 0:
                _fill_similarities(similarity, rows, row, some, tile)
            source, into = row % HEIGHT * WIDTH, row * gram.shape[1] + start * LANES
            for place in range(0, len(some) * LANES, LANES):
                store(gram, into + place, load(tile, source + place))


@kernel()
def add_expansion(
    similarity: Similarity,
    rows: Singles,
    panels: Singles,
    coefficients: Floats,
    tile: Singles,
    out: Floats,
) -> None:
    """Add to `out` each row's similarities to the panels' lanes, times their coefficients."""
    at_once = panels_in_a_tile(panels)
    for start in range(0, len(panels), at_once):
        some, theirs = panels[start : start + at_once], coefficients[start * LANES :]
        for row in range(len(rows)):
            if row % HEIGHT == 0:
                _fill_similarities(similarity, rows, row, some, tile)
            out[row] += dot(tile[row % HEIGHT], theirs, min(len(theirs), at_once * LANES))


@kernel()
def add_lines(gram: Singles, lines: Ints, factors: Floats, out: Floats) -> None:
    """Add to `out` each of the `lines` of `gram`, times its factor."""
    for place in range(len(lines)):
        line, factor = gram[lines[place]], factors[place]
        for row in range(len(out)):
            out[row] += factor * line[row]


@kernel(inline=True)
def _place_of(values: Singles, peak: float) -> int:
    for place in range(0, len(values), LANES):
        mask = at_most(every(peak), load(values, place))
        if mask:
            return place + first_lane(mask)
    return int64(0)


@kernel(inline=True)
def _partner(work: WorkingSet, riser: int) -> int:
    """The coefficient whose fall gains most beside this one's rise, by second-order gain."""
    slope, own = every(work.rise[riser]), every(work.diagonal[riser])
    similar, best = work.gram[riser], every(0.0)
    for place in range(0, len(work.gains), LANES):
        pair = larger(slope + load(work.fall, place), every(0.0))
        curvature = multiply_add(
            every(-2.0), load(similar, place), load(work.diagonal, place) + own
        )
        gain = pair * pair / larger(curvature, every(_FLATTEST))
        store(work.gains, place, gain)
        best = larger(gain, best)
    return _place_of(work.gains, largest(best))


@kernel()
def take_steps(work: WorkingSet, epsilon: float, goal: float, most_steps: int) -> int:
    """Raise one coefficient and lower another, until no pair's slope exceeds `goal`.

    Overwrites the coefficients and their slopes, and returns the number of steps. With `epsilon`,
    the objective has a kink at zero, where a step stops and the slope drops by twice epsilon.
    """
    coefficients, rise, fall, gram = work.coefficients, work.rise, work.fall, work.gram
    riser, faller, step = int64(0), int64(0), 0.0
    for steps in range(most_steps):
        best_rise = best_fall = every(-np.inf)
        for place in range(0, len(rise), LANES):  # The last step's effect on every slope.
            change = every(step) * (load(gram[riser], place) - load(gram[faller], place))
            rises, falls = load(rise, place) - change, load(fall, place) + change
            store(rise, place, rises)
            store(fall, place, falls)
            best_rise, best_fall = larger(rises, best_rise), larger(falls, best_fall)
        if not largest(best_rise) + largest(best_fall) > goal:
            return steps
        riser = _place_of(rise, largest(best_rise))
        faller = _partner(work, riser)
        if max(riser, faller) >= len(coefficients):  # Only NaN could point at the padding.
            return steps

        up, down = coefficients[riser], coefficients[faller]
        ceiling = 0.0 if up < 0 else work.high[riser]
        floor = 0.0 if down > 0 else work.low[faller]
        curvature = work.diagonal[riser] + work.diagonal[faller] - 2.0 * gram[riser, faller]
        step = (rise[riser] + fall[faller]) / max(curvature, _FLATTEST)
        step = min(step, min(ceiling - up, down - floor))
        coefficients[riser], coefficients[faller] = up + step, down - step
        fall[riser], rise[faller] = -rise[riser], -fall[faller]
        if step == ceiling - up or up + step >= ceiling:
            coefficients[riser] = ceiling
            rise[riser] -= np.inf if ceiling == work.high[riser] else 2 * epsilon
        if step == down - floor or down - step <= floor:
            coefficients[faller] = floor
            fall[faller] -= np.inf if floor == work.low[faller] else 2 * epsilon
    return most_steps
