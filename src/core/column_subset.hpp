#pragma once

#include <span>
#include <vector>

#include "iloo/count_matrix.hpp"
#include "iloo/design.hpp"
#include "iloo/error.hpp"

namespace iloo {

/// A view of some columns of a matrix, such as those of one group. It copies at most one row at a time.
class ColumnSubset {
public:
    ColumnSubset(CountView counts) : counts_(counts), sample_count_(counts.sample_count()) {}
    /// `samples` must be ascending and not empty, and must outlive this object.
    ColumnSubset(CountView counts, std::span<const std::size_t> samples)
        : counts_(counts), first_sample_(samples.front()), sample_count_(samples.size()) {
        if (samples.back() - first_sample_ + 1 != sample_count_) sample_indices_ = samples;
    }

    std::size_t feature_count() const { return counts_.feature_count(); }
    std::size_t sample_count() const { return sample_count_; }
    /// Maps a column of the subset to its sample index in the full matrix.
    std::size_t sample(std::size_t column) const {
        return sample_indices_.empty() ? first_sample_ + column : sample_indices_[column];
    }
    const Count& at(std::size_t feature, std::size_t column) const { return counts_.row(feature)[sample(column)]; }

    /// The result is valid until the calling thread requests another row from any ColumnSubset.
    std::span<const Count> row(std::size_t feature) const {
        const auto full_row = counts_.row(feature);
        if (sample_indices_.empty()) return full_row.subspan(first_sample_, sample_count_);
        thread_local std::vector<Count> gathered;
        gathered.resize(sample_count_);
        for (std::size_t column = 0; column < sample_count_; ++column)
            gathered[column] = full_row[sample_indices_[column]];
        return gathered;
    }

private:
    CountView counts_;
    std::size_t first_sample_ = 0;
    std::size_t sample_count_;
    std::span<const std::size_t> sample_indices_;  ///< Empty if the columns are adjacent.
};

/// Calls `work(group)` for each group in order, and records the group index in any DataError that it throws.
template <class Work>
void for_each_group(const Design& design, Work work) {
    for (std::size_t group = 0; group < design.groups.size(); ++group) {
        try {
            work(design.groups[group]);
        } catch (DataError& error) {
            error.group = group;
            throw;
        }
    }
}

}  // namespace iloo
