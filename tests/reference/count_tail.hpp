#pragma once

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <span>
#include <vector>

// Reference implementation of the moderated method's negative binomial bound. It refits for every count, in double
// precision.

namespace iloo::reference {

struct Observation {
    double count;
    double size_factor;
};

inline double compute_nb_log_density(double y, double mean, double size) {
    using boost::math::lgamma;
    return lgamma(y + size) - lgamma(size) - lgamma(y + 1) - size * std::log1p(mean / size) +
           (y > 0 ? y * std::log(mean / (mean + size)) : 0);
}

inline double compute_nb_deviance(double y, double mean, double size) {
    return std::max(0.0,
                    2 * ((y > 0 ? y * std::log(y / mean) : 0) - (y + size) * std::log((y + size) / (mean + size))));
}

struct NegativeBinomialFit {
    double total, size_factor_sum, information, log_likelihood;
};

inline NegativeBinomialFit fit_negative_binomial(const std::vector<Observation>& counts, double dispersion) {
    double mean = 0;
    for (int iteration = 0; iteration < 20; ++iteration) {
        double numerator = 0, denominator = 0;
        for (const auto [y, size_factor] : counts) {
            numerator += y / (1 + dispersion * mean * size_factor);
            denominator += size_factor / (1 + dispersion * mean * size_factor);
        }
        mean = numerator / denominator;
    }
    NegativeBinomialFit result{};
    for (const auto [y, size_factor] : counts) {
        result.size_factor_sum += size_factor;
        result.log_likelihood += compute_nb_log_density(y, mean * size_factor, 1 / dispersion);
    }
    result.total = std::max(mean * result.size_factor_sum, 0.25);
    for (const auto [y, size_factor] : counts)
        result.information += 1 / (result.size_factor_sum / (result.total * size_factor) + dispersion);
    result.log_likelihood -= std::log(result.information) / 2;
    return result;
}

inline double compute_tail_probability(Observation target, const NegativeBinomialFit& other_fit, double dispersion,
                                       bool is_upper_tail) {
    const double y = target.count + (is_upper_tail ? -0.5 : 0.5);
    if (y <= 0) return 1;
    const double size = 1 / dispersion;
    const double pooled_size = 1 / std::max(1 / other_fit.information - 1 / other_fit.total, 1e-12);
    double low = 1e-9, high = 1e12;
    for (int iteration = 0; iteration < 80; ++iteration) {
        const double rate = std::sqrt(low * high);
        const double score = size * (y - target.size_factor * rate) / (size + target.size_factor * rate) +
                             pooled_size * (other_fit.total - other_fit.size_factor_sum * rate) /
                                 (pooled_size + other_fit.size_factor_sum * rate);
        (score > 0 ? low : high) = rate;
    }
    const double target_mean = target.size_factor * low;
    const double sign = y > target_mean ? 1 : -1;
    double w = sign * std::sqrt(compute_nb_deviance(y, target_mean, size) +
                                compute_nb_deviance(other_fit.total, other_fit.size_factor_sum * low, pooled_size));
    if (const double w0 = sign * std::sqrt(compute_nb_deviance(y, target_mean, size)); std::abs(w0) > 1e-3) {
        const double v = 2 * std::sinh((std::log(y / (y + size)) - std::log(target_mean / (target_mean + size))) / 2) *
                         std::sqrt(y + dispersion * y * y);
        w += std::log(v / w0) / w0 *
             std::sqrt(other_fit.information / (other_fit.information + target_mean / (1 + dispersion * target_mean)));
    }
    return std::erfc((is_upper_tail ? w : -w) / std::sqrt(2.0)) / 2;
}

/// Returns the two-sided p-value of `target` given `other_counts`, averaged over the posterior of `dispersions`.
inline double compute_count_p_value(Observation target, const std::vector<Observation>& other_counts,
                                    bool is_upper_tail, std::span<const float> dispersions,
                                    std::span<const float> log_prior) {
    long double weighted_tail_sum = 0, weight_sum = 0;
    for (std::size_t i = 0; i < dispersions.size(); ++i) {
        const NegativeBinomialFit other_fit = fit_negative_binomial(other_counts, dispersions[i]);
        const long double weight = std::exp(static_cast<long double>(other_fit.log_likelihood + log_prior[i]));
        weighted_tail_sum += weight * compute_tail_probability(target, other_fit, dispersions[i], is_upper_tail);
        weight_sum += weight;
    }
    return std::min(1.0, static_cast<double>(2 * weighted_tail_sum / weight_sum));
}

}  // namespace iloo::reference
