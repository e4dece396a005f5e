#include <gtest/gtest.h>

#include "reference/classic.hpp"
#include "support.hpp"

namespace iloo {
namespace {

std::vector<Count> draw_edge_case_row(test::RandomGenerator& random, std::size_t sample_count) {
    const std::size_t scenario = random.draw_index(6);
    const double mean = scenario == 0   ? random.draw_log_uniform(0.01, 2)  // Most counts are 0.
                        : scenario == 1 ? random.draw_log_uniform(1e7, 4e9)
                                        : random.draw_log_uniform(1, 1e5);
    const double dispersion = scenario == 2 ? 0 : random.draw_log_uniform(1e-4, 5);  // Scenario 2 is Poisson.
    std::vector<Count> row(sample_count);
    for (Count& count : row) count = random.draw_count(mean, dispersion);
    if (scenario == 3) {
        for (Count& count : row) count = row[random.draw_index(2)];  // Creates ties.
    }
    for (std::size_t injected_count = random.draw_index(4); injected_count > 0; --injected_count) {
        row[random.draw_index(sample_count)] = random.draw_count(mean * random.draw_log_uniform(0.02, 50), 0);
    }
    for (std::size_t missing_value_count = random.draw_bernoulli(0.2) ? random.draw_index(sample_count) + 1 : 0;
         missing_value_count > 0; --missing_value_count) {
        row[random.draw_index(sample_count)] = missing_count;
    }
    return row;
}

Analysis run_classic_method(const Dataset& data, double depth, unsigned threads = 1) {
    return test::analyse_as_one_group(
        data, {.method = Method::classic, .min_samples = 3, .depth = depth, .threads = threads});
}

void expect_matches_reference(const test::Rows& rows, double depth, std::size_t& outlier_count) {
    const Dataset data = test::to_dataset(rows);
    const Analysis analysis = run_classic_method(data, depth, 3);
    const Results& results = analysis.results;
    auto next_outlier = results.outliers.begin();
    std::vector<CountStatistics> row_statistics;
    std::vector<std::uint64_t> tested_counts(data.samples.size());
    for (std::size_t feature = 0; feature < rows.size(); ++feature) {
        SCOPED_TRACE(testing::Message() << "depth " << depth << ", row " << testing::PrintToString(rows[feature]));
        const auto expected_results = reference::run_classic_test(rows[feature], depth);
        describe_feature(data, analysis, feature, Scope::all_counts, row_statistics);
        for (const CountStatistics& statistics : row_statistics)
            ASSERT_EQ(statistics.tested, expected_results.contains(statistics.sample));
        for (const auto& [sample, expected_result] : expected_results) {
            const bool is_listed = next_outlier != results.outliers.end() && next_outlier->feature == feature &&
                                   next_outlier->sample == sample;
            ASSERT_EQ(is_listed, expected_result.outlier) << "sample " << sample;
            next_outlier += is_listed ? 1 : 0;
            ++tested_counts[sample];
            const auto expected = static_cast<double>(expected_result.log_probability);
            ASSERT_EQ(row_statistics[sample].round, expected_result.round);
            ASSERT_NEAR(row_statistics[sample].log_probability, expected, 1e-7 * (1 - expected));
        }
    }
    EXPECT_TRUE(next_outlier == results.outliers.end());
    EXPECT_TRUE(std::ranges::equal(results.samples, tested_counts, {}, &SampleCallCounts::tested));
    outlier_count += results.outliers.size();
}

TEST(DetectClassic, MatchesReferenceImplementation) {
    test::RandomGenerator random(2);
    std::size_t outlier_count = 0;
    for (const std::size_t sample_count : {3, 4, 5, 6, 8, 9, 13, 31, 32, 33, 70, 257, 2000}) {
        for (const double depth : {30.0, 2e3, 1e6, 4e7, 1e11}) {
            test::Rows rows(sample_count > 1000 ? 2 : 2400 / sample_count);
            for (auto& row : rows) row = draw_edge_case_row(random, sample_count);
            ASSERT_NO_FATAL_FAILURE(expect_matches_reference(rows, depth, outlier_count));
        }
    }
    EXPECT_GT(outlier_count, 10'000U);
}

// The screening bound is most likely to miss an outlier whose probability is just below the cutoff 1 / depth.
TEST(DetectClassic, DetectsProbabilitiesJustBelowCutoff) {
    test::RandomGenerator random(3);
    std::size_t outlier_count = 0;
    for (int trial = 0; trial < 6000; ++trial) {
        const auto row = draw_edge_case_row(random, static_cast<std::size_t>(random.draw_log_uniform(3, 60)));
        const auto expected_results = reference::run_classic_test(row, INFINITY);
        if (expected_results.empty()) continue;
        const auto selected_result = std::next(expected_results.begin(),
                                               static_cast<std::ptrdiff_t>(random.draw_index(expected_results.size())));
        const auto log_p = static_cast<double>(selected_result->second.log_probability);
        if (log_p < -200) continue;
        ASSERT_NO_FATAL_FAILURE(expect_matches_reference({row}, std::exp(-log_p - 1e-4), outlier_count));
    }
    EXPECT_GT(outlier_count, 5000U);
}

TEST(DetectClassic, KeepsPrecisionAtNearZeroDispersion) {
    // The first three counts have mean 2^30 - 1 and variance 2^30, so the negative binomial size is 10^18.
    const Count mean = (1U << 30) - 1;
    const Dataset data = test::to_dataset({{mean - 32768, mean, mean + 32768, mean + 65536}});
    std::vector<CountStatistics> row_statistics;
    describe_feature(data, run_classic_method(data, 1e30), 0, Scope::all_counts, row_statistics);
    EXPECT_GT(row_statistics[3].dispersion, 0);
    // The expected value is R's dpois(2^30 - 1 + 65536, 2^30 - 1, log = TRUE).
    EXPECT_NEAR(row_statistics[3].log_probability, -13.31613607086, 1e-8);
}

TEST(DetectClassic, ReproducesFalseNegativesOfPublishedMethod) {
    const Dataset data = test::to_dataset({{0, 0, 0, 0, 0, 500}, {10, 12, 9, 11, 900, 950}, {10, 12, 9, 11, 10, 950}});
    EXPECT_EQ(run_classic_method(data, 1e6).results.outliers, (std::vector<Outlier>{{2, 5, Direction::high}}));
}

}  // namespace
}  // namespace iloo
