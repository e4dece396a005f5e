#include "stats/order_statistics.hpp"

#include <gtest/gtest.h>

#include "support.hpp"

namespace iloo {
namespace {

TEST(RankSelector, AgreesWithSorting) {
    test::RandomGenerator random(1);
    stats::RankSelector<double> double_selector;
    stats::RankSelector<float> float_selector;
    for (int trial = 0; trial < 1500; ++trial) {
        std::vector<double> values(static_cast<std::size_t>(random.draw_log_uniform(1, 5000)));
        const double max_magnitude = random.draw_log_uniform(1, 1e5);
        for (double& value : values) value = std::floor(random.draw_uniform(-max_magnitude, max_magnitude));
        auto sorted = values;
        std::ranges::sort(sorted);
        if (random.draw_bernoulli(0.1)) values = sorted;
        const std::size_t rank = random.draw_bernoulli(0.1) ? values.size() - 1 : random.draw_index(values.size());
        const std::pair expected(sorted[rank], sorted[std::min(rank + 1, values.size() - 1)]);
        ASSERT_EQ(double_selector.select_pair(values, rank), expected) << trial;
        ASSERT_EQ(float_selector.at(std::vector<float>(values.begin(), values.end()), rank), expected.first) << trial;
    }
}

TEST(RankSelector, QuantilesMatchR) {
    const std::vector<double> values = {9, 1, 4, 16, 25, 36};
    EXPECT_EQ(stats::RankSelector<double>().quantile(values, 0.75), 22.75);
    EXPECT_EQ(stats::median(values), 12.5);
}

}  // namespace
}  // namespace iloo
