#include <gtest/gtest.h>

#include "support.hpp"

namespace iloo {
namespace {

Analysis run_moderated_method(const Dataset& data, const Options& options) {
    return test::analyse_as_one_group(data, options);
}

std::vector<CountStatistics> collect_statistics(const Dataset& data, const Analysis& analysis) {
    std::vector<CountStatistics> all_statistics, row_statistics;
    for (std::size_t feature = 0; feature < data.features.size(); ++feature) {
        describe_feature(data, analysis, feature, Scope::all_counts, row_statistics);
        all_statistics.append_range(row_statistics);
    }
    return all_statistics;
}

TEST(DetectModerated, IsCalibratedOnCleanCounts) {
    test::RandomGenerator random(11);
    for (const std::size_t sample_count : {3, 7, 40}) {
        const Dataset data = test::to_dataset(
            random.draw_clean_counts(90'000 / sample_count, random.draw_size_factors(sample_count, 4)));
        for (const bool uses_factors : {false, true}) {
            const Analysis analysis = run_moderated_method(data, {.factors = uses_factors, .threads = 2});
            double tested_count = 0, significant_count = 0;
            for (const CountStatistics& statistics : collect_statistics(data, analysis)) {
                tested_count += statistics.tested ? 1 : 0;
                significant_count += statistics.tested && statistics.log_probability < std::log(0.002) ? 1 : 0;
            }
            EXPECT_NEAR(significant_count / tested_count / 0.002, 1, 0.45) << sample_count << " " << uses_factors;
            EXPECT_LE(analysis.results.outliers.size(), 2U);
        }
    }
}

TEST(DetectModerated, AppliesBenjaminiHochbergProcedure) {
    test::RandomGenerator random(12);
    for (const bool uses_factors : {false, true}) {
        auto rows = random.draw_clean_counts(2000, random.draw_size_factors(9, 3));
        for (auto& row : rows) {
            for (Count& count : row)
                count = random.draw_bernoulli(0.01) ? missing_count : count * (random.draw_bernoulli(0.01) ? 6 : 1);
        }
        const Dataset data = test::to_dataset(rows);
        const Analysis analysis = run_moderated_method(data, {.false_discovery_rate = 0.1, .factors = uses_factors});
        auto all_statistics = collect_statistics(data, analysis);
        std::erase_if(all_statistics, [](const CountStatistics& statistics) { return !statistics.tested; });
        std::ranges::sort(all_statistics, {},
                          [](const CountStatistics& statistics) { return statistics.log_probability; });
        double q_value = 1;
        std::size_t outlier_count = 0;
        for (std::size_t rank = all_statistics.size(); rank > 0; --rank) {
            const CountStatistics& statistics = all_statistics[rank - 1];
            q_value = std::min(q_value, std::exp(statistics.log_probability) *
                                            static_cast<double>(all_statistics.size()) / static_cast<double>(rank));
            ASSERT_EQ(statistics.outlier, q_value <= 0.1);
            ASSERT_NEAR(std::exp(statistics.log_q_value), q_value, q_value < 0.3 ? 0.01 * q_value : 0.15);
            outlier_count += statistics.outlier ? 1 : 0;
        }
        EXPECT_EQ(outlier_count, analysis.results.outliers.size());
        EXPECT_GT(outlier_count, 80U);
    }
}

TEST(DetectModerated, DetectsMutuallyMaskingOutliers) {
    test::RandomGenerator random(13);
    for (const auto& [sample_count, injected_count] : {std::pair(8U, 2U), std::pair(12U, 3U), std::pair(200U, 12U)}) {
        const std::vector<double> size_factors(sample_count, 1);
        auto rows = random.draw_clean_counts(1200, size_factors);
        std::vector<Outlier> expected;
        for (std::uint32_t j = 0; j < sample_count; ++j)
            rows[0][j] = random.draw_count(j < injected_count ? 20'000 : 1000, 0.01);
        expected.reserve(injected_count);
        for (std::uint32_t j = 0; j < injected_count; ++j) expected.push_back({0, j, Direction::high});
        const Dataset data = test::to_dataset(rows);
        for (const bool uses_factors : {false, true}) {
            auto actual = run_moderated_method(data, {.factors = uses_factors}).results.outliers;
            std::erase_if(actual, [](Outlier outlier) { return outlier.feature > 0; });
            EXPECT_EQ(actual, expected) << sample_count << " " << uses_factors;
        }
    }
}

}  // namespace
}  // namespace iloo
