#pragma once

#include <span>

#include "detect/moderated/learn/training_set.hpp"
#include "iloo/moderated_model.hpp"
#include "stats/box_cox.hpp"
#include "stats/variance_shrinkage.hpp"
#include "stats/variance_trend.hpp"

namespace iloo::moderated {

struct DispersionLikelihoods {
    std::size_t stratum;
    std::array<PerDispersion, 2> log_likelihoods;  ///< The result of `CountBound::compute_likelihoods`.
};

/// Fits the dispersion prior of each stratum that has one, by expectation-maximization (EM).
void fit_dispersion_priors(std::span<const DispersionLikelihoods> features, ModeratedModel& model);

/// Returns a weakly informative log-normal prior, as the log weights -(log(dispersion / 0.1) / 2)² / 2.
PerDispersion make_default_dispersion_prior();

/// The statistics from one pass of the model over the training features.
struct TrainingPass {
    std::vector<MeanAndVariance> variances;
    std::vector<NormalLikelihoods> normal_likelihoods;
    std::vector<DispersionLikelihoods> dispersion_likelihoods;  ///< Filled only in the last pass.
    std::vector<float> mean_squares;  ///< For each fitted sample, the mean square of its residuals.
    /// For each fitted sample, the fourth moments of its negative and of its positive z-scores.
    std::array<std::vector<float>, 2> fourth_moments;
    std::vector<NewtonSums> sample_lambda_sums;
    std::vector<NewtonSums> stratum_lambda_sums;
};

/// Also winsorizes `set.values` about their predictions, and updates `set.weights`.
TrainingPass run_training_pass(CountView counts, const ModeratedModel& model, TrainingSet& set, bool is_last_pass,
                               unsigned threads);

}  // namespace iloo::moderated
