#include "stats/tails.hpp"

#include <gtest/gtest.h>

namespace iloo::stats {
namespace {

// The expected values are from R.

TEST(Tails, StudentMatchesPt) {
    EXPECT_NEAR(compute_student_log_p(3, 30), -5.2232, 0.01);
    EXPECT_NEAR(compute_student_log_p(-6, 5), -6.2947, 0.02);
    EXPECT_NEAR(compute_student_log_p(20, 10), -19.9596, 0.1);
}

TEST(Tails, CountTailsApproximatePpoisAndPnbinom) {
    EXPECT_NEAR(compute_poisson_log_p(40, 20), -9.1483, 0.3);
    EXPECT_NEAR(compute_poisson_log_p(5, 20), -8.8470, 0.3);
    EXPECT_NEAR(compute_negative_binomial_log_p(80, 20, 0.1F, 1e5F), -14.2115, 0.6);
}

TEST(NegativeBinomial, MatchesDnbinomAndEdgeRDeviance) {
    for (const auto [count, log_probability, half_deviance] :
         {std::array{0.0, -10.986123, 10.986123}, {7.0, -4.479507, 2.306974}, {300.0, -93.944999, 88.448836}}) {
        EXPECT_NEAR(compute_log_probability(count, {20, 0.1}), log_probability, 1e-5);
        EXPECT_NEAR(compute_half_deviance(count, {20, 0.1}), half_deviance, 1e-5);
        EXPECT_NEAR(compute_half_deviance(static_cast<float>(count), 20, 0.1F), half_deviance, 1e-3);
    }
}

TEST(GenomicControl, CorrectsOnlyAnExcessOfSmallPValues) {
    EXPECT_EQ(estimate_inflation_factor(34, 0, 10'000), 1);
    // log(exp(-5) / 2) / log((400 - sqrt(400)) / 10000)
    EXPECT_NEAR(estimate_inflation_factor(400, 0, 10'000), 1.7409, 1e-3);
}

}  // namespace
}  // namespace iloo::stats
