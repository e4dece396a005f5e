#include "detect/moderated/feature_p_values.hpp"

#include <algorithm>
#include <numbers>

#include "iloo/q_values.hpp"

namespace iloo::moderated {
namespace {

/// With more counts, the likelihood is narrower than a grid step, so it is tempered to this sample size.
constexpr float max_effective_sample_count = 200;

/// Returns log min(1, 2 P), where P is the tail probability of `observation` on the side of `residual`, averaged over
/// the posterior of the dispersion.
ILOO_VECTORIZED float compute_log_p(Observation observation, float residual, const GridFit& others,
                                    std::size_t kept_count, const PerDispersion& log_prior) {
    const float power = vector_min(max_effective_sample_count / static_cast<float>(kept_count), 1.0F);
    PerDispersion log_weights = compute_adjusted_likelihood(others);
    FOR_EACH_DISPERSION(g) log_weights[g] = power * log_weights[g] + log_prior[g];
    const float log_tail = compute_log_tail(others, observation, residual > 0, log_weights);
    return vector_min(log_tail + std::numbers::ln2_v<float>, 0.0F);
}

}  // namespace

/// Fits the observed counts that are not in `excluded`, which is in ascending order.
GridFit CountBound::fit_others(const FeatureFit& fit, std::span<const float> means,
                               std::span<const std::uint32_t> excluded) {
    observations_.clear();
    auto next = excluded.begin();
    for (std::uint32_t index = 0; index < fit.size(); ++index) {
        if (next != excluded.end() && *next == index) {
            ++next;
        } else if (!fit.is_missing(index)) {
            observations_.push_back({fit.get_counts()[index], means[index]});
        }
    }
    return fit_counts(observations_);
}

void CountBound::apply(const FeatureFit& fit, const PerDispersion& log_prior, std::span<CountTest> tests) {
    const auto is_removed = [&](const CountTest* test) { return fit.is_removed(test->index); };
    sorted_tests_.clear();
    excluded_indices_.clear();
    for (CountTest& test : tests) {
        if (test.log_p >= callable_log_p && !is_removed(&test)) continue;
        // At least one count must remain for the fit.
        if (excluded_indices_.size() + 1 == fit.get_observed_count()) break;
        sorted_tests_.push_back(&test);
        excluded_indices_.push_back(test.index);
    }
    if (sorted_tests_.empty()) return;
    // The tests are sorted by |residual|, with the removed counts last. Prefix fit i excludes tests i and above.
    std::ranges::stable_sort(sorted_tests_, {}, [&](const CountTest* test) {
        return std::pair(is_removed(test), std::abs(test->residual));
    });
    means_.resize(fit.size());
    fit.compute_expected_counts(means_);
    const auto get_observation = [&](std::size_t i) {
        return Observation{fit.get_counts()[sorted_tests_[i]->index], means_[sorted_tests_[i]->index]};
    };
    const auto compute_test_log_p = [&](std::size_t i, const GridFit& others) {
        return compute_log_p(get_observation(i), sorted_tests_[i]->residual, others, fit.get_kept_count(), log_prior);
    };
    prefix_fits_.assign(1, fit_others(fit, means_, excluded_indices_));
    for (std::size_t i = 1; i < sorted_tests_.size(); ++i)
        prefix_fits_.push_back(merge_fits(prefix_fits_.back(), fit_count(get_observation(i - 1))));

    // As in Rosner's (1983) generalized ESD test, the outliers start at the least extreme removed count that is
    // significant without the more extreme ones. The p-value is multiplied by the number of combinations of those
    // counts.
    const auto other_count = static_cast<float>(fit.get_observed_count() - 1);
    std::size_t first_outlier =
        sorted_tests_.size() - static_cast<std::size_t>(std::ranges::count_if(sorted_tests_, is_removed));
    float log_combinations = 0;
    for (; first_outlier < sorted_tests_.size(); ++first_outlier) {
        log_combinations = 0;
        for (std::size_t k = 1; k < sorted_tests_.size() - first_outlier; ++k)
            log_combinations += vector_log((other_count + 1 - static_cast<float>(k)) / static_cast<float>(k));
        const float log_p = log_combinations + compute_test_log_p(first_outlier, prefix_fits_[first_outlier]);
        if (log_p < compute_removal_log_p(fit.get_model())) break;
    }
    const auto raise_p_value = [&](std::size_t i, const GridFit& others, float log_penalty) {
        float& log_p = sorted_tests_[i]->log_p;
        log_p = vector_max(log_p, vector_min(compute_test_log_p(i, others) + log_penalty, 0.0F));
    };
    for (std::size_t i = first_outlier; i < sorted_tests_.size(); ++i)
        raise_p_value(i, prefix_fits_[first_outlier], log_combinations);
    GridFit suffix{};
    for (std::size_t i = first_outlier; i-- > 0;) {
        const bool is_last = i + 1 == first_outlier;
        raise_p_value(i, is_last ? prefix_fits_[i] : merge_fits(prefix_fits_[i], suffix), 0);
        if (i == 0) break;
        const GridFit count_fit = fit_count(get_observation(i));
        suffix = is_last ? count_fit : merge_fits(suffix, count_fit);
    }
}

std::array<PerDispersion, 2> CountBound::compute_likelihoods(const FeatureFit& fit) {
    excluded_indices_.clear();
    for (std::uint32_t index = 0; index < fit.size(); ++index) {
        if (fit.is_removed(index)) excluded_indices_.push_back(index);
    }
    if (excluded_indices_.empty()) {
        std::uint32_t highest = 0;
        const auto make_sort_key = [&](std::uint32_t index) {
            return std::pair(fit.is_kept(index), fit.get_residuals()[index]);
        };
        for (std::uint32_t index = 1; index < fit.size(); ++index)
            highest = make_sort_key(index) > make_sort_key(highest) ? index : highest;
        excluded_indices_.push_back(highest);
    }
    means_.resize(fit.size());
    fit.compute_expected_counts(means_);
    GridFit merged = fit_others(fit, means_, excluded_indices_);
    PerDispersion outlier_likelihood = compute_adjusted_likelihood(merged);
    for (const std::uint32_t index : excluded_indices_) {
        const float count = fit.get_counts()[index];
        const float log_density = compute_log_outlier_density(fit.get_model().outlier_fraction, fit.size()) -
                                  vector_log(count + 1) - compute_log_normalizer(count);
        for (float& value : outlier_likelihood) value += log_density;
        merged = merge_fits(merged, fit_count({count, means_[index]}));
    }
    return {compute_adjusted_likelihood(merged), outlier_likelihood};
}

}  // namespace iloo::moderated
