#pragma once

#include <span>

#include "stats/lanes.hpp"

// Negative binomial likelihoods and tail probabilities, vectorised over a grid of dispersions.

namespace iloo::moderated {

using namespace stats;

/// The grid runs from nearly Poisson to a feature whose reads are nearly all in a few samples. It is densest where tail
/// probabilities change fastest.
inline constexpr PerDispersion dispersion_grid = {0.005F, 0.03F, 0.07F, 0.13F, 0.22F, 0.35F, 0.55F, 0.8F,
                                                  1.2F,   1.8F,  2.7F,  4,     6,     10,    17,    30};

/// A count whose mean is `exposure` times the feature's rate.
struct Observation {
    float count;
    float exposure;
};

/// Counts fitted with a common rate, at each grid dispersion. Their total is treated as one negative binomial count,
/// which is exact for equal exposures, so two fits can be merged without their counts.
struct GridFit {
    PerDispersion total;           ///< The fitted rate times `exposure`.
    PerDispersion dispersion;      ///< The dispersion of `total`.
    PerDispersion log_likelihood;  ///< At the fitted rate, without the terms that depend only on the counts.
    float exposure;                ///< The sum of the exposures.
};

GridFit fit_counts(std::span<const Observation> observations);
GridFit fit_count(Observation observation);
GridFit merge_fits(const GridFit& left, const GridFit& right);

/// Returns the Cox-Reid (1987) adjusted profile log-likelihood, log_likelihood - log(Fisher information) / 2, which
/// integrates out the rate.
PerDispersion compute_adjusted_likelihood(const GridFit& fit);

/// Returns the term that a GridFit omits from a count's log probability: -log(2π (count + 0.172)) / 2.
float compute_log_normalizer(float count);

/// Returns log P(Y >= count) if `is_upper_tail`, and log P(Y <= count) otherwise, for a new count Y. It allows for the
/// estimation error of the rate in `others`, and averages over the dispersions with `log_weights`.
float compute_log_tail(const GridFit& others, Observation observation, bool is_upper_tail,
                       const PerDispersion& log_weights);

}  // namespace iloo::moderated
