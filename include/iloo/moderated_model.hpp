#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

// The parameters of the moderated method; docs/moderated.md has the formulas. A feature's log counts follow a mixture
// of multivariate normals: each component has a fixed covariance, multiplied by the feature's variance σ².

namespace iloo {

namespace moderated {

inline constexpr std::size_t component_count = 8;
using PerComponent = std::array<float, component_count>;

inline constexpr std::size_t grid_size = 16;
using PerDispersion = std::array<float, grid_size>;

inline constexpr std::size_t trend_terms = 4;

/// The variance ratios of one mixture component: the variance of each kind of random effect, divided by the median
/// sample's noise variance.
struct Component {
    float factors;
    float groups;
    float covariates;
};

/// A partition of the fitted samples: by group, by a categorical covariate, or by inferred relatedness.
struct Labeling {
    std::vector<std::uint32_t> level_indices;
    std::vector<std::uint32_t> sizes;  ///< The number of samples in each level.
};

/// The inverse of each component's covariance, diag(1 / weights) + blocks + columns, in the form of the Woodbury
/// identity.
struct Precision {
    std::vector<float> weights;
    std::vector<PerComponent> shrinkage;  ///< For each block, ρ / (1 + ρ Σ weights), where ρ is its variance ratio.
    /// Each block's weighted column sums, in the panel layout of `ModeratedModel::columns`.
    std::vector<float> block_columns;
    /// Lower triangular R, packed by row; RᵀR is the posterior covariance of the column coefficients.
    std::vector<PerComponent> cholesky_factor;
    std::vector<PerComponent> variances;  ///< For each fitted sample j, the leave-one-out variance 1 / precision(j, j).
    PerComponent log_determinant = {};
};

/// The parameters shared by the features within one range of mean counts.
struct Stratum {
    PerComponent log_weights = {};
    /// The scale of the scaled inverse chi-squared prior of σ² / variance trend (limma's s2.prior).
    PerComponent prior_variances = {};
    float degrees_of_freedom = 0;  ///< The prior degrees of freedom (limma's df.prior).
    float box_cox_lambda = 0;      ///< The Box-Cox power that makes count / prediction closest to normal.
    /// The log prior of the negative binomial dispersion. It is set only where counts are too low or too dispersed for
    /// their logarithms to be normal.
    std::optional<PerDispersion> dispersion_prior;
    Precision precision;
};

}  // namespace moderated

/// Per-sample vectors are parallel to `fitted_samples`, unless their comment says otherwise.
struct ModeratedModel {
    std::vector<float> size_factors;          ///< For every matrix column; their mean over the fitted samples is 1.
    std::vector<std::size_t> fitted_samples;  ///< The matrix columns of the usable samples, in ascending order.
    /// Copies of `fitted_samples` in which duplicates replace their originals; each duplicate occurs in one copy.
    std::vector<std::vector<std::size_t>> substitutions;

    std::vector<moderated::Labeling> labelings;
    /// True if the sample is the only one in its group, where an outlier is confounded with the group effect, or if it
    /// is atypical, in which case that verdict is its only finding.
    std::vector<bool> is_uncallable;
    /// If true, the first labeling, which has the most levels, enters the covariance as blocks. All other terms enter
    /// it as columns.
    bool has_blocks = false;
    std::size_t column_count = 0;
    std::vector<float> columns;  ///< The intercept, design columns and factor loadings, in panels of 8 columns.
    std::size_t factor_count = 0;
    std::array<moderated::Component, moderated::component_count> components = {};
    /// For each component, the lower bound of the ratio of the variance trend at a count's prediction to the feature's
    /// pooled variance trend.
    moderated::PerComponent min_variance_ratios = {};

    /// For each term of `compute_trend_basis`, each sample's coefficient of expression-dependent bias.
    std::array<std::vector<float>, moderated::trend_terms> trend;
    std::vector<float> noise;            ///< Each sample's noise variance, divided by the median sample's.
    std::vector<float> box_cox_offsets;  ///< Each sample's addend to the stratum's `box_cox_lambda`.
    /// For the lower and the upper tail, each sample's addend to 1 / degrees of freedom of Student's t. It is positive
    /// if the sample's residuals are heavy-tailed.
    std::array<std::vector<float>, 2> inverse_df_offsets;
    /// The divisor of log p for a sample's high counts in low-count features. It exceeds 1 in a sample with many
    /// background reads, as from genomic DNA.
    std::vector<float> low_count_inflation_factors;
    std::vector<float> variance_trend;  ///< The mean-variance trend, tabulated at evenly spaced mean log counts.
    std::vector<moderated::Stratum> strata;
    float outlier_fraction = 0;  ///< The estimated fraction of features that have an outlier.
};

}  // namespace iloo
