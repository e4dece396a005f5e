#include "iloo/q_values.hpp"

#include <algorithm>
#include <boost/sort/spreadsort/float_sort.hpp>
#include <cmath>
#include <limits>

#include "core/vector_math.hpp"

namespace iloo {

QValues::QValues(std::vector<float> log_p, std::uint64_t test_count, double false_discovery_rate)
    : sorted_log_p_(std::move(log_p)), log_q_(sorted_log_p_.size()), test_count_(static_cast<double>(test_count)) {
    boost::sort::spreadsort::float_sort(sorted_log_p_.begin(), sorted_log_p_.end());
    double min_log_q = 0;
    for (std::size_t rank = sorted_log_p_.size(); rank > 0; --rank) {
        min_log_q = std::min(min_log_q, sorted_log_p_[rank - 1] + vector_log(test_count_ / static_cast<double>(rank)));
        log_q_[rank - 1] = min_log_q;
    }
    const auto call_count = std::ranges::upper_bound(log_q_, std::log(false_discovery_rate)) - log_q_.begin();
    threshold_ = call_count == 0 ? -std::numeric_limits<float>::infinity() : sorted_log_p_[call_count - 1];
}

double QValues::compute_log_q(float log_p) const {
    if (!sorted_log_p_.empty() && log_p <= sorted_log_p_.back())
        return log_q_[std::ranges::lower_bound(sorted_log_p_, log_p) - sorted_log_p_.begin()];
    // The rank of a p-value that is not stored is interpolated linearly.
    const double max_callable_p = std::exp(double{callable_log_p});
    const auto stored_count = static_cast<double>(sorted_log_p_.size());
    const double p = std::max(std::exp(double{log_p}), max_callable_p);
    const double rank =
        std::max(1.0, stored_count + (test_count_ - stored_count) * (p - max_callable_p) / (1 - max_callable_p));
    return std::clamp(std::log(p * test_count_ / rank), log_q_.empty() ? 0 : log_q_.back(), 0.0);
}

}  // namespace iloo
