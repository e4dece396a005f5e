#include "stats/log_transform.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace iloo::stats {
namespace {

TEST(LogTransform, MatchesTheStandardLibraryAndInverts) {
    for (const float count : {1.0F, 30.0F, 4e6F}) {
        EXPECT_NEAR(to_log_count(count, 2), std::log(count / 2 + 1.5), 1e-5);
        EXPECT_NEAR(to_log_count(count, 2, 1), std::log1p(count / 2), 1e-5);
        EXPECT_NEAR(to_count(to_log_count(count, 2)), count / 2, 1e-4 * count);
    }
}

TEST(LogTransform, PredictsThePoissonVariance) {
    // R: var(log(qpois(ppoints(1e5), 50) + 1.5)). The delta method is accurate to a few percent here.
    EXPECT_NEAR(predict_variance(to_log_count(50, 1), 0, 1), 0.019398, 0.0007);
}

}  // namespace
}  // namespace iloo::stats
