#pragma once

#include <Eigen/Dense>
#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

// Reference implementation of the moderated method's normal model. It uses dense covariance matrices in double
// precision, and factorises the covariance of the other counts again for each count.

namespace iloo::reference {

struct NormalComponent {
    Eigen::MatrixXd covariance;
    double log_weight, scale;
};

struct NormalModel {
    std::vector<NormalComponent> components;
    double degrees_of_freedom;
    double trend_variance;
};

struct Conditional {
    double residual, variance, log_weight;
    double weight = 0;  ///< Posterior probability of the component, set by `compute_conditionals`.
};

/// Returns the distribution of `values[target_index]` given the values at `other_indices` under `component`, with the
/// feature's intercept and variance integrated out.
inline Conditional compute_conditional(const NormalModel& model, const NormalComponent& component,
                                       const Eigen::VectorXd& values, int target_index,
                                       const std::vector<int>& other_indices) {
    const Eigen::MatrixXd covariance = component.covariance.array() + 1e6;
    const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance(other_indices, other_indices));
    const Eigen::VectorXd cross_covariance = covariance(other_indices, target_index),
                          other_values = values(other_indices);
    const double prior_sum_of_squares = model.degrees_of_freedom * component.scale * model.trend_variance;
    const double sum_of_squares = other_values.dot(cholesky.solve(other_values)) + prior_sum_of_squares;
    const double degrees_of_freedom = static_cast<double>(other_indices.size()) - 1 + model.degrees_of_freedom;
    return {values[target_index] - cross_covariance.dot(cholesky.solve(other_values)),
            (covariance(target_index, target_index) - cross_covariance.dot(cholesky.solve(cross_covariance))) *
                sum_of_squares / degrees_of_freedom,
            component.log_weight - cholesky.matrixLLT().diagonal().array().log().sum() +
                model.degrees_of_freedom / 2 * std::log(prior_sum_of_squares) -
                degrees_of_freedom / 2 * std::log(sum_of_squares)};
}

inline std::vector<int> make_indices_except(Eigen::Index size, const std::vector<int>& excluded) {
    std::vector<int> other_indices(size);
    std::iota(other_indices.begin(), other_indices.end(), 0);
    std::erase_if(other_indices, [&](int j) { return std::ranges::contains(excluded, j); });
    return other_indices;
}

inline std::vector<Conditional> compute_conditionals(const NormalModel& model, const Eigen::VectorXd& values,
                                                     int target_index, const std::vector<int>& other_indices) {
    std::vector<Conditional> conditionals;
    conditionals.reserve(model.components.size());
    for (const NormalComponent& component : model.components)
        conditionals.push_back(compute_conditional(model, component, values, target_index, other_indices));
    const double max_log_weight = std::ranges::max(conditionals, {}, &Conditional::log_weight).log_weight;
    double weight_sum = 0;
    for (Conditional& conditional : conditionals)
        weight_sum += conditional.weight = std::exp(conditional.log_weight - max_log_weight);
    for (Conditional& conditional : conditionals) conditional.weight /= weight_sum;
    return conditionals;
}

inline double compute_mean_residual(const std::vector<Conditional>& conditionals) {
    double sum = 0;
    for (const Conditional& conditional : conditionals) sum += conditional.weight * conditional.residual;
    return sum;
}

/// Returns the two-sided p-value under the mixture `conditionals`, the result of `compute_conditionals`.
inline double compute_normal_p_value(const std::vector<Conditional>& conditionals, double box_cox_lambda,
                                     double degrees_of_freedom) {
    const double sign = compute_mean_residual(conditionals) > 0 ? 1 : -1;
    double p_value = 0;
    for (const Conditional& conditional : conditionals) {
        const double variance = conditional.variance;
        const double t = (std::expm1(box_cox_lambda * conditional.residual) / box_cox_lambda -
                          box_cox_lambda * std::min(variance, 1.0) / 2) /
                         std::sqrt(variance);
        p_value += 2 * conditional.weight * boost::math::cdf(boost::math::students_t(degrees_of_freedom), -sign * t);
    }
    return std::min(p_value, 1.0);
}

}  // namespace iloo::reference
