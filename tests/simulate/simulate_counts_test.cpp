#include "iloo/simulate_counts.hpp"

#include <gtest/gtest.h>

#include "iloo/score_calls.hpp"
#include "support.hpp"

namespace iloo {
namespace {

struct Moments {
    double mean = 0;
    double variance = 0;
};

Moments compute_moments(const std::vector<double>& values) {
    Moments moments;
    const auto size = static_cast<double>(values.size());
    for (const double value : values) moments.mean += value / size;
    for (const double value : values) moments.variance += std::pow(value - moments.mean, 2) / (size - 1);
    return moments;
}

TEST(SimulateCounts, HasSpecifiedMeansAndVariances) {
    for (const double dispersion : {0.0, 1e-8, 0.02, 0.6, 1.8}) {
        const std::vector<double> size_factors = {0.05, 1, 100, 1e4};
        const Simulation simulation = simulate_counts({.replicates = 4,
                                                       .features = 40'000,
                                                       .seed = 1,
                                                       .outlier_fraction = 0,
                                                       .means = {30},
                                                       .dispersions = {dispersion},
                                                       .size_factors = size_factors});
        for (std::size_t j = 0; j < size_factors.size(); ++j) {
            std::vector<double> column;
            for (const auto& row : test::to_rows(simulation.counts)) column.push_back(row[j]);
            const double mean = 30 * size_factors[j];
            const double variance = mean + dispersion * mean * mean;
            EXPECT_NEAR(compute_moments(column).mean, mean, 4 * std::sqrt(variance / 40'000)) << dispersion;
            EXPECT_NEAR(compute_moments(column).variance / variance, 1, 0.04 + 0.03 * dispersion) << dispersion;
        }
    }
}

TEST(SimulateCounts, DrawsDispersionsFromPublishedGammaDistribution) {
    const Simulation simulation = simulate_counts({.replicates = 300,
                                                   .features = 3000,
                                                   .dispersion_per = DispersionPer::feature,
                                                   .outlier_fraction = 0,
                                                   .means = {1e4},
                                                   .size_factors = {1}});
    std::vector<double> dispersions;
    for (const auto& row : test::to_rows(simulation.counts)) {
        const auto [mean, variance] = compute_moments({row.begin(), row.end()});
        dispersions.push_back((variance - mean) / (mean * mean));
    }
    EXPECT_NEAR(compute_moments(dispersions).mean, 0.21 * 1.73, 0.05);
    std::ranges::sort(dispersions);
    EXPECT_NEAR(dispersions[1500], 0.0428, 0.012);  // The expected value is R's qgamma(0.5, 0.21, scale = 1.73)
}

TEST(SimulateCounts, InjectsOneOutlierIntoTenPercentOfRetainedFeatures) {
    const auto clean_rows = test::to_rows(simulate_counts({.replicates = 7, .seed = 2, .outlier_fraction = 0}).counts);
    const Simulation simulation = simulate_counts({.replicates = 7, .seed = 2, .threads = 3});
    auto rows = test::to_rows(simulation.counts);
    EXPECT_NEAR(static_cast<double>(simulation.true_outliers.size()), 0.1 * static_cast<double>(rows.size()), 0.5);
    for (const auto [feature, sample, direction] : simulation.true_outliers) {
        const double fold_change = rows[feature][sample] / static_cast<double>(std::ranges::max(clean_rows[feature]));
        EXPECT_TRUE(fold_change >= 5 && fold_change <= 20) << fold_change;
        rows[feature][sample] = clean_rows[feature][sample];
    }
    EXPECT_TRUE(rows == clean_rows);
    for (const auto& row : clean_rows) ASSERT_GT(std::accumulate(row.begin(), row.end(), 0U), 3U);
}

TEST(ScoreCalls, CountsFeatureAsCorrectOnlyIfAllCallsAreCorrect) {
    const CountMatrix flags = CountMatrix({{1, 0, 0}, {1, 1, 0}, {0, 0, 0}, {0, 0, 1}, {0, missing_count, 0}});
    const std::vector<Outlier> truth = {{0, 0, Direction::high}, {1, 0, Direction::high}, {2, 2, Direction::high}};
    const Scores scores = score_calls(flags.view(), truth);
    EXPECT_DOUBLE_EQ(scores.total_accuracy, 2.0 / 5);
    EXPECT_DOUBLE_EQ(scores.outlier_accuracy, 1.0 / 3);
    EXPECT_DOUBLE_EQ(scores.non_outlier_accuracy, 1.0 / 2);
    EXPECT_DOUBLE_EQ(scores.precision, 2.0 / 4);
    EXPECT_DOUBLE_EQ(scores.recall, 2.0 / 3);
}

}  // namespace
}  // namespace iloo
