#include "iloo/normalize.hpp"

#include <gtest/gtest.h>

#include "iloo/error.hpp"
#include "support.hpp"

// cli/test_against_r.py compares the normalization factors with those of edgeR and DESeq2.

namespace iloo {
namespace {

TEST(Normalize, ExcludesMissingCountsFromLibrarySizes) {
    const CountMatrix counts = CountMatrix(test::Rows{{max_count, 2, missing_count}, {max_count, 4, 6}});
    const Scaling scaling = normalize(counts.view());
    EXPECT_EQ(scaling.library_sizes, (std::vector<std::uint64_t>{8'589'934'588, 6, 6}));
    EXPECT_DOUBLE_EQ(scaling.depth, 8'589'934'600.0 / 3);
    EXPECT_TRUE(scaling.has_missing);
}

TEST(Normalize, RoundsNormalizedCountsHalfToEven) {
    // The first three rows set the size factors to 1/2 and 2. The last row normalizes to 0 and 2.5.
    const CountMatrix counts = CountMatrix(test::Rows{{1, 4}, {1, 4}, {1, 4}, {0, 5}});
    const Scaling scaling = normalize(counts.view(), {Normalization::median_ratio});
    EXPECT_EQ(scaling.factors, (std::vector{0.5, 2.0}));
    EXPECT_EQ(scaling.depth, (6 + 8) / 2);
}

TEST(Normalize, IsIndependentOfThreadCount) {
    test::RandomGenerator random(6);
    const CountMatrix counts = CountMatrix(random.draw_clean_counts(3000, random.draw_size_factors(70, 5)));
    for (const auto method : {Normalization::tmm, Normalization::median_ratio}) {
        EXPECT_EQ(normalize(counts.view(), {method, 1}).factors, normalize(counts.view(), {method, 5}).factors);
    }
}

TEST(Normalize, RejectsEmptySamples) {
    const CountMatrix with_empty_sample = CountMatrix(test::Rows{{1, 0, 3}, {4, 0, 6}});
    EXPECT_THROW(normalize(with_empty_sample.view(), {Normalization::tmm}), DataError);
    EXPECT_THROW(normalize(with_empty_sample.view(), {Normalization::median_ratio}), DataError);
    EXPECT_THROW(normalize(CountMatrix(test::Rows{{0, 0, 0}}).view()), Error);
}

}  // namespace
}  // namespace iloo
