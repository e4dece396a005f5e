#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/row_summary.hpp"
#include "iloo/count_matrix.hpp"
#include "iloo/results.hpp"
#include "stats/negative_binomial.hpp"

namespace iloo::classic {

// One round of the classic method tests each remaining count of a feature against the other counts.

/// Fits `row` without `count` by the method of moments: dispersion = max(0, (variance - mean) / mean²). Returns nullopt
/// if the other counts are all zero.
std::optional<stats::NegativeBinomial> fit_leave_one_out(const RowSummary& row, Count count);

/// Returns whether `count` is below or above the mean of the other counts of `row`.
inline Direction get_direction(const RowSummary& row, Count count) {
    return count * row.observed < row.sum ? Direction::low : Direction::high;
}

/// Fills `indices` with those of the counts whose leave-one-out probability is below exp(log_cutoff). `row` summarises
/// `counts`, at least 3 of which must not be missing.
void find_improbable_counts(std::span<const Count> counts, const RowSummary& row, double log_cutoff,
                            std::vector<std::uint32_t>& indices);

/// The number of features that are screened together, one per vector lane.
inline constexpr std::size_t batch_size = 64;
/// In a larger group, it is faster to screen one feature at a time by its range.
inline constexpr std::size_t max_batch_samples = 16;

/// The counts of one group, indexed by sample and then by lane.
using FeatureBatch = std::array<std::array<Count, batch_size>, max_batch_samples>;

/// `no_outliers` means that the first round would test every count of the feature and flag none.
enum class Screening : std::int32_t { no_reads, no_outliers, undecided };
using Screenings = std::array<Screening, batch_size>;

/// Screens each lane in the first `sample_count` samples of `batch`. `sample_count` must be at least 3.
Screenings screen_batch(const FeatureBatch& batch, std::size_t sample_count, double log_cutoff);

}  // namespace iloo::classic
