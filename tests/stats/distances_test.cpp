#include "stats/distances.hpp"

#include <gtest/gtest.h>

namespace iloo::stats {
namespace {

TEST(ClippedDistance, ClipsEachTermAndSkipsNan) {
    constexpr std::array left = {0.25F, -1.5F, 9.0F, NAN}, right = {0.0F, 0.0F, 0.0F, 0.0F};
    EXPECT_EQ(compute_clipped_distance<1>(left, right.data(), 3), 0.25 + 1.5 + 3);
    EXPECT_EQ(compute_clipped_distance<2>(left, right.data(), 2, 0.5F), 0 + 1 + 4);
}

TEST(AverageLinkage, MatchesHclust) {
    // R: hclust(dist(c(0, 1, 5, 11)), "average")$height
    std::vector<float> heights;
    for (const Merge merge : average_linkage({0, 1, 5, 11, 1, 0, 4, 10, 5, 4, 0, 6, 11, 10, 6, 0}, 4))
        heights.push_back(merge.height);
    EXPECT_EQ(heights, (std::vector{1.0F, 4.5F, 9.0F}));
}

}  // namespace
}  // namespace iloo::stats
