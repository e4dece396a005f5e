#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "iloo/model.hpp"
#include "iloo/q_values.hpp"

namespace iloo {

enum class Direction : std::uint8_t { low, high };

struct Outlier {
    std::uint32_t feature;
    std::uint32_t sample;
    Direction direction;

    auto operator<=>(const Outlier&) const = default;
};

struct SampleCallCounts {
    std::uint64_t tested = 0;
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    std::uint64_t count_outliers() const { return high + low; }
    double compute_outlier_rate() const {
        return tested > 0 ? static_cast<double>(count_outliers()) / static_cast<double>(tested) : 0;
    }
};

/// The calls of either method. They hold no statistics, which would take ten times the memory of the counts:
/// `describe_feature` computes those on demand.
struct Results {
    Options options;                         ///< The options of the test.
    std::vector<std::size_t> features;       ///< The features that were selected for testing.
    std::vector<Outlier> outliers;           ///< Sorted by feature, then by sample.
    std::vector<std::size_t> first_outlier;  ///< The offset of each feature in `outliers`, then their number.
    std::vector<SampleCallCounts> samples;
    std::vector<QValues> q_values;  ///< Moderated: one for the study or, against a reference, one for each sample.

    std::span<const Outlier> get_outliers(std::size_t feature) const {
        return std::span(outliers).subspan(first_outlier[feature], first_outlier[feature + 1] - first_outlier[feature]);
    }
    std::vector<std::size_t> list_flagged_features() const;
};

/// Tests the data that the model was fitted to.
Results find_outliers(const Model& model, const Dataset& data, const Options& options = {});

}  // namespace iloo
