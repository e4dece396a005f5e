#include "detect/classic/classic_round.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/vector_math.hpp"

namespace iloo::classic {
namespace {

/// Proves that a range of counts has no outlier, so that few probabilities need to be computed.
///
/// The probability is not monotone in the count y, since the fit changes with y. But take any y between the row's mean
/// and a bound b. The leave-one-out mean m lies between its values at those two ends, and so does the variance, which
/// is a parabola in y with its maximum at the row's mean. That confines the dispersion α to [min_alpha, max_alpha]. Now
///     log P(y) = log P(y | mean y) - half_deviance(y, m, α).
/// The deviance is at most that of b against the m of b at min_alpha. By Ramanujan's bound on the gamma function,
/// x! <= sqrt(2 pi (x + 1/5)) (x/e)^x, so that
///     P(y | mean y) >= 1 / sqrt(2 pi (y + 1/5) (1 + y α) (1 + α/5)),
/// which is smallest at the largest y and at max_alpha.
class RangeScreen {
public:
    RangeScreen(const RowSummary& row, double log_cutoff)
        : size_(static_cast<double>(row.observed)),
          sum_(static_cast<double>(row.sum)),
          max_variance_(to_double(row.scaled_deviations()) * variance_scale_ / size_),
          max_surprisal_(-log_cutoff - 1e-3) {}

    /// Bisects from `start` toward `extreme` for a bound that satisfies `is_outlier_free`, and returns `start` if none
    /// does. 4 steps are enough, since the counts beyond the result are then tested individually.
    std::int64_t find_bound(std::int64_t start, Count extreme) const {
        std::int64_t proved = start, failed = extreme;
        for (int step = 0; step < 4 && size_ > 8 && std::abs(failed - proved) > 1; ++step) {
            const std::int64_t middle = (proved + failed) / 2;
            (is_outlier_free(static_cast<double>(middle)) ? proved : failed) = middle;
        }
        return proved;
    }

    /// Returns true if no count between the row's mean and `bound` can be an outlier.
    ILOO_INLINE bool is_outlier_free(double bound) const {
        constexpr double rounding_error = 1e-12;
        const double others_mean = (sum_ - bound) * mean_scale_;
        if (others_mean <= 0) return false;
        const double min_mean = std::min(mean_, others_mean), max_mean = std::max(mean_, others_mean);
        const double residual = bound - others_mean;
        const double min_variance = max_variance_ * (1 - rounding_error) - residual * (bound - mean_) * variance_scale_;
        const double min_alpha = std::max(0.0, min_variance - max_mean) / (max_mean * max_mean);
        const double max_alpha = std::max(0.0, max_variance_ - min_mean) / (min_mean * min_mean);
        const double max_y = std::max(bound, mean_);
        const double max_deviance = max_surprisal_ - 0.5 * log_bound(2 * std::numbers::pi * (max_y + 0.2) *
                                                                     (1 + max_y * max_alpha) * (1 + 0.2 * max_alpha));

        // The half deviance is the integral of (y - t) / variance(t) from m to y. Two bounds on it need no logarithm.
        const double variance = others_mean * (1 + min_alpha * others_mean);
        return residual * residual * others_mean < 2 * variance * std::min(bound, others_mean) * max_deviance ||
               (bound < others_mean && others_mean < max_deviance) ||
               stats::compute_half_deviance(bound, {others_mean, min_alpha}) < max_deviance;
    }

private:
    double size_, sum_;
    double mean_ = sum_ / size_, mean_scale_ = 1 / (size_ - 1), variance_scale_ = 1 / (size_ - 2);
    double max_variance_, max_surprisal_;
};

/// Returns whether any count that is not missing lies outside [low, high].
ILOO_VECTORIZED bool has_count_outside(std::span<const Count> counts, std::int64_t low, std::int64_t high) {
    const auto first = static_cast<Count>(low), width = static_cast<Count>(high - low + 1);
    Count is_outside = 0;
    for (const Count count : counts) is_outside |= Count{count - first >= width} & Count{count != missing_count};
    return is_outside != 0;
}

}  // namespace

std::optional<stats::NegativeBinomial> fit_leave_one_out(const RowSummary& row, Count count) {
    RowSummary others = row;
    others.remove(count);
    if (others.sum == 0) return std::nullopt;
    const auto size = static_cast<double>(others.observed), sum = static_cast<double>(others.sum);
    // Multiplied by size × (size - 1), the variance and the mean are integers, so their comparison is exact.
    const UInt128 variance = others.scaled_deviations(), mean = UInt128{others.observed - 1} * others.sum;
    const double dispersion = variance > mean ? to_double(variance - mean) * size / ((size - 1) * sum * sum) : 0;
    return stats::NegativeBinomial{sum / size, dispersion};
}

void find_improbable_counts(std::span<const Count> counts, const RowSummary& row, double log_cutoff,
                            std::vector<std::uint32_t>& indices) {
    indices.clear();
    const RangeScreen screen(row, log_cutoff);
    const bool can_skip_low = screen.is_outlier_free(row.smallest);
    // A row's only nonzero count is never tested.
    const bool can_skip_high = row.largest == row.sum || screen.is_outlier_free(row.largest);
    if (can_skip_low && can_skip_high) return;

    const auto mean_floor = static_cast<std::int64_t>(row.sum / row.observed);
    const std::int64_t low = can_skip_low ? row.smallest : screen.find_bound(mean_floor + 1, row.smallest);
    const std::int64_t high = can_skip_high ? row.largest : screen.find_bound(mean_floor, row.largest);
    constexpr std::size_t chunk_size = 32;
    for (std::size_t first = 0; first < counts.size(); first += chunk_size) {
        const std::size_t size = std::min(chunk_size, counts.size() - first);
        if (!has_count_outside(counts.subspan(first, size), low, high)) continue;
        for (auto j = static_cast<std::uint32_t>(first); j < first + size; ++j) {
            const Count count = counts[j];
            if (count == missing_count || (count >= low && count <= high)) continue;
            const auto fit = fit_leave_one_out(row, count);
            if (fit && stats::compute_log_probability(count, *fit) < log_cutoff) indices.push_back(j);
        }
    }
}

}  // namespace iloo::classic
