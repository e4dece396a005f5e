#pragma once

#include <functional>
#include <span>
#include <vector>

#include "iloo/count_matrix.hpp"

namespace iloo {

/// A count matrix that is stored outside memory. Rows with only small counts may be omitted.
struct StoredCounts {
    std::size_t features = 0;
    /// Each sample's total over the omitted rows, none of which has a missing count.
    std::vector<std::uint64_t> omitted_reads;
    /// Fills `counts` from one sample's column. It is thread-safe.
    std::function<void(std::size_t sample, std::size_t first_feature, std::span<Count> counts)> read;
};

}  // namespace iloo
