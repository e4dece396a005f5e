#pragma once

#include "iloo/results.hpp"

namespace iloo {

/// As in George et al. (2015), an accuracy is the fraction of features in which every count is classified correctly.
/// A score is NaN if its denominator is 0.
struct Scores {
    double total_accuracy;
    double outlier_accuracy;      ///< The accuracy among the features with a true outlier.
    double non_outlier_accuracy;  ///< The accuracy among the features without one.
    double precision;             ///< True positives / flagged counts.
    double recall;                ///< True positives / true outliers.
};

/// `flags` is 1 for each flagged count. `truth` must be sorted and have no duplicates; its directions are ignored.
Scores score_calls(CountView flags, std::span<const Outlier> truth);

}  // namespace iloo
