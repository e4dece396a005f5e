#include "detect/classic/classic_round.hpp"

#include <cmath>

#include "core/vector_math.hpp"

namespace iloo::classic {
namespace {

/// A smaller count is exact as a float, and a group's sum fits an int32. `missing_count` is larger.
constexpr Count max_screened_count = 1 << 24;

/// Returns an upper bound on -log P(count) for a dispersion in [min_alpha, max_alpha], as derived at `RangeScreen` in
/// classic_round.cpp. `residual` is count - mean. The margins are over 10 times the rounding error of floats.
ILOO_INLINE float bound_surprisal(float count, float mean, float residual, float min_alpha, float max_alpha) {
    const float count_vmr = 1 + min_alpha * count, mean_vmr = 1 + min_alpha * mean;  // variance-to-mean ratios
    const float count_term = count * vector_log_ratio(vector_max(count, 1) * mean_vmr, mean * count_vmr, residual);
    const float size_term = vector_log_ratio(count_vmr, mean_vmr, min_alpha * residual) / min_alpha;
    const float squared_normalizer =
        2 * std::numbers::pi_v<float> * (count + 0.2F) * (1 + count * max_alpha) * (1 + 0.2F * max_alpha);
    return (count_term - size_term + 0.5F * log_bound(squared_normalizer)) * 1.001F +
           1e-5F * (std::abs(count_term) + std::abs(size_term)) + 0.01F;
}

}  // namespace

ILOO_VECTORIZED Screenings screen_batch(const FeatureBatch& batch, std::size_t sample_count, double log_cutoff) {
    const auto integer_size = static_cast<std::int32_t>(sample_count);
    const auto size = static_cast<float>(integer_size);
    std::array<std::array<std::int32_t, batch_size>, max_batch_samples> counts;
    std::array<std::int32_t, batch_size> sums{}, is_undecided{};
    for (std::size_t j = 0; j < sample_count; ++j) {
        for (std::size_t i = 0; i < batch_size; ++i) {
            is_undecided[i] |= std::int32_t{batch[j][i] >= max_screened_count};
            counts[j][i] = static_cast<std::int32_t>(batch[j][i] % max_screened_count);
            sums[i] += counts[j][i];
        }
    }
    // Each deviation from the mean is multiplied by `sample_count`, which makes it an exact integer.
    std::array<float, batch_size> squares{};
    for (std::size_t j = 0; j < sample_count; ++j) {
        for (std::size_t i = 0; i < batch_size; ++i) {
            const auto deviation = static_cast<float>(integer_size * counts[j][i] - sums[i]);
            squares[i] += deviation * deviation;
        }
    }
    const float mean_scale = 1 / (size - 1), variance_scale = 1 / (size * size * (size - 2));
    const auto max_surprisal = static_cast<float>(-log_cutoff);
    for (std::size_t j = 0; j < sample_count; ++j) {
        for (std::size_t i = 0; i < batch_size; ++i) {
            const std::int32_t others_sum = sums[i] - counts[j][i];
            const float mean = vector_max(static_cast<float>(others_sum), 1) * mean_scale;
            const auto deviation = static_cast<float>(integer_size * counts[j][i] - sums[i]);
            const float variance = (squares[i] - deviation * deviation * size * mean_scale) * variance_scale;
            const float rounding_error = 2e-5F * squares[i] * variance_scale;
            const float inverse_squared_mean = 1 / (mean * mean);
            // The dispersion is (variance - mean) / mean². Within the margins, 1e-12 is equivalent to Poisson.
            const float min_alpha = vector_max((variance - rounding_error - mean) * inverse_squared_mean, 1e-12F);
            const float max_alpha = vector_max((variance + rounding_error - mean) * inverse_squared_mean, 0);
            const float surprisal =
                bound_surprisal(static_cast<float>(counts[j][i]), mean, deviation * mean_scale, min_alpha, max_alpha);
            is_undecided[i] |= std::int32_t{sums[i] > 0} &
                               (std::int32_t{others_sum == 0} | std::int32_t{!(surprisal < max_surprisal)});
        }
    }
    using enum Screening;
    Screenings result;
    for (std::size_t i = 0; i < batch_size; ++i)
        result[i] = is_undecided[i] != 0 ? undecided : sums[i] > 0 ? no_outliers : no_reads;
    return result;
}

}  // namespace iloo::classic
