#pragma once

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "iloo/count_matrix.hpp"

// Reference implementation of the classic method. It computes every probability by the textbook formula in long double.

namespace iloo::reference {

/// Returns the log probability of `observed` under the negative binomial with the mean and variance of `other_counts`,
/// or under the Poisson if that variance does not exceed the mean. Returns nullopt if the mean is 0.
inline std::optional<long double> compute_log_probability(long double observed,
                                                          const std::vector<long double>& other_counts) {
    const auto n = static_cast<long double>(other_counts.size());
    long double sum = 0;
    for (const long double count : other_counts) sum += count;
    if (sum == 0) return std::nullopt;
    const long double mean = sum / n;
    long double variance = 0;
    for (const long double count : other_counts) variance += (count - mean) * (count - mean);
    variance /= n - 1;
    if (variance <= mean * (1 + 1e-15L)) return observed * std::log(mean) - mean - boost::math::lgamma(observed + 1);
    const long double size = mean * mean / (variance - mean);
    // log(Gamma(observed + size) / Gamma(size)). Stirling's series avoids catastrophic cancellation at size > 1e9.
    const long double log_rising_factorial =
        size > 1e9L ? (size + observed - 0.5L) * std::log1p(observed / size) + observed * std::log(size) - observed -
                          observed / (12 * size * (size + observed))
                    : boost::math::lgamma(observed + size) - boost::math::lgamma(size);
    return log_rising_factorial - boost::math::lgamma(observed + 1) - size * std::log1p((variance - mean) / mean) +
           observed * std::log((variance - mean) / variance);
}

struct ClassicResult {
    bool outlier;
    int round;
    long double log_probability;
};

/// Maps the index of each tested count to the result of the last round that tested it.
inline std::map<std::size_t, ClassicResult> run_classic_test(const std::vector<Count>& counts, double depth) {
    std::map<std::size_t, ClassicResult> results;
    std::vector<std::size_t> remaining;
    for (std::size_t j = 0; j < counts.size(); ++j) {
        if (counts[j] != missing_count) remaining.push_back(j);
    }
    for (int round = 1; remaining.size() > 2; ++round) {
        std::vector<long double> other_counts;
        for (std::size_t i = 1; i < remaining.size(); ++i) other_counts.push_back(counts[remaining[i]]);
        for (std::size_t i = 0; i < remaining.size(); ++i) {
            if (i > 0) other_counts[i - 1] = counts[remaining[i - 1]];
            if (const auto log_p = compute_log_probability(counts[remaining[i]], other_counts)) {
                results[remaining[i]] = {*log_p < -std::log(depth), round, *log_p};
            }
        }
        if (std::erase_if(remaining, [&](std::size_t j) { return results.contains(j) && results[j].outlier; }) == 0)
            break;
    }
    return results;
}

}  // namespace iloo::reference
