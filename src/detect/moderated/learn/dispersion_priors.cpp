#include "detect/moderated/learn/training_pass.hpp"

#include <algorithm>
#include <cmath>

#include "detect/moderated/grid_fit.hpp"
#include "detect/moderated/learn/training_set.hpp"
#include "stats/lanes.hpp"
#include "stats/strata.hpp"

namespace iloo::moderated {

PerDispersion make_default_dispersion_prior() {
    constexpr float median_dispersion = 0.1F, log_deviation = 2;
    PerDispersion log_prior;
    std::ranges::transform(dispersion_grid, log_prior.begin(), [](float dispersion) {
        const float z_score = std::log(dispersion / median_dispersion) / log_deviation;
        return -z_score * z_score / 2;
    });
    return log_prior;
}

void fit_dispersion_priors(std::span<const DispersionLikelihoods> features, ModeratedModel& model) {
    constexpr int iteration_count = 30;
    constexpr float min_log_ratio = -30;
    if (features.size() < min_training_features) return;
    std::vector<PerDispersion> likelihoods;
    for (const DispersionLikelihoods& feature : features) {
        const auto& log_likelihoods = feature.log_likelihoods;
        const float max_log_likelihood =
            vector_max(find_lane_max(log_likelihoods[0]), find_lane_max(log_likelihoods[1]));
        PerDispersion& likelihood = likelihoods.emplace_back();
        FOR_EACH_DISPERSION(g)
        likelihood[g] = vector_exp(vector_max(log_likelihoods[0][g] - max_log_likelihood, min_log_ratio)) +
                        vector_exp(vector_max(log_likelihoods[1][g] - max_log_likelihood, min_log_ratio));
    }
    // The default prior has the weight of one feature, so that no dispersion has probability 0.
    const PerDispersion default_prior = apply_softmax(make_default_dispersion_prior()).weights;
    std::array<PerDispersion, stratum_count> priors;
    priors.fill(default_prior);
    for (int iteration = 0; iteration < iteration_count; ++iteration) {
        std::array<PerDispersion, stratum_count> sums{};
        for (std::size_t i = 0; i < features.size(); ++i) {
            const std::size_t stratum = features[i].stratum;
            const float inverse_total = 1 / dot_lanes(likelihoods[i], priors[stratum]);
            FOR_EACH_DISPERSION(g) sums[stratum][g] += likelihoods[i][g] * priors[stratum][g] * inverse_total;
        }
        for (std::size_t i = 0; i < stratum_count; ++i) {
            priors[i] = default_prior;
            for (std::size_t other = 0; other < stratum_count; ++other) {
                const float weight = compute_kernel_weight(i, other, weight_bandwidth);
                FOR_EACH_DISPERSION(g) priors[i][g] += weight * sums[other][g];
            }
        }
    }
    for (std::size_t i = 0; i < stratum_count; ++i) {
        if (auto& prior = model.strata[i].dispersion_prior)
            std::ranges::transform(priors[i], prior->begin(), [](float weight) { return std::log(weight); });
    }
}

}  // namespace iloo::moderated
