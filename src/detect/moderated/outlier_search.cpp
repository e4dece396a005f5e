#include "detect/moderated/feature_p_values.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "iloo/q_values.hpp"

namespace iloo::moderated {
namespace {

constexpr int max_rounds = 4;
/// In a large study, counts barely affect one another's predictions, so a round removes up to 1 + sample count /
/// `samples_per_removal` counts.
constexpr std::size_t samples_per_removal = 24;

/// Outliers that mask one another are at most a quarter of the counts. The most extreme has a residual of at least
/// `min_masked_z_score` trend standard deviations, each of them has at least `masked_residual_ratio` of that residual,
/// and no other count exceeds that ratio of the smallest of them.
constexpr float min_masked_z_score = 4;
constexpr float masked_residual_ratio = 0.6F;
constexpr std::size_t samples_per_masked_outlier = 4;

/// Among this many samples or fewer, one high count is hard to distinguish from another low count.
constexpr std::size_t max_coupled_samples = 3;
/// Two coupled counts are ambiguous below odds of 10 to 1, and tied below `max_tied_log_odds`.
constexpr float max_ambiguous_log_odds = 2.3F;
constexpr float max_tied_log_odds = 0.01F;

/// The probability that a count is removed from a feature that has no outlier.
constexpr float false_removal_rate = 0.004F;

/// At least half of each group, donor or batch must be kept, since a deviation that most of it shares is an effect.
bool can_remove(const FeatureFit& fit, std::size_t index, std::span<const CountTest> tests) {
    if (fit.get_kept_count() <= fit.get_removed_count() + 2) return false;
    return std::ranges::all_of(fit.get_model().labelings, [&](const Labeling& labeling) {
        const std::uint32_t level = labeling.level_indices[index];
        const auto removal_count = std::ranges::count_if(tests, [&](const CountTest& other) {
            return labeling.level_indices[other.index] == level && fit.is_removed(other.index);
        });
        return labeling.sizes[level] == 1 || 2 * (removal_count + 1) <= labeling.sizes[level];
    });
}

/// Returns true if the feature has few kept counts, or if the two samples share a small level.
bool are_coupled(const FeatureFit& fit, std::size_t index, std::size_t other) {
    return fit.get_kept_count() <= max_coupled_samples ||
           std::ranges::any_of(fit.get_model().labelings, [&](const Labeling& labeling) {
               return labeling.level_indices[index] == labeling.level_indices[other] &&
                      labeling.sizes[labeling.level_indices[index]] <= max_coupled_samples;
           });
}

/// If two coupled counts each make the other extreme, marks `test` as ambiguous. Only the more likely outlier remains
/// callable.
void resolve_ambiguity(const FeatureFit& fit, std::span<const CountTest> tests, CountTest& test) {
    if (!are_coupled(fit, test.index, test.index)) return;  // The count is not coupled with any other.
    for (const CountTest& other : tests) {
        if (other.residual * test.residual >= 0 ||
            other.log_likelihood_of_others < test.log_likelihood_of_others - max_ambiguous_log_odds)
            continue;
        if (!fit.is_kept(other.index) || !are_coupled(fit, test.index, other.index)) continue;
        test.is_ambiguous = true;
        // The high count wins a tie, so that the result is independent of the column order.
        const bool is_more_likely = test.log_likelihood_of_others - other.log_likelihood_of_others >
                                    (test.residual > 0 ? -max_tied_log_odds : max_tied_log_odds);
        if (!is_more_likely) test.log_p = vector_max(test.log_p, callable_log_p);
    }
}

/// Restores the counts that were extreme only relative to a count that is now removed. Returns true if there are any.
bool restore_nonsignificant(FeatureFit& fit, std::span<const CountTest> tests) {
    const std::size_t initial_removed_count = fit.get_removed_count();
    const float restoration_log_p = compute_removal_log_p(fit.get_model()) / 2;
    for (const CountTest& test : tests) {
        if (test.log_p > restoration_log_p && fit.is_removed(test.index)) fit.restore(test.index);
    }
    if (fit.get_removed_count() < initial_removed_count) fit.refit();
    return fit.get_removed_count() < initial_removed_count;
}

}  // namespace

float compute_removal_log_p(const ModeratedModel& model) {
    return vector_log(false_removal_rate / static_cast<float>(model.fitted_samples.size()));
}

void OutlierSearch::remove_outliers(FeatureFit& fit, std::vector<CountTest>& tests) {
    ambiguous_indices_.clear();
    test_screened_counts(fit, tests);
    for (int round = 0; round < max_rounds && !tests.empty(); ++round) {
        const bool has_changed = (round > 0 && restore_nonsignificant(fit, tests)) || remove_significant(fit, tests) ||
                                 remove_masked(fit, tests);
        if (!has_changed) break;
        test_screened_counts(fit, tests);
    }
}

void OutlierSearch::test_screened_counts(const FeatureFit& fit, std::vector<CountTest>& tests) {
    screened_indices_.clear();
    screened_indices_.reserve(fit.size());
    tests.clear();
    fit.screen_counts(min_z_score_, screened_indices_);
    for (const std::uint32_t index : screened_indices_) tests.push_back({index});
    tester_.test_counts(fit, tests);
    for (CountTest& test : tests) {
        if (fit.is_removed(test.index)) {
            test.is_ambiguous = std::ranges::contains(ambiguous_indices_, test.index);
        } else if (test.log_p < callable_log_p) {
            resolve_ambiguity(fit, tests, test);
        }
    }
}

/// Removes counts in descending order of the likelihood of the other counts, which determines which of two replicates
/// is the outlier. Returns true if any was removed.
bool OutlierSearch::remove_significant(FeatureFit& fit, std::span<const CountTest> tests) {
    const float removal_log_p = compute_removal_log_p(fit.get_model());
    candidates_.clear();
    for (const CountTest& test : tests) {
        if (test.log_p < removal_log_p && fit.is_kept(test.index)) candidates_.push_back(test);
    }
    std::ranges::stable_sort(candidates_, std::greater(), &CountTest::log_likelihood_of_others);
    const std::size_t initial_removed_count = fit.get_removed_count();
    for (const CountTest& test : candidates_) {
        if (fit.get_removed_count() - initial_removed_count > fit.size() / samples_per_removal) break;
        if (!can_remove(fit, test.index, tests)) continue;
        fit.remove(test.index, test.residual);
        if (test.is_ambiguous) ambiguous_indices_.push_back(test.index);
    }
    if (fit.get_removed_count() > initial_removed_count) fit.refit();
    return fit.get_removed_count() > initial_removed_count;
}

/// Removes several counts jointly, and returns true, if that raises the likelihood times the prior odds of that many
/// outliers.
bool OutlierSearch::remove_masked(FeatureFit& fit, std::span<const CountTest> tests) {
    float extreme_residual = 0;
    for (const CountTest& test : tests) {
        const float residual = fit.get_residuals()[test.index];
        if (fit.is_kept(test.index) && std::abs(residual) > std::abs(extreme_residual)) extreme_residual = residual;
    }
    if (extreme_residual * extreme_residual < min_masked_z_score * min_masked_z_score * fit.get_trend_variance())
        return false;
    candidates_.clear();
    float min_candidate_ratio = 1;
    float max_other_ratio = 0;
    for (std::uint32_t index = 0; index < fit.size(); ++index) {
        const float ratio = fit.is_kept(index) ? fit.get_residuals()[index] / extreme_residual : 0;
        if (ratio >= masked_residual_ratio) {
            candidates_.push_back({.index = index, .residual = fit.get_residuals()[index]});
            min_candidate_ratio = vector_min(min_candidate_ratio, ratio);
        } else {
            max_other_ratio = vector_max(max_other_ratio, ratio);
        }
    }
    const std::size_t candidate_count = candidates_.size();
    if (candidate_count < 2 ||
        samples_per_masked_outlier * (candidate_count + fit.get_removed_count()) > fit.get_observed_count() ||
        max_other_ratio > masked_residual_ratio * min_candidate_ratio)
        return false;

    const float initial_log_likelihood = fit.compute_log_likelihood();
    const float log_prior =
        static_cast<float>(candidate_count) * compute_log_outlier_density(fit.get_model().outlier_fraction, fit.size());
    std::ranges::copy_if(tests, std::back_inserter(candidates_),
                         [&](const CountTest& test) { return fit.is_removed(test.index); });
    std::size_t removal_count = 0;
    for (; removal_count < candidate_count && can_remove(fit, candidates_[removal_count].index, candidates_);
         ++removal_count)
        fit.remove(candidates_[removal_count].index, candidates_[removal_count].residual);
    if (removal_count == candidate_count) {
        fit.refit();
        if (fit.compute_log_likelihood() + log_prior > initial_log_likelihood) return true;
    }
    for (std::size_t i = 0; i < removal_count; ++i) fit.restore(candidates_[i].index);
    if (removal_count == candidate_count) fit.refit();
    return false;
}

}  // namespace iloo::moderated
