#include "normalize/scale_groups.hpp"

#include <bit>
#include <cstdint>

#include "core/vectorized.hpp"
#include "iloo/error.hpp"

namespace iloo {
namespace {

ILOO_VECTORIZED bool divide_within_range(std::span<const Count> counts, const double* factors,
                                         Count* __restrict result) {
    std::uint64_t too_large = 0;
    for (std::size_t j = 0; j < counts.size(); ++j) {
        const bool is_missing = counts[j] == missing_count;
        const double quotient = (is_missing ? 0 : counts[j]) / factors[j];
        too_large |= quotient > max_count;
        // Adding 2^52 rounds half to even, and leaves the integer in the low bits.
        const auto rounded = static_cast<Count>(std::bit_cast<std::uint64_t>(quotient + 0x1p52));
        result[j] = is_missing ? missing_count : rounded;
    }
    return too_large == 0;
}

}  // namespace

std::span<const Count> divide_counts(std::span<const Count> counts, std::span<const double> size_factors,
                                     std::span<Count> result) {
    if (!divide_within_range(counts, size_factors.data(), result.data())) {
        throw DataError(Problem::normalized_count_too_large,
                        "a count divided by its size factor exceeds the limit of 4,294,967,294");
    }
    return result;
}

}  // namespace iloo
