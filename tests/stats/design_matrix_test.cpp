#include "stats/design_matrix.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/indices.hpp"

namespace iloo::stats {
namespace {

TEST(DesignMatrix, GivesEachMissingLabelItsOwnLevel) {
    Covariate covariate;
    covariate.labels = {7, std::nullopt, 2, 7, std::nullopt};
    const Labeling labeling = encode_labels(covariate, make_indices(5));
    EXPECT_EQ(labeling.level_indices, (std::vector<std::uint32_t>{0, 1, 2, 0, 3}));
    EXPECT_EQ(count_replicated_samples(labeling), 2U);
    EXPECT_EQ(make_indicator(labeling, 0), (std::vector<float>{1, 0, 0, 1, 0}));
}

TEST(DesignMatrix, EncodesNumbersAsCosinesOfMidRanks) {
    Covariate covariate;
    covariate.numbers = {5, 1, NAN, 9, 5};
    const auto columns = encode_numbers(covariate, make_indices(5));
    ASSERT_EQ(columns.size(), 3U);
    // R: 0.6 * cos(2 * pi * (rank(numbers, na.last = "keep") - 0.5) / 4)
    constexpr std::array expected = {-0.6, 0.424264, 0.0, 0.424264, -0.6};
    for (std::size_t j = 0; j < expected.size(); ++j) EXPECT_NEAR(columns[1][j], expected[j], 1e-6);
    EXPECT_TRUE(encode_numbers(covariate, make_indices(3)).empty());
}

}  // namespace
}  // namespace iloo::stats
