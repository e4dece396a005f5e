#pragma once

#include <algorithm>

#include "core/vector_math.hpp"
#include "iloo/diagnosis.hpp"

// The definition of a departure: a count that differs significantly from the replicates or from a saved cohort.

namespace iloo::verdicts {

inline constexpr float min_expressed_mean = 20;  // mean count
inline constexpr std::size_t min_departures = 10;

/// Returns whether `log_difference` exceeds both 3.5 standard deviations and log(2).
ILOO_INLINE bool is_departure(float log_difference, float variance) {
    constexpr float log_twofold = 0.693F;
    return log_difference * log_difference > vector_max(12.25F * variance, log_twofold * log_twofold);
}

inline double to_fraction(Evidence evidence) {
    return static_cast<double>(evidence.count_support()) /
           static_cast<double>(std::max<std::size_t>(evidence.examined, 1));
}

}  // namespace iloo::verdicts
