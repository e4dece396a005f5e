#include "stats/box_cox.hpp"

#include <gtest/gtest.h>

#include <random>

namespace iloo::stats {
namespace {

TEST(BoxCox, MatchesItsDefinition) {
    // R: (2^0.25 - 1) / 0.25 - 0.25 * 0.1 / 2
    EXPECT_NEAR(apply_box_cox(std::log(2.0F), 0.1F, 0.25F), 0.744328, 1e-4);
}

TEST(BoxCox, NewtonStepsConvergeToTheNormalizingPower) {
    constexpr float true_lambda = 0.2F, deviation = 0.4F;
    std::mt19937 random(1);
    std::vector<float> log_ratios(200'000);
    for (float& value : log_ratios)
        value = std::log1p(true_lambda * std::normal_distribution(0.0F, deviation)(random)) / true_lambda;
    float lambda = 0;
    for (int iteration = 0; iteration < 10; ++iteration) {
        NewtonSums sums = box_cox_prior;
        for (const float log_ratio : log_ratios) {
            const float z = apply_box_cox(log_ratio, 0, lambda) / deviation;
            sums.add(compute_newton_terms((z * z - 3) * z, deviation));
        }
        lambda = sums.update_lambda(lambda);
    }
    EXPECT_NEAR(lambda, true_lambda, 0.02);
}

}  // namespace
}  // namespace iloo::stats
