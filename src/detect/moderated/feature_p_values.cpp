#include "detect/moderated/feature_p_values.hpp"

#include "core/parallel.hpp"
#include "iloo/q_values.hpp"
#include "stats/strata.hpp"
#include "stats/tails.hpp"

namespace iloo::moderated {

bool FeatureTester::test_feature(const ModeratedModel& model, std::span<const Count> row,
                                 std::span<const std::size_t> columns, TestedFeature& result) {
    auto& [fit, tests] = result;
    if (!fit.load(model, row, columns)) return false;
    search_.remove_outliers(fit, tests);
    if (const auto& prior = fit.get_stratum().dispersion_prior) bound_.apply(fit, *prior, tests);
    for (CountTest& test : tests) {
        if (fit.get_stratum_index() < first_expressed_stratum && test.residual > 0)
            test.log_p /= model.low_count_inflation_factors[test.index];
        if (model.is_uncallable[test.index]) test.log_p = vector_max(test.log_p, callable_log_p);
    }
    return true;
}

std::vector<float> estimate_low_count_inflation(const ModeratedModel& model, CountView counts,
                                                std::span<const std::size_t> features, unsigned threads) {
    const auto indices =
        parallel_collect<std::uint32_t>(Blocks{features.size(), 64}, threads, [&](Block block, auto& block_indices) {
            FeatureTester tester;
            TestedFeature result;
            for (const std::size_t feature : features.subspan(block.begin, block.size())) {
                if (!tester.test_feature(model, counts.row(feature), model.fitted_samples, result)) continue;
                for (const CountTest& test : result.tests) {
                    if (test.log_p < small_log_p && test.residual > 0) block_indices.push_back(test.index);
                }
            }
        });
    std::vector<float> factors(model.fitted_samples.size());
    for (const std::uint32_t index : indices) factors[index] += 1;
    const auto test_count = static_cast<float>(features.size());
    const float expected_outlier_count = test_count * model.outlier_fraction / static_cast<float>(factors.size());
    for (float& factor : factors) factor = estimate_inflation_factor(factor, expected_outlier_count, test_count);
    return factors;
}

}  // namespace iloo::moderated
