#include <Eigen/Cholesky>
#include <cmath>

#include "detect/reference/count_model.hpp"
#include "diagnose/departure.hpp"
#include "stats/box_cox.hpp"
#include "stats/feature_survey.hpp"
#include "stats/order_statistics.hpp"
#include "stats/size_factors.hpp"
#include "stats/variance_shrinkage.hpp"

namespace iloo::cohort {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

constexpr int irls_iterations = 3;
constexpr float min_variance_ratio = 0.5F;

/// A sample is atypical at either threshold. A normal sample has a variance ratio of 1 to 2, because the factors were
/// not fitted to it.
constexpr double atypical_departure = 0.06;
constexpr float atypical_variance_ratio = 6;

/// The sample's non-missing count of one expressed feature.
struct Observation {
    std::uint32_t entry;
    float centered_log_count;  ///< The log count minus the cohort's mean log count.
    float variance;
    std::uint32_t stratum;
    float residual = 0;

    float squared_score() const { return residual * residual / variance; }
};

std::vector<std::uint32_t> select_expressed_entries(const Reference& reference, std::span<const Count> counts) {
    std::vector<std::uint32_t> entries;
    for (std::uint32_t entry = 0; entry < counts.size(); ++entry) {
        if (counts[entry] != missing_count && is_expressed(reference.mean_log_counts[entry])) entries.push_back(entry);
    }
    return entries;
}

/// Returns the sample's total reads divided by the cohort's mean total, and its median-of-ratios size factor.
std::pair<double, float> measure_depth(const Reference& reference, std::span<const Count> counts,
                                       std::span<const std::uint32_t> entries) {
    double reads = 0, cohort_reads = 0;
    for (const std::uint32_t entry : entries) {
        reads += counts[entry];
        cohort_reads += reference.mean_counts[entry];
    }
    const float size_factor = MedianOfRatios<float>().estimate(entries.size(), [&](std::size_t i) {
        return (static_cast<float>(counts[entries[i]]) + 0.5F) / to_count(reference.mean_log_counts[entries[i]]);
    });
    return {reads / cohort_reads, std::clamp(size_factor, 1e-3F, 1e4F)};
}

struct Solution {
    Eigen::VectorXf coefficients;
    MatrixXf inverse_cholesky_factor;
};

/// Converts a lower triangular matrix to the layout of `SampleProjection::inverse_cholesky_factor`.
std::vector<std::array<float, 8>> pack_panels(const MatrixXf& matrix) {
    std::vector<std::array<float, 8>> panel_columns;
    for (Index first = 0; first < matrix.rows(); first += 8) {
        const Index end = std::min(first + 8, matrix.rows());
        for (Index column = 0; column < end; ++column)
            std::copy_n(&matrix(first, column), end - first, panel_columns.emplace_back().begin());
    }
    return panel_columns;
}

/// The normal equations of a weighted regression.
class NormalEquations {
public:
    explicit NormalEquations(const Reference& reference)
        : reference_(&reference), gram_(MatrixXd::Zero(width(), width())), right_side_(VectorXd::Zero(width())) {}

    /// Adds (`sign` = 1) or subtracts (`sign` = -1) the weighted terms of `observations`.
    template <class Weight>
    void update(std::span<const Observation> observations, double sign, Weight compute_weight) {
        constexpr Index panel_size = 256;  // sums are in single precision within a panel, and double across panels
        MatrixXf rows(width(), panel_size), gram(width(), width());
        Eigen::VectorXf targets(panel_size);
        for (auto next = observations.begin(); next != observations.end();) {
            Index size = 0;
            for (; size < panel_size && next != observations.end(); ++next) {
                const float sqrt_weight = std::sqrt(compute_weight(*next));
                if (sqrt_weight == 0) continue;
                rows.col(size) = sqrt_weight * Eigen::Map<const Eigen::VectorXf>(
                                                   get_regressors(*reference_, next->entry).data(), width());
                targets[size++] = sqrt_weight * next->centered_log_count;
            }
            gram.setZero();
            gram.selfadjointView<Eigen::Lower>().rankUpdate(rows.leftCols(size));
            gram_ += sign * gram.cast<double>();
            right_side_ += sign * (rows.leftCols(size) * targets.head(size)).cast<double>();
        }
    }

    /// Solves (X'WX + variance_ratio * I) b = X'Wy: each coefficient has a standard normal prior.
    Solution solve(float variance_ratio) const {
        // The first term keeps the rounding error of a large sum from outweighing the prior.
        const VectorXd ridge = (1e-5 * gram_.diagonal().cwiseAbs()).array() + variance_ratio;
        const Eigen::LLT<MatrixXd> cholesky(gram_ + MatrixXd(ridge.asDiagonal()));
        const MatrixXd identity = MatrixXd::Identity(width(), width());
        if (cholesky.info() != Eigen::Success) return {Eigen::VectorXf::Zero(width()), identity.cast<float>()};
        return {VectorXd(cholesky.solve(right_side_)).cast<float>(),
                MatrixXd(cholesky.matrixL().solve(identity)).cast<float>()};
    }

private:
    Index width() const { return static_cast<Index>(reference_->regressor_count); }

    const Reference* reference_;
    MatrixXd gram_;  ///< X'WX; only the lower triangle is set.
    VectorXd right_side_;
};

ILOO_VECTORIZED void set_residuals(const Reference& reference, const float* coefficients,
                                   std::span<Observation> observations) {
    for (Observation& observation : observations)
        observation.residual =
            observation.centered_log_count - dot(get_regressors(reference, observation.entry), coefficients);
}

/// Returns median(squared_scores) / median(chi-squared with 1 degree of freedom), and at least `min_variance_ratio`.
float estimate_variance_ratio(std::span<const float> squared_scores) {
    return vector_max(RankSelector<float>().median(squared_scores) / median_of_squared_normal, min_variance_ratio);
}

/// Fits by iteratively reweighted least squares, and sets the residuals of `observations`. Few features are
/// downweighted, so each iteration only subtracts their terms from the initial equations.
SampleProjection fit_robust_regression(const Reference& reference, std::span<Observation> observations) {
    NormalEquations initial(reference);
    initial.update(observations, 1, [](const Observation& observation) { return 1 / observation.variance; });
    Solution solution = initial.solve(1);
    std::vector<float> squares(observations.size());
    for (int iteration = 0;; ++iteration) {
        set_residuals(reference, solution.coefficients.data(), observations);
        std::ranges::transform(observations, squares.begin(), &Observation::squared_score);
        const float variance_ratio = estimate_variance_ratio(squares);
        if (iteration == irls_iterations) {
            return {.is_tested = true,
                    .coefficients = {std::from_range, solution.coefficients},
                    .inverse_cholesky_factor = pack_panels(solution.inverse_cholesky_factor),
                    .variance_ratio = variance_ratio};
        }
        NormalEquations reweighted = initial;
        reweighted.update(observations, -1, [&](const Observation& observation) {
            return (1 - compute_robust_weight(observation.squared_score() / variance_ratio)) / observation.variance;
        });
        solution = reweighted.solve(variance_ratio);
    }
}

using PerStratum = std::array<float, Reference::stratum_count>;

/// Shrinks each stratum's ratio toward `overall_ratio`. A low-count stratum gets that of the lowest expressed stratum.
PerStratum estimate_stratum_variance_ratios(const Reference& reference, std::span<const Observation> observations,
                                            float overall_ratio) {
    constexpr float prior_features = 200;
    std::array<std::vector<float>, Reference::stratum_count> squares;
    for (const Observation& observation : observations)
        squares[observation.stratum].push_back(observation.squared_score());
    // The fit used one degree of freedom per regressor, which matters in a small gene panel.
    const auto size = static_cast<float>(observations.size());
    const float correction = size / vector_max(size - static_cast<float>(reference.regressor_count), size / 2);
    PerStratum ratios;
    for (std::size_t stratum = 0; stratum < squares.size(); ++stratum) {
        const auto& scores = squares[std::max(stratum, first_expressed_stratum)];
        const auto features = static_cast<float>(scores.size());
        const float sum = scores.empty() ? 0 : features * estimate_variance_ratio(scores);
        ratios[stratum] = correction * shrink_variance(sum, features, overall_ratio, prior_features);
    }
    return ratios;
}

/// Takes one Newton step from the cohort's lambdas, since libraries differ in skewness, as through PCR duplicates.
ILOO_VECTORIZED PerStratum fit_box_cox_lambdas(const Reference& reference, std::span<const Observation> observations,
                                               const PerStratum& variance_ratios) {
    NewtonSums sums = box_cox_prior;
    for (const Observation& observation : observations) {
        const float variance = observation.variance * variance_ratios[observation.stratum], error = std::sqrt(variance);
        const float z =
            apply_box_cox(observation.residual, variance, reference.strata[observation.stratum].box_cox_lambda) / error;
        if (std::abs(z) < max_inlier_z_score) sums.add(compute_newton_terms((z * z - 3) * z, error));
    }
    PerStratum lambdas;
    for (std::size_t i = 0; i < stratum_count; ++i) lambdas[i] = sums.update_lambda(reference.strata[i].box_cox_lambda);
    return lambdas;
}

/// Counts the features that depart from the cohort's mean, given the total variance including that of the factors.
ILOO_VECTORIZED Evidence count_departures(const Reference& reference, std::span<const Observation> observations) {
    Evidence evidence;
    for (const Observation& observation : observations) {
        if (reference.mean_counts[observation.entry] < verdicts::min_expressed_mean) continue;
        const auto loadings = get_regressors(reference, observation.entry).subspan(Reference::trend_term_count);
        ++evidence.examined;
        if (verdicts::is_departure(observation.centered_log_count,
                                   observation.variance + dot(loadings, loadings.data())))
            ++(observation.centered_log_count > 0 ? evidence.high : evidence.low);
    }
    return evidence;
}

}  // namespace

SampleProjection project_sample(const Reference& reference, std::span<const Count> counts, SampleDiagnosis& diagnosis) {
    const std::vector<std::uint32_t> entries = select_expressed_entries(reference, counts);
    const auto [depth, size_factor] =
        entries.size() < min_expressed_features ? std::pair(0.0, 1.0F) : measure_depth(reference, counts, entries);
    if (entries.size() < min_expressed_features || is_failed_library(depth, diagnosis.library_size)) {
        diagnosis.verdict = Verdict::shallow;
        return {};
    }
    std::vector<Observation> observations;
    observations.reserve(entries.size());
    for (const std::uint32_t entry : entries) {
        const float mean_log_count = reference.mean_log_counts[entry];
        observations.push_back({entry, to_log_count(static_cast<float>(counts[entry]), size_factor) - mean_log_count,
                                predict_variance(mean_log_count, reference.biological_variances[entry], size_factor),
                                static_cast<std::uint32_t>(find_stratum(mean_log_count))});
    }
    SampleProjection projection = fit_robust_regression(reference, observations);
    projection.size_factor = size_factor;
    projection.stratum_variance_ratios =
        estimate_stratum_variance_ratios(reference, observations, projection.variance_ratio);
    projection.box_cox_lambdas = fit_box_cox_lambdas(reference, observations, projection.stratum_variance_ratios);

    const Evidence evidence = count_departures(reference, observations);
    diagnosis.departure = verdicts::to_fraction(evidence);
    const bool has_many_departures =
        diagnosis.departure >= atypical_departure && evidence.count_support() >= verdicts::min_departures;
    if (has_many_departures || projection.variance_ratio >= atypical_variance_ratio) {
        diagnosis.verdict = Verdict::atypical;
        diagnosis.evidence = evidence;
        projection.is_callable = false;
    }
    return projection;
}

}  // namespace iloo::cohort
