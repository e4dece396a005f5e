#pragma once

#include <span>
#include <vector>

#include "iloo/count_matrix.hpp"
#include "stats/order_statistics.hpp"

namespace iloo::stats {

/// Computes the trimmed mean of M-values (TMM; Robinson and Oshlack 2010) of samples against one reference sample.
class TrimmedMean {
public:
    /// `reference` must contain only positive counts, and must outlive this object.
    TrimmedMean(std::span<const Count> reference, double reference_size)
        : reference_(reference), reference_size_(reference_size) {}

    /// Returns the precision-weighted mean of M = log2((y / N) / (y' / N')), where y' and N' are the reference's count
    /// and library size. It trims 30% from each end by M, and 5% by A = log2((y / N) (y' / N')) / 2.
    double compute_log2_factor(std::span<const Count> counts, double library_size);

private:
    std::span<const Count> reference_;
    double reference_size_;
    // These scratch buffers have one element for each feature with reads in both samples.
    std::vector<double> sample_counts_, reference_counts_, log_ratios_, abundances_, weights_;
    RankSelector<double> selector_;
};

}  // namespace iloo::stats
