#pragma once

#include "iloo/describe.hpp"

// The iterative leave-one-out method of George et al. (2015), applied to each group separately.

namespace iloo::classic {

/// Tests `results.features`, and sets `results.outliers` and the number of tested counts of each sample.
void test_features(const Model& model, CountView counts, unsigned threads, Results& results);

/// Completes `statistics`, whose elements must have `sample` and `count` set and be sorted by sample.
void describe_feature(const Model& model, CountView counts, std::size_t feature, std::span<CountStatistics> statistics);

}  // namespace iloo::classic
