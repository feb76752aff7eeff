"""What the bins of a column say about the target: weight of evidence and information value.

For a 0/1 target, a bin's evidence is ln(its share of non-events / its share of events). For any
other, it is the bin's mean less the book's, in standard deviations.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, frozen
from creditml.kernels.binning import BINS
from creditml.kernels.evidence import LEAST_SUPPORT, Book, add_tallies, can_be_judged


class Outcomes(NamedTuple):
    target: Floats
    weight: Floats
    book: Book

    @classmethod
    def of(cls, target: Floats, weight: Floats) -> "Outcomes":
        """Scale the weights, all above 0, so that their sums are as sure as counts of that size."""
        weight = weight / weight.mean()
        varies = target.min() < target.max()
        binary = bool(varies and ((target == 0) | (target == 1)).all())
        target = target / np.abs(target).max() if varies else np.zeros(len(target))
        mean = float(np.average(target, weights=weight))
        if varies:
            squares = weight * (target - mean) ** 2
            weight *= squares.sum() / np.sum(weight * squares)
            if not binary:
                target, mean = (target - mean) / np.sqrt(squares.mean()), 0.0
        return cls(frozen(target), frozen(weight), Book(float(weight.sum()), mean, binary))

    def tally(self, cells: Bytes) -> Floats:
        """For each byte, the rows in that cell, their weight and their weighted sum of targets."""
        add_tallies(cells, self.target, self.weight, tally := np.zeros((BINS, 3)))
        return tally


def cautious_evidence(tally: Floats, book: Book) -> Floats:
    """Evidence drawn towards 0, as if each bin also held a small, average portion of the book.

    The portion holds one row of the rarer class, or ten rows of a continuous target.
    """
    _, weight, total = tally.T
    if not book.binary:
        return total / (weight + LEAST_SUPPORT)
    events, others = book.weight * book.mean, book.weight * (1 - book.mean)
    portion = 1 / min(events, others)
    return np.log(((weight - total) / others + portion) / (total / events + portion))


def judged_bins(tally: Floats, book: Book) -> Flags:
    return np.array([can_be_judged(*sums, book) for sums in tally.tolist()])  # type: ignore[call-arg]


def weight_of_evidence(tally: Floats, judged: Flags, book: Book) -> Floats:
    """Each bin's evidence, in the order of the bins' means, and 0 where it cannot be judged.

    A bin that lacks a class counts half a row of it, and is never milder than a bin with both.
    """
    evidence = np.zeros(len(tally))
    if np.count_nonzero(judged) < 2:  # There is nothing to compare with.
        return evidence
    _, weight, events = tally[judged].T
    if book.binary:
        others = weight - events
        odds = np.where(others > 0, others, 0.5) / np.where(events > 0, events, 0.5)
        odds = np.where(events > 0, odds, odds.max())
        odds = np.where(others > 0, odds, odds.min())
        evidence[judged] = np.log(odds * book.mean / (1 - book.mean))
    else:
        evidence[judged] = events / weight
    return evidence.round(12) + 0.0  # A bin that differs only by rounding says nothing.


def information_values(tally: Floats, evidence: Floats, book: Book) -> Floats:
    """Each bin's (share of non-events - share of events) x evidence, for a 0/1 target."""
    _, weight, events = tally.T / book.weight
    return np.abs(((weight - events) / (1 - book.mean) - events / book.mean) * evidence)
