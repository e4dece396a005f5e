#pragma once

#include <span>

#include "core/stored_counts.hpp"
#include "iloo/column_totals.hpp"
#include "iloo/count_matrix.hpp"
#include "iloo/normalize.hpp"

namespace iloo {

/// Equals `normalize_groups`, for a caller that has already validated the study and computed `totals`.
std::vector<Scaling> compute_group_scalings(CountView counts, const ColumnTotals& totals, const Design& design,
                                            const NormalizeOptions& options);

/// Equals `normalize_groups`, for a matrix that is stored outside memory.
std::vector<Scaling> compute_group_scalings(const StoredCounts& counts, const Design& design,
                                            const NormalizeOptions& options);

/// A complete row affects `method` only through the column sums if no count exceeds this fraction of its library.
double get_negligible_fraction(Normalization method);

/// Sets result[j] = counts[j] / size_factors[j], rounded half to even, and returns `result`. A missing count stays
/// missing. Throws DataError if a quotient exceeds `max_count`.
std::span<const Count> divide_counts(std::span<const Count> counts, std::span<const double> size_factors,
                                     std::span<Count> result);

}  // namespace iloo
