"""Attacks on the file of `iloo learn`. docs/cohort.md claims what these tests show; `pytest -s` prints their figures.

tests/stored/unrounded_N.iloo is the file that iloo 0.2.0 learned from unrounded_N.tsv.gz, on which the attacks succeed.
"""

import collections
import functools
import itertools
import math
from pathlib import Path

import msgpack
import numpy as np
import pytest
from harness import IS_SANITIZED, ROOT, read_log, read_output, write_matrix

STORED_DIRECTORY = ROOT / "tests/stored"
PSEUDOCOUNT = 1.5
FIELDS = ("levels", "means", "variances", "dispersions", "regressors")


def read_entries(path):
    """Returns one row per feature with its stored values of `FIELDS`, decoded as the manual specifies."""
    contents = msgpack.unpackb(msgpack.unpackb(Path(path).read_bytes())[2])
    return np.hstack([np.frombuffer(contents[key], "<f4").reshape(len(contents["ids"]), -1) for key in FIELDS])


def learn_entries(counts):
    read_output("learn", write_matrix(counts.tolist()), "-o", "cohort.iloo")
    return read_entries("cohort.iloo")


def simulate_counts(rng, means, sample_count, factor_count):
    """Returns negative binomial counts with dispersion 0.05 and size factors from 0.55 to 1.65."""
    size_factors = np.geomspace(0.55, 1.65, sample_count)
    scores = rng.normal(size=(factor_count, sample_count))
    effects = np.exp(rng.normal(0, 0.2, (len(means), factor_count)) @ scores)
    return rng.poisson(rng.gamma(20, np.outer(means, size_factors) * effects / 20))


@functools.cache
def enumerate_counts(total, sample_count):
    """Returns all the vectors of `sample_count` counts that add up to `total`."""
    separator_indices = np.array(list(itertools.combinations(range(total + sample_count - 1), sample_count - 1)))
    return np.diff(separator_indices, prepend=-1, append=total + sample_count - 1) - 1


def infer_sums(entries, sample_count):
    return np.rint(entries[:, 1] * sample_count - 0.5).astype(int)


def infer_size_factors(entries, sample_count):
    """Returns the sorted size factors, inferred from the mean log counts of the features with exactly one read."""
    levels = np.unique(entries[infer_sums(entries, sample_count) == 1, 0]).astype(float)
    inverses = np.exp(sample_count * levels - (sample_count - 1) * math.log(PSEUDOCOUNT)) - PSEUDOCOUNT
    distinct_inverses = inverses[np.diff(inverses, prepend=0) > 1e-3]
    return np.sort(1 / distinct_inverses)


def reconstruct_counts(total, level, size_factors, tolerance):
    """Returns the most probable counts with sum `total` whose error in `level` is within `tolerance` of the minimum."""
    candidates = enumerate_counts(total, len(size_factors))
    errors = np.abs(np.log(candidates / size_factors + PSEUDOCOUNT).mean(axis=1) - level)
    candidates = candidates[errors <= errors.min() + tolerance]
    log_factorials = np.array([math.lgamma(count + 1) for count in range(total + 1)])
    return candidates[np.argmax(candidates @ np.log(size_factors) - log_factorials[candidates].sum(axis=1))]


@pytest.mark.parametrize("sample_count, max_sum", [(5, 36), (10, 8)])
def test_rounding_prevents_reconstruction_from_sums_and_levels(sample_count, max_sum):
    """The attacker of the rounded file is given the sums and size factors, which only the unrounded one reveals."""
    counts = np.loadtxt(
        STORED_DIRECTORY / f"unrounded_{sample_count}.tsv.gz", int, skiprows=1, usecols=range(1, sample_count + 1)
    )
    unrounded, rounded = read_entries(STORED_DIRECTORY / f"unrounded_{sample_count}.iloo"), learn_entries(counts)
    sums, size_factors = infer_sums(unrounded, sample_count), infer_size_factors(unrounded, sample_count)
    assert len(size_factors) == sample_count and len(infer_size_factors(rounded, sample_count)) <= 1
    targets = np.flatnonzero((sums > 0) & (sums <= max_sum))

    def count_recovered(entries, tolerance):
        predictions = (reconstruct_counts(sums[i], entries[i, 0], size_factors, tolerance) for i in targets)
        return sum(np.array_equal(prediction, counts[i]) for prediction, i in zip(predictions, targets, strict=True))

    unrounded_recovered, baseline_recovered = count_recovered(unrounded, 0), count_recovered(rounded, math.inf)
    rounded_recovered = max(count_recovered(rounded, tolerance) for tolerance in (0, 0.01, 0.03, 0.1))
    print(
        f"\n{sample_count} people, {len(targets)} features: "
        f"{unrounded_recovered=}, {rounded_recovered=}, {baseline_recovered=}"
    )
    assert unrounded_recovered > 0.9 * len(targets) and rounded_recovered <= baseline_recovered + 0.03 * len(targets)


def compute_lookup_rate(keys, counts):
    """Returns the fraction of odd rows of `counts` that equal the most frequent even row with the same key."""
    counts_by_key = collections.defaultdict(collections.Counter)
    for key, row in zip(keys[::2], counts[::2], strict=True):
        counts_by_key[key.tobytes()][row.tobytes()] += 1
    predictions = {key: rows.most_common(1)[0][0] for key, rows in counts_by_key.items()}
    held_out = zip(keys[1::2], counts[1::2], strict=True)
    return np.mean([predictions.get(key.tobytes()) == row.tobytes() for key, row in held_out])


@pytest.mark.skipif(IS_SANITIZED, reason="it needs 200,000 features")
@pytest.mark.parametrize("sample_count, mean", [(5, 2), (5, 8), (5, 14), (10, 1)])
def test_lookup_by_entry_rarely_recovers_counts(sample_count, mean):
    """The attacker has the counts of half the features, and so uses every stored number without any formula."""
    rng = np.random.default_rng(1)
    means = np.concatenate([rng.lognormal(6, 1, 5000), np.full(200_000, mean)])
    counts = simulate_counts(rng, means, sample_count, factor_count=2)
    entries, counts = learn_entries(counts)[5000:], counts[5000:]
    rate, exact_rate = compute_lookup_rate(entries, counts), compute_lookup_rate(counts, counts)
    print(f"\n{sample_count} people, mean {mean}: {rate:.2%} recovered; {exact_rate:.2%} if entries identified counts")
    assert rate < 0.01 and rate < exact_rate / 20


@pytest.mark.parametrize("sample_count", [5, 6, 12, 40])
def test_sparse_feature_entry_is_invariant_to_sample_permutation(sample_count):
    rng = np.random.default_rng(sample_count)
    background = simulate_counts(rng, rng.lognormal(5, 1.5, 1500), sample_count, factor_count=3)
    patterns = [[1], [2], [4], [9], [60], [9000], [1, 1, 1], [300, 40], [5, 5, 5, 5, 5], [700, 650, 800, 900, 2]]
    rows = [np.roll(pattern + [0] * (sample_count - len(pattern)), j) for pattern in patterns for j in range(5)]
    entries = learn_entries(np.vstack([rows, background]))[: len(rows)].reshape(len(patterns), 5, -1)
    assert (entries == entries[:, :1]).all()


@pytest.mark.parametrize("sample_count, factor_count", [(5, 0), (20, 0), (5, 2), (20, 2)])
def test_regression_on_entries_explains_only_factor_variance(sample_count, factor_count):
    """The attacker has the least-squares coefficients, which must explain no more variance than the stored factors."""
    rng = np.random.default_rng(2)
    counts = simulate_counts(rng, rng.lognormal(7, 0.5, 4000), sample_count, factor_count)
    entries = learn_entries(counts).astype(float)
    log_counts = np.log(counts + PSEUDOCOUNT)
    deviations = log_counts - log_counts.mean(axis=1, keepdims=True)
    deviations -= deviations.mean(axis=0)
    predictors = np.column_stack([np.ones(len(entries)), entries, np.log(entries[:, 1:4])])
    residuals = deviations - predictors @ np.linalg.lstsq(predictors, deviations, rcond=None)[0]
    eigenvalues = np.linalg.svd(deviations, compute_uv=False) ** 2
    explained_fraction = 1 - (residuals**2).sum() / eigenvalues.sum()
    stored_factor_count = entries.shape[1] - 8
    factor_variance_fraction = eigenvalues[:stored_factor_count].sum() / eigenvalues.sum()
    print(
        f"\n{sample_count} people: {explained_fraction:.1%} of the variance; "
        f"{stored_factor_count} factors hold {factor_variance_fraction:.1%}"
    )
    assert explained_fraction < factor_variance_fraction + 0.01
    assert explained_fraction > 0.5 or factor_count == 0


def test_unrounded_file_loads_with_warning():
    counts = STORED_DIRECTORY / "unrounded_10.tsv.gz"
    assert "rerun `iloo learn`" in read_log(counts, "--reference", STORED_DIRECTORY / "unrounded_10.iloo", "-q")
    read_output("learn", counts, "-o", "cohort.iloo")
    assert "rerun" not in read_log(counts, "--reference", "cohort.iloo")
