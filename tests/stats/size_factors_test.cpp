#include "stats/size_factors.hpp"

#include <gtest/gtest.h>

#include <array>

namespace iloo::stats {
namespace {

TEST(MedianOfRatios, MatchesDeseq2) {
    // DESeq2's estimateSizeFactorsForMatrix, for the second of three samples. One feature has a zero in another sample.
    constexpr std::array counts = {25.0, 30.0, 90.0, 100.0, 400.0};
    constexpr std::array geometric_means = {12.599210, 26.495431, 50.132979, 78.297353, 175.441064};
    const auto get_ratio = [&](std::size_t i) { return counts[i] / geometric_means[i]; };
    EXPECT_NEAR(MedianOfRatios<double>().estimate(counts.size(), get_ratio), 1.79522544, 1e-7);
}

TEST(MedianOfRatios, SkipsUndefinedRatiosAndAveragesLogarithms) {
    constexpr std::array ratios = {0.0F, NAN, 2.0F, 8.0F};
    const auto get_ratio = [&](std::size_t i) { return ratios[i]; };
    MedianOfRatios<float> estimator;
    EXPECT_EQ(estimator.estimate(4, get_ratio), 4);
    EXPECT_EQ(estimator.estimate(2, get_ratio, -1), -1);
}

}  // namespace
}  // namespace iloo::stats
