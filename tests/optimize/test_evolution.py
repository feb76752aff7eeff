import numpy as np
import pytest
from scipy.optimize import rosen

from creditml.errors import CreditmlError
from creditml.optimize import Gene, genetic


def rastrigin(points):
    return np.sum(points**2 + 10 - 10 * np.cos(2 * np.pi * points), axis=-1)


@pytest.mark.parametrize("seed", range(3))
def test_it_follows_a_valley_and_escapes_local_minima(seed):
    valley = genetic(lambda rows: rosen(rows.T), [(-5, 5)] * 4, together=True, seed=seed)
    np.testing.assert_allclose(valley.estimate, 1, atol=1e-6)
    rugged = genetic(rastrigin, [(-4, 6)] * 4, together=True, seed=seed)
    np.testing.assert_allclose(rugged.estimate, 0, atol=1e-6)
    assert valley.converged and rugged.converged
    assert (np.diff(rugged.trace) <= 0).all()


def test_it_finds_one_subset_in_a_billion_and_tries_none_twice():
    wanted, calls = np.arange(30) % 3 == 0, []

    def misses(genome):
        calls.append(tuple(genome))
        return np.sum(genome != wanted)

    found = genetic(misses, [Gene.bit()] * 30, population=20)
    np.testing.assert_array_equal(found.estimate, wanted)
    assert len(calls) == len(set(calls)) < 2000
    np.testing.assert_array_equal(found.genomes, calls)
    np.testing.assert_array_equal(found.values, (found.genomes != wanted).sum(axis=1))


def test_genes_of_all_kinds_mix_and_keep_to_their_values():
    genes = [Gene(-1, 1), Gene.choice(12), Gene.bit(), Gene(-3, 3, whole=True), Gene.choice(1)]
    found = genetic(lambda genome: np.sum((genome - [0.3, 20, 1, -1.2, 5]) ** 2), genes)
    np.testing.assert_allclose(found.estimate, [0.3, 11, 1, -1, 0], atol=1e-4)
    assert [set(column) for column in found.genomes.T[1:]] == [
        set(range(12)), {0, 1}, set(range(-3, 4)), {0}
    ]  # fmt: skip
    assert np.abs(found.genomes[:, 0]).max() <= 1


def test_the_seed_alone_decides_the_search():
    single, joint, other = (
        genetic(rastrigin, [(-4, 6)] * 2, max_generations=5, **settings)
        for settings in ({}, {"together": True}, {"seed": 1})
    )
    np.testing.assert_array_equal(single.genomes, joint.genomes)
    assert single.trace[-1] != other.trace[-1]
    assert (single.converged, len(single.trace)) == (False, 6)


def test_it_stops_on_stalling_and_a_tie_goes_to_the_start():
    found = genetic(lambda genome: 1.0, [(0, 1)], [0.25], patience=3)
    assert (found.converged, len(found.trace), found.estimate[0]) == (True, 4, 0.25)


def test_nan_is_unfit():
    found = genetic(lambda genome: genome[0] - np.log(genome[0]), [(-50, 2)])
    assert found.estimate[0] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("objective", "genes", "settings", "message"),
    [
        (lambda genome: np.nan, [(0, 1)], {}, "not finite at any"),
        (lambda genome: -np.inf, [(0, 1)], {}, "no minimum"),
        (np.sum, [(0, 1)], {"together": True}, "one number for each"),
        (np.sum, [], {}, "genes is empty"),
        (np.sum, [(0, None)], {}, "finite bounds"),
        (np.sum, [Gene.choice(0)], {}, "Gene 0 runs from 0 to -1"),
        (np.sum, [Gene.bit()], {"start": [0.5]}, "start is"),
        (np.sum, [(0, 1)], {"population": 2}, "population is 2"),
    ],
)
def test_errors_name_the_cause(objective, genes, settings, message):
    with pytest.raises(CreditmlError, match=message):
        genetic(objective, genes, **settings)
