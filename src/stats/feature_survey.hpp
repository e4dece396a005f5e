#pragma once

#include <cstdint>
#include <vector>

#include "iloo/column_totals.hpp"

namespace iloo {

/// At this ratio to the median depth, Poisson noise dominates most features that the other samples measure well.
inline constexpr float max_shallow_depth_ratio = 0.05F;

/// Whether a library is both shallow relative to the median sample and small in absolute terms.
inline bool is_failed_library(double relative_depth, std::uint64_t reads) {
    return relative_depth <= max_shallow_depth_ratio && reads < 500'000;
}

/// Selects features by their counts alone, so that no result depends on the order of the rows or columns.
class FeatureSurvey {
public:
    FeatureSurvey(CountView counts, const ColumnTotals& totals, unsigned threads);

    /// Returns each sample's mean non-missing count, divided by the median of that mean over the samples.
    const std::vector<float>& get_relative_depths() const { return depths_; }
    bool has_failed(std::size_t sample) const { return inverse_depths_[sample] == 0; }

    /// Returns a pseudorandom sample of the features whose mean count is positive and in [min_mean, max_mean).
    std::vector<std::size_t> draw_features(std::size_t max_size, float min_mean, float max_mean) const;
    /// Returns the features with the highest mean counts, in descending order of the mean.
    std::vector<std::size_t> select_highest_mean(std::size_t max_size) const;
    /// Returns the features that vary most among the non-failed samples, in descending order of variance. They include
    /// the markers of any group or sample, regardless of the labels.
    std::vector<std::size_t> select_most_variable() const;

private:
    struct Entry {
        float mean;
        std::uint32_t hash;
    };
    std::vector<float> depths_;
    std::vector<float> inverse_depths_;
    std::vector<Entry> entries_;
    std::vector<float> variances_;       ///< The variance of each feature's log counts.
    std::vector<float> max_deviations_;  ///< Each feature's maximum log count minus its mean log count.
};

}  // namespace iloo
