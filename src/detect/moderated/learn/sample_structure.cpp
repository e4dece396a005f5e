#include "detect/moderated/learn/training_set.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "core/disjoint_sets.hpp"
#include "core/parallel.hpp"
#include "detect/moderated/design_terms.hpp"
#include "stats/design_matrix.hpp"
#include "stats/log_transform.hpp"
#include "stats/principal_components.hpp"

namespace iloo::moderated {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr Index min_features_per_factor = 4;
/// Components just below the Marchenko-Pastur edge still improve predictions in real cohorts, so the edge is lowered.
constexpr double edge_fraction = 0.8;
/// The floor of the noise variance, as a fraction of the total, for samples that are almost collinear.
constexpr double min_noise_fraction = 1e-4;
/// The relative ridge penalty that keeps the trend defined if all features have the same mean.
constexpr double trend_ridge = 1e-4;

/// The search for related samples inverts the sample covariance, which would dominate the run time above this size.
constexpr std::size_t max_samples_for_clustering = 400;
constexpr std::size_t max_cluster_size = 6;
/// The search uses up to features_per_sample * sample count + base_feature_count features.
constexpr std::size_t features_per_sample = 4, base_feature_count = 1000;
/// These multiples of the mean variance are added to every entry of the covariance, and to its diagonal.
constexpr float mean_direction_variance = 10, covariance_ridge = 1e-3F;
/// The partial correlation of related samples exceeds a constant, a multiple of the 1 / (n - 1) that centering induces
/// between any two samples, and a multiple of its standard error.
constexpr float min_partial_correlation = 0.3F, min_centering_ratio = 3, min_correlation_z_score = 5;

}  // namespace

void remove_trend(TrainingSet& set, unsigned threads, ModeratedModel& model) {
    const Eigen::Map<const VectorXf> noise(model.noise.data(), set.values.rows());
    const VectorXf sample_weights = noise.cwiseInverse() / noise.cwiseInverse().sum();
    constexpr auto term_count = static_cast<Index>(trend_terms);
    using Terms = Eigen::Matrix<float, term_count, 1>;
    Eigen::Matrix<float, term_count, Eigen::Dynamic> bases(term_count, set.values.cols());
    const MatrixXf products = sum_over_parts(set.values.cols(), threads, [&](Index first, Index size) {
        MatrixXf sums = MatrixXf::Zero(set.values.rows(), term_count);
        for (Index i = first; i < first + size; ++i) {
            auto values = set.values.col(i);
            values.array() -= values.dot(sample_weights);
            bases.col(i) = Terms(compute_trend_basis(set.mean_log_counts[i]).data());
            for (Index term = 0; term < term_count; ++term) sums.col(term) += set.weights[i] * bases(term, i) * values;
        }
        return sums;
    });
    Eigen::Matrix<double, term_count, term_count> gram = Eigen::Matrix<double, term_count, term_count>::Zero();
    for (Index i = 0; i < set.values.cols(); ++i)
        gram += (set.weights[i] * bases.col(i) * bases.col(i).transpose()).cast<double>();
    gram.diagonal().array() += trend_ridge * gram(0, 0);
    const MatrixXf trend = gram.ldlt().solve(products.transpose().cast<double>()).transpose().cast<float>();
    parallel_for(partition_columns(set.values.cols()), threads, [&](Block part) {
        const auto first = static_cast<Index>(part.begin), size = static_cast<Index>(part.size());
        set.values.middleCols(first, size).noalias() -= trend * bases.middleCols(first, size);
    });
    for (Index term = 0; term < term_count; ++term)
        model.trend[term].assign(trend.col(term).begin(), trend.col(term).end());
}

Factors find_factors(TrainingSet& set, const ModeratedModel& model, Eigen::Index max_factor_count, unsigned threads) {
    const Index sample_count = set.values.rows();
    const auto feature_count = static_cast<Index>(set.expressed_count);
    const VectorXf deviations = Eigen::Map<const VectorXf>(model.noise.data(), sample_count).cwiseSqrt();
    const VectorXf inverse_deviations = deviations.cwiseInverse();
    auto values = set.values.leftCols(feature_count);
    const double total = sum_over_parts(feature_count, threads, [&](Index first, Index size) {
        double sum = 0;
        for (Index i = first; i < first + size; ++i) {
            values.col(i).array() *=
                inverse_deviations.array() * std::sqrt(set.weights[i] / static_cast<float>(feature_count));
            sum += values.col(i).squaredNorm();
        }
        return sum;
    });
    if (!(total > 0)) return {};
    const PrincipalComponents components = compute_principal_components(values, max_factor_count, threads);
    const Eigen::VectorXd eigenvalues = components.eigenvalues.cast<double>();

    // With edge_fraction = 1, this is the largest eigenvalue of pure noise over the mean (Marchenko and Pastur 1967).
    const double edge = std::pow(
        1 + edge_fraction * std::sqrt(static_cast<double>(sample_count) / static_cast<double>(feature_count)), 2);
    const auto compute_remaining_mean = [&](Index count) {
        return (total - eigenvalues.head(count).sum()) / static_cast<double>(sample_count - 1 - count);
    };
    Index count = std::min({max_factor_count, sample_count - 2, feature_count / min_features_per_factor});
    while (count > 0 && eigenvalues[count - 1] < edge * compute_remaining_mean(count - 1)) --count;

    const double noise_variance =
        std::max(compute_remaining_mean(count), min_noise_fraction * compute_remaining_mean(0));
    Factors factors{{}, static_cast<float>(noise_variance)};
    for (Index k = 0; k < count; ++k) {
        const auto size = static_cast<float>(std::sqrt(std::max(eigenvalues[k] / noise_variance - 1, 0.0)));
        const VectorXf loadings = size * deviations.cwiseProduct(components.vectors.col(k));
        factors.loadings.emplace_back(loadings.begin(), loadings.end());
    }
    return factors;
}

std::optional<Labeling> find_related_samples(const TrainingSet& set, std::span<const Labeling> declared_labelings,
                                             unsigned threads) {
    const auto sample_count = static_cast<std::size_t>(set.values.rows());
    const auto feature_count =
        static_cast<Index>(std::min(set.expressed_count, features_per_sample * sample_count + base_feature_count));
    if (sample_count > max_samples_for_clustering || feature_count < 2 * set.values.rows()) return std::nullopt;
    const MatrixXf weighted = set.values.leftCols(feature_count) *
                              Eigen::Map<const VectorXf>(set.weights.data(), feature_count).cwiseSqrt().asDiagonal();
    MatrixXf gram = sum_over_columns(weighted, threads, compute_gram);
    // Centering each feature leaves the constant direction with zero variance, so it is given a large one.
    const float mean_variance = gram.diagonal().mean();
    if (!(mean_variance > 0)) return std::nullopt;
    gram.array() += mean_direction_variance * mean_variance;
    gram.diagonal().array() += covariance_ridge * mean_variance;
    const MatrixXf precision = gram.llt().solve(MatrixXf::Identity(gram.rows(), gram.cols()));

    const float min_correlation =
        std::max({min_partial_correlation, min_centering_ratio / static_cast<float>(sample_count - 1),
                  min_correlation_z_score / std::sqrt(static_cast<float>(feature_count - gram.rows()))});
    DisjointSets sets(sample_count);
    for (Index j = 0; j < gram.rows(); ++j) {
        for (Index i = j + 1; i < gram.rows(); ++i) {
            const auto is_declared_pair = [&](const Labeling& labeling) {
                return labeling.level_indices[i] == labeling.level_indices[j] &&
                       labeling.sizes[labeling.level_indices[i]] <= max_cluster_size;
            };
            if (-precision(i, j) > min_correlation * std::sqrt(precision(i, i) * precision(j, j)) &&
                std::ranges::none_of(declared_labelings, is_declared_pair))
                sets.link(i, j);
        }
    }
    std::vector<std::size_t> keys(sample_count), sizes(sample_count);
    for (std::size_t j = 0; j < sample_count; ++j) ++sizes[keys[j] = sets.find_root(j)];
    for (std::size_t j = 0; j < sample_count; ++j)
        keys[j] = sizes[keys[j]] > max_cluster_size ? sample_count + j : keys[j];
    Labeling labeling = make_labeling(keys);
    const std::size_t level_count = labeling.sizes.size();
    return level_count > 1 && level_count < sample_count ? std::optional(std::move(labeling)) : std::nullopt;
}

}  // namespace iloo::moderated
