#include "detect/moderated/moderated_method.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/parallel.hpp"
#include "core/row_summary.hpp"
#include "detect/moderated/feature_p_values.hpp"
#include "stats/log_transform.hpp"

namespace iloo::moderated {
namespace {

/// Calls `visit(result, columns, is_included)` after testing the fitted samples, and again after each substitution of
/// duplicates. `is_included(index)` is true for the samples whose results come from that call.
template <class Visit>
void test_all_samples(const ModeratedModel& model, std::span<const Count> row, Visit visit) {
    thread_local FeatureTester tester;
    thread_local TestedFeature result;
    if (tester.test_feature(model, row, model.fitted_samples, result))
        visit(result, model.fitted_samples, [](std::size_t) { return true; });
    for (const auto& columns : model.substitutions) {
        if (tester.test_feature(model, row, columns, result))
            visit(result, columns, [&](std::size_t index) { return columns[index] != model.fitted_samples[index]; });
    }
}

struct Candidate {
    Outlier cell;
    float log_p;
};

Direction get_direction(const CountTest& test) { return test.residual > 0 ? Direction::high : Direction::low; }

/// Returns the approximate negative binomial dispersion φ at which a log count has this `variance`: φ = √(1 + 2 b) - 1,
/// where b = (variance - Poisson variance / size_factor) / log slope².
float convert_to_dispersion(float variance, float count, float size_factor) {
    const float biological_variance = vector_max(variance - compute_poisson_variance(count) / size_factor, 0.0F) /
                                      (compute_log_slope(count) * compute_log_slope(count));
    // The logarithm of a gamma variable has a variance of about φ + φ²/2.
    return vector_min(std::sqrt(1 + 2 * biological_variance) - 1, dispersion_grid.back());
}

void fill_statistics(CountStatistics& entry, const CountTest& test, const ModeratedModel& model,
                     const QValues& q_values) {
    const float size_factor = model.size_factors[entry.sample];
    entry.expected = test.expected;
    entry.tested = true;
    entry.outlier = test.log_p <= q_values.get_threshold();
    entry.is_ambiguous = test.is_ambiguous;
    entry.direction = get_direction(test);
    entry.dispersion = convert_to_dispersion(test.variance, test.expected / size_factor, size_factor);
    entry.log_probability = test.log_p;
    entry.log_q_value = q_values.compute_log_q(test.log_p);
}

}  // namespace

void test_features(const ModeratedModel& model, CountView counts, const Options& options, Results& results) {
    std::vector<std::vector<std::uint32_t>> test_counts_by_worker(options.threads);
    const auto blocks = Blocks::from_rows(results.features.size(), counts.sample_count(), 1 << 14);
    const auto candidates = parallel_collect<Candidate>(blocks, options.threads, [&](Block block, auto& output) {
        std::vector<std::uint32_t> sample_test_counts = std::move(test_counts_by_worker[block.worker]);
        sample_test_counts.resize(counts.sample_count());
        for (const std::size_t feature : std::span(results.features).subspan(block.begin, block.size())) {
            const auto row = counts.row(feature);
            if (!has_reads(row)) continue;
            test_all_samples(model, row, [&](const TestedFeature& result, const auto& columns, auto is_included) {
                for (std::size_t index = 0; index < columns.size(); ++index)
                    sample_test_counts[columns[index]] += is_included(index) && row[columns[index]] != missing_count;
                for (const CountTest& test : result.tests) {
                    if (test.log_p >= callable_log_p || !is_included(test.index)) continue;
                    output.push_back({{static_cast<std::uint32_t>(feature),
                                       static_cast<std::uint32_t>(columns[test.index]), get_direction(test)},
                                      test.log_p});
                }
            });
        }
        test_counts_by_worker[block.worker] = std::move(sample_test_counts);
    });

    std::uint64_t test_count = 0;
    for (const auto& worker_counts : test_counts_by_worker) {
        for (std::size_t j = 0; j < worker_counts.size(); ++j) {
            results.samples[j].tested += worker_counts[j];
            test_count += worker_counts[j];
        }
    }
    std::vector<float> log_p(candidates.size());
    std::ranges::transform(candidates, log_p.begin(), &Candidate::log_p);
    const QValues& q_values = results.q_values.emplace_back(std::move(log_p), test_count, options.false_discovery_rate);
    for (const Candidate& candidate : candidates) {
        if (candidate.log_p <= q_values.get_threshold()) results.outliers.push_back(candidate.cell);
    }
    std::ranges::sort(results.outliers);
}

void describe_feature(const ModeratedModel& model, const QValues& q_values, std::span<const Count> row,
                      std::span<CountStatistics> statistics) {
    if (!has_reads(row)) return;
    for (CountStatistics& entry : statistics) entry.expected = std::numeric_limits<double>::quiet_NaN();
    thread_local CountTester tester;
    thread_local std::vector<CountTest> tests;
    const auto find_entry = [&](std::size_t sample) -> CountStatistics* {
        if (statistics.size() == row.size()) return &statistics[sample];
        const auto match = std::ranges::lower_bound(statistics, sample, {}, &CountStatistics::sample);
        return match != statistics.end() && match->sample == sample ? &*match : nullptr;
    };
    test_all_samples(model, row, [&](const TestedFeature& result, const auto& columns, auto is_included) {
        const auto is_requested = [&](std::size_t index) {
            return is_included(index) && row[columns[index]] != missing_count && find_entry(columns[index]) != nullptr;
        };
        tests.clear();
        auto screened = result.tests.begin();
        for (std::uint32_t index = 0; index < columns.size(); ++index) {
            if (screened != result.tests.end() && screened->index == index) {
                ++screened;
            } else if (is_requested(index)) {
                tests.push_back({index});
            }
        }
        tester.test_counts(result.fit, tests);
        // A count that fails the screen is not called, so its reported p-value must not be callable.
        for (CountTest& test : tests) test.log_p = vector_max(test.log_p, callable_log_p);
        tests.append_range(result.tests);
        for (const CountTest& test : tests) {
            if (is_requested(test.index)) fill_statistics(*find_entry(columns[test.index]), test, model, q_values);
        }
    });
}

std::optional<FeatureEstimate> estimate_dispersion(const ModeratedModel& model, std::span<const Count> row) {
    thread_local FeatureTester tester;
    thread_local TestedFeature feature;
    thread_local CountBound bound;
    if (!tester.test_feature(model, row, model.fitted_samples, feature)) return std::nullopt;
    const FeatureFit& fit = feature.fit;
    float count_sum = 0, size_factor_sum = 0;
    for (std::size_t index = 0; index < fit.size(); ++index) {
        if (!fit.is_kept(index)) continue;
        count_sum += fit.get_counts()[index];
        size_factor_sum += fit.get_size_factor(index);
    }
    const float count = to_count(fit.get_mean_log_count());
    FeatureEstimate result{count_sum / size_factor_sum,
                           convert_to_dispersion(fit.compute_posterior_variance(), count, 1),
                           convert_to_dispersion(fit.get_trend_variance(), count, 1)};
    if (const auto& prior = fit.get_stratum().dispersion_prior) {
        PerDispersion log_weights = bound.compute_likelihoods(fit)[fit.get_removed_count() > 0 ? 1 : 0];
        FOR_EACH_DISPERSION(g) log_weights[g] += (*prior)[g];
        result.dispersion = dot_lanes(apply_softmax(log_weights).weights, dispersion_grid);
        result.prior_dispersion = dot_lanes(apply_softmax(*prior).weights, dispersion_grid);
    }
    return result;
}

}  // namespace iloo::moderated
