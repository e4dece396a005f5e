#pragma once

#include <cstdint>
#include <vector>

namespace iloo {

/// log(0.018). A count with a larger p-value is never called, so its p-value is computed only for output.
inline constexpr float callable_log_p = -4;

/// Benjamini-Hochberg (1995) q-values, computed from only the small p-values of a family of m tests: q(i) = min over
/// ranks k >= i of m p(k) / k. All p-values and q-values are natural logarithms.
class QValues {
public:
    QValues() = default;
    /// `log_p` holds every value below `callable_log_p`, in any order. The other p-values are assumed to be uniform.
    QValues(std::vector<float> log_p, std::uint64_t test_count, double false_discovery_rate);

    double compute_log_q(float log_p) const;
    /// Returns the largest log p whose q-value is at most `false_discovery_rate`, or -infinity if there is none.
    float get_threshold() const { return threshold_; }

private:
    std::vector<float> sorted_log_p_;
    std::vector<double> log_q_;
    double test_count_ = 0;
    float threshold_ = 0;
};

}  // namespace iloo
