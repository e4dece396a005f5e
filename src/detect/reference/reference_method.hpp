#pragma once

#include <span>

#include "iloo/describe.hpp"

// Tests new samples against a saved cohort, each independently of the others.

namespace iloo::cohort {

/// Projects each sample, sets its verdict, and tests its `results.features`. `diagnosis` must hold the library sizes.
void test_samples(ReferenceModel& model, CountView counts, const Options& options, Diagnosis& diagnosis,
                  Results& results);

/// Fills in `statistics`, whose `sample` and `count` members must already be set.
void describe_feature(const ReferenceModel& model, const Results& results, std::size_t feature,
                      std::span<CountStatistics> statistics);

}  // namespace iloo::cohort
