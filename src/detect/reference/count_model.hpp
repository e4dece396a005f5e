#pragma once

#include <span>

#include "iloo/moderated_model.hpp"
#include "iloo/reference.hpp"
#include "stats/log_transform.hpp"
#include "stats/strata.hpp"

// The distribution of one count of a new sample, given its feature's entry in a reference.

namespace iloo::cohort {

using namespace stats;

static_assert(Reference::stratum_count == stats::stratum_count && Reference::trend_term_count == moderated::trend_terms,
              "these are part of the stored format");

/// Only expressed features are used to project a sample, and only their log counts are approximately normal.
inline bool is_expressed(float mean_log_count) {
    return to_count(mean_log_count) >= stratum_limits[first_expressed_stratum - 1];
}

/// Whether a feature has almost no reads in the cohort.
inline bool is_unexpressed(float mean_log_count) { return mean_log_count < log_pseudocount + 1e-3F; }

/// The number of expressed features that a reference and a new sample each require.
inline constexpr std::size_t min_expressed_features = 20;

/// Returns min(1, 2.5^2 / squared_score), the IRLS weight of a feature with that squared standardised residual.
ILOO_INLINE float compute_robust_weight(float squared_score) {
    constexpr float limit = 6.25F;
    return limit / vector_max(squared_score, limit);
}

inline std::span<const float> get_regressors(const Reference& reference, std::size_t entry) {
    return {&reference.regressors[entry * reference.regressor_count], reference.regressor_count};
}

struct CountTest {
    float expected;
    float dispersion;
    float log_p;  ///< The logarithm of the two-sided p-value.
    bool is_high;
    std::size_t tail_index;  ///< An index into `SampleProjection::inflation_factors`.
};

/// Tests a non-missing `count` against its prediction from the sample's other features. With `skip_uncallable`, a count
/// that is too close to its prediction to be called gets a p-value of 1 and no other statistics.
CountTest test_count(const Reference& reference, std::size_t entry, const SampleProjection& projection, Count count,
                     bool skip_uncallable = false);

/// Regresses a new sample on `reference`, and sets the verdict, departure and evidence in `diagnosis`. `counts` has one
/// element for each entry of the reference, which is `missing_count` if the sample lacks that feature.
SampleProjection project_sample(const Reference& reference, std::span<const Count> counts, SampleDiagnosis& diagnosis);

}  // namespace iloo::cohort
