#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/column_subset.hpp"
#include "core/stored_counts.hpp"
#include "iloo/normalize.hpp"

namespace iloo {

/// The counts of a group of samples, read in blocks of rows or in columns so that they need not all be in memory.
class GroupCounts {
public:
    using BlockVisitor = std::function<void(std::size_t first_feature, ColumnSubset rows)>;
    using ColumnVisitor =
        std::function<void(std::size_t column_index, std::span<const Count> column, std::size_t worker)>;

    /// `samples` must be ascending, and must outlive this object.
    GroupCounts(std::size_t features, std::span<const std::size_t> samples, unsigned threads)
        : feature_count_(features), samples_(samples), threads_(threads) {}
    virtual ~GroupCounts() = default;

    std::size_t feature_count() const { return feature_count_; }
    std::size_t sample_count() const { return samples_.size(); }
    /// Maps a column of the group to its sample index in the full matrix.
    std::size_t get_sample_index(std::size_t column_index) const { return samples_[column_index]; }
    unsigned thread_count() const { return threads_; }

    /// Calls `visit` for each block of rows in order, on the calling thread.
    virtual void for_each_block(const BlockVisitor& visit) const = 0;
    /// Calls `visit` with each sample's counts of `features`, on several threads.
    virtual void for_each_column(std::span<const std::size_t> features, const ColumnVisitor& visit) const = 0;
    virtual std::vector<Count> read_column(std::size_t column_index) const = 0;

private:
    std::size_t feature_count_;
    std::span<const std::size_t> samples_;
    unsigned threads_;
};

class GroupInMemory final : public GroupCounts {
public:
    GroupInMemory(CountView counts, std::span<const std::size_t> samples, unsigned threads)
        : GroupCounts(counts.feature_count(), samples, threads), counts_(counts, samples) {}

    void for_each_block(const BlockVisitor& visit) const override { visit(0, counts_); }
    void for_each_column(std::span<const std::size_t> features, const ColumnVisitor& visit) const override;
    std::vector<Count> read_column(std::size_t column_index) const override;

private:
    ColumnSubset counts_;
};

class StoredGroup final : public GroupCounts {
public:
    StoredGroup(const StoredCounts& counts, std::span<const std::size_t> samples, unsigned threads)
        : GroupCounts(counts.features, samples, threads), counts_(counts) {}

    void for_each_block(const BlockVisitor& visit) const override;
    void for_each_column(std::span<const std::size_t> features, const ColumnVisitor& visit) const override;
    std::vector<Count> read_column(std::size_t column_index) const override;

private:
    const StoredCounts& counts_;
};

/// Equals edgeR's calcNormFactors over the features with no missing count.
std::vector<double> compute_tmm_factors(const GroupCounts& counts);

/// Equals DESeq2's estimateSizeFactors over the features with no missing count: the median over the features of
/// count / geometric mean. It uses type "poscounts" if each of those features has a zero.
std::vector<double> compute_median_ratio_factors(const GroupCounts& counts);

/// A count can distort a library size only if it, or its feature's median, exceeds this fraction of the library.
inline constexpr double min_influential_fraction = 0.01;

/// Computes `Scaling::corrected_size_factors`. `row_maxima` is that of ColumnTotals, over all samples.
std::vector<double> correct_size_factors(const GroupCounts& counts, const Scaling& scaling,
                                         std::span<const Count> row_maxima);

}  // namespace iloo
