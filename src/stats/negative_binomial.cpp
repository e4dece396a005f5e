#include "stats/negative_binomial.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace iloo::stats {
namespace {

/// Returns log(x!) - log(sqrt(2 pi x) (x/e)^x), by its asymptotic series for x >= 12.
double compute_stirling_error(double x) {
    if (x >= 12) {
        const double t = 1 / (x * x);
        return (1.0 / 12 - t * (1.0 / 360 - t * (1.0 / 1260 - t * (1.0 / 1680 - t / 1188)))) / x;
    }
    // std::lgamma writes the global `signgam`, which is a data race between threads.
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    return boost::math::lgamma(x + 1, Policy()) - (x + 0.5) * std::log(x) + x - 0.5 * std::log(2 * std::numbers::pi);
}

/// Returns log(a / b). `difference` is a - b, which gives the more accurate result when a is close to b.
double compute_log_ratio(double a, double b, double difference) {
    return std::abs(difference) < b / 4 ? std::log1p(difference / b) : std::log(a / b);
}

}  // namespace

double compute_half_deviance(double count, NegativeBinomial distribution) {
    const auto [mean, alpha] = distribution;
    const double residual = count - mean;
    const double count_vmr = 1 + alpha * count, mean_vmr = 1 + alpha * mean;  // variance-to-mean ratios
    const double count_term = count == 0 ? 0 : count * compute_log_ratio(count * mean_vmr, mean * count_vmr, residual);
    return count_term - (alpha == 0 ? residual : compute_log_ratio(count_vmr, mean_vmr, alpha * residual) / alpha);
}

double compute_log_probability(double count, NegativeBinomial distribution) {
    const double half_deviance = compute_half_deviance(count, distribution);
    if (count == 0) return -half_deviance;
    const double saturated_variance = count * (1 + distribution.dispersion * count);
    double saturated_log_p = -0.5 * std::log(2 * std::numbers::pi * saturated_variance) - compute_stirling_error(count);
    if (distribution.dispersion > 0) {
        const double size = 1 / distribution.dispersion;
        saturated_log_p += compute_stirling_error(count + size) - compute_stirling_error(size);
    }
    return saturated_log_p - half_deviance;
}

}  // namespace iloo::stats
