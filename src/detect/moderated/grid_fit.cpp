#include "detect/moderated/grid_fit.hpp"

#include <cmath>

#include "core/vector_math.hpp"
#include "stats/tails.hpp"

namespace iloo::moderated {
namespace {

/// The total that is assumed for counts that are all zero.
constexpr float min_total = 0.25F;
/// The floor of a deviance that is a divisor, and the deviance below which the saddlepoint correction is unstable.
constexpr float min_deviance = 1e-12F;
constexpr float min_corrected_deviance = 1e-3F;

/// The c of Gosper's approximation x! ≈ √(2π (x + c)) (x/e)^x, which is accurate to about 1%.
constexpr float gosper_offset = 0.172F;

/// Returns 1 / P(Y = y)² at mean y, up to a factor that is independent of the dispersion φ. By Gosper's approximation
/// it is (1 + φy)² (1 + cφ) / (1 + φy + cφ).
ILOO_INLINE float compute_inverse_squared_peak(float count, float dispersion) {
    const float count_term = 1 + dispersion * count;
    return count_term * (1 + gosper_offset * dispersion) * (count_term / (count_term + gosper_offset * dispersion));
}

/// Returns the maximum likelihood rate r of two counts y with exposures s: the positive root of the quadratic score
/// equation Σ (y - r s) / (1 + φ r s) = 0.
ILOO_INLINE float solve_common_rate(float count_a, float exposure_a, float dispersion_a, float count_b,
                                    float exposure_b, float dispersion_b) {
    const float a = exposure_a * exposure_b * (dispersion_a + dispersion_b);
    const float b = exposure_a + exposure_b - count_a * dispersion_b * exposure_b - count_b * dispersion_a * exposure_a;
    const float c = vector_max(count_a + count_b, epsilon);
    const float sum = std::abs(b) + std::sqrt(b * b + 4 * a * c);
    return b > 0 ? 2 * c / sum : sum / (2 * a);
}

/// Returns the Fisher information of the log mean, μ / (1 + φμ).
ILOO_INLINE float compute_information(float mean, float dispersion) { return mean / (1 + dispersion * mean); }

/// Returns the z-score with the same tail probability as `count`: the signed root of the deviance between it and
/// `total`, with the saddlepoint correction for skewness (Barndorff-Nielsen 1986). Its magnitude is
/// √(D_count + D_total) + log(pearson² / D_count) / 2 * √(I_total / (D_count (I_total + I_count))),
/// where D is a deviance at the common rate and I is a Fisher information.
ILOO_INLINE float compute_z_score(float count, float exposure, float dispersion, float total, float total_exposure,
                                  float total_dispersion) {
    const float rate = solve_common_rate(count, exposure, dispersion, total, total_exposure, total_dispersion);
    const float mean = rate * exposure;
    const float residual = count - mean;
    const float count_deviance = 2 * vector_max(compute_half_deviance(count, mean, dispersion), min_deviance);
    const float total_deviance =
        2 * vector_max(compute_half_deviance(total, rate * total_exposure, total_dispersion), 0.0F);
    // The square of the tilt 2 sinh(Δ/2) sqrt(y + φ y²) is the square of Pearson's residual.
    const float squared_pearson = vector_max(residual * residual / (mean * (1 + dispersion * mean)), min_deviance);
    const float total_information = compute_information(total, total_dispersion);
    const float correction =
        0.5F * vector_log(squared_pearson / count_deviance) *
        std::sqrt(total_information / (count_deviance * (total_information + compute_information(mean, dispersion))));
    const float magnitude =
        std::sqrt(count_deviance + total_deviance) + (count_deviance > min_corrected_deviance ? correction : 0);
    return residual > 0 ? magnitude : -magnitude;
}

}  // namespace

ILOO_VECTORIZED GridFit fit_counts(std::span<const Observation> observations) {
    GridFit fit{};
    float sum = 0;
    for (const Observation& observation : observations) {
        sum += observation.count;
        fit.exposure += observation.exposure;
    }
    PerDispersion rate;
    rate.fill(sum / fit.exposure);
    // rate = Σ w count / Σ w exposure, with w = 1 / (1 + φ exposure rate). The weights depend only weakly on the rate,
    // so one iteration from the Poisson estimate is enough.
    PerDispersion weighted_counts{};
    PerDispersion weighted_exposures{};
    PerDispersion weighted_squares{};
    for (const Observation observation : observations) {
        const float count = observation.count, exposure = observation.exposure;
        FOR_EACH_DISPERSION(g) {
            const float scaled_dispersion = dispersion_grid[g] * exposure;
            const float weight = 1 / (1 + scaled_dispersion * rate[g]);
            weighted_counts[g] += weight * count;
            weighted_exposures[g] += weight * exposure;
            weighted_squares[g] += weight * exposure * scaled_dispersion;
        }
    }
    FOR_EACH_DISPERSION(g) rate[g] = vector_max(weighted_counts[g] / weighted_exposures[g], epsilon / fit.exposure);

    // P(0) = (1 + φμ)^(-1/φ), so one logarithm serves as many zeros as can be multiplied without overflow.
    constexpr int zeros_per_logarithm = 3;
    PerDispersion product;
    product.fill(1);
    int zero_count = 0;
    for (const Observation observation : observations) {
        const float count = observation.count, exposure = observation.exposure;
        if (count > 0) {
            FOR_EACH_DISPERSION(g) {
                fit.log_likelihood[g] -= compute_half_deviance(count, rate[g] * exposure, dispersion_grid[g]) +
                                         0.5F * vector_log(compute_inverse_squared_peak(count, dispersion_grid[g]));
            }
            continue;
        }
        FOR_EACH_DISPERSION(g) product[g] *= 1 + dispersion_grid[g] * rate[g] * exposure;
        if (++zero_count % zeros_per_logarithm != 0) continue;
        FOR_EACH_DISPERSION(g) fit.log_likelihood[g] -= vector_log(product[g]) / dispersion_grid[g];
        product.fill(1);
    }
    FOR_EACH_DISPERSION(g) fit.log_likelihood[g] -= vector_log(product[g]) / dispersion_grid[g];
    FOR_EACH_DISPERSION(g) {
        fit.total[g] = rate[g] * fit.exposure;
        fit.dispersion[g] = weighted_squares[g] / (weighted_exposures[g] * fit.exposure);
    }
    return fit;
}

ILOO_VECTORIZED GridFit fit_count(Observation observation) {
    GridFit fit;
    fit.exposure = observation.exposure;
    FOR_EACH_DISPERSION(g) {
        fit.total[g] = observation.count;
        fit.dispersion[g] = dispersion_grid[g];
        fit.log_likelihood[g] = -0.5F * vector_log(compute_inverse_squared_peak(observation.count, fit.dispersion[g]));
    }
    return fit;
}

ILOO_VECTORIZED GridFit merge_fits(const GridFit& left, const GridFit& right) {
    GridFit merged;
    merged.exposure = left.exposure + right.exposure;
    PerDispersion rates;
    FOR_EACH_DISPERSION(g) {
        rates[g] = solve_common_rate(left.total[g], left.exposure, left.dispersion[g], right.total[g], right.exposure,
                                     right.dispersion[g]);
        // The merged dispersion gives the total the sum of the Fisher information of the two parts.
        const float left_weight = left.exposure * (1 + right.dispersion[g] * right.exposure * rates[g]);
        const float right_weight = right.exposure * (1 + left.dispersion[g] * left.exposure * rates[g]);
        merged.total[g] = rates[g] * merged.exposure;
        merged.dispersion[g] =
            (left_weight * left.dispersion[g] * left.exposure + right_weight * right.dispersion[g] * right.exposure) /
            ((left_weight + right_weight) * merged.exposure);
    }
    merged.log_likelihood = {};
    for (const GridFit* part : {&left, &right}) {
        FOR_EACH_DISPERSION(g) {
            merged.log_likelihood[g] +=
                part->log_likelihood[g] -
                compute_half_deviance(part->total[g], rates[g] * part->exposure, part->dispersion[g]);
        }
    }
    return merged;
}

ILOO_VECTORIZED PerDispersion compute_adjusted_likelihood(const GridFit& fit) {
    PerDispersion result;
    FOR_EACH_DISPERSION(g) {
        result[g] = fit.log_likelihood[g] -
                    0.5F * vector_log(compute_information(vector_max(fit.total[g], min_total), fit.dispersion[g]));
    }
    return result;
}

float compute_log_normalizer(float count) {
    return -0.5F * vector_log(2 * std::numbers::pi_v<float> * (count + gosper_offset));
}

ILOO_VECTORIZED float compute_log_tail(const GridFit& others, Observation observation, bool is_upper_tail,
                                       const PerDispersion& log_weights) {
    const float count = observation.count + (is_upper_tail ? -0.5F : 0.5F);  // Continuity correction.
    if (count <= 0) return 0;
    const float sign = is_upper_tail ? 1 : -1;
    PerDispersion z_scores;
    FOR_EACH_DISPERSION(g) {
        z_scores[g] =
            sign * compute_z_score(count, observation.exposure, dispersion_grid[g],
                                   vector_max(others.total[g], min_total), others.exposure, others.dispersion[g]);
    }
    return compute_log_mixture_tail(z_scores, log_weights) - apply_softmax(log_weights).log_sum;
}

}  // namespace iloo::moderated
