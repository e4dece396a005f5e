#include "detect/reference/feature_regression.hpp"

#include <algorithm>
#include <cmath>

#include "core/indices.hpp"
#include "detect/reference/count_model.hpp"
#include "stats/design_matrix.hpp"

namespace iloo::cohort {
namespace {

/// The effect of a smaller group or batch is left to the hidden factors.
constexpr std::size_t min_level_size = 5;
constexpr std::size_t max_design_terms = 16;
constexpr float max_fraction_of_one_sample = 0.6F;
constexpr float winsorized_fraction = 0.4F;
constexpr float max_leverage = 0.9F;

/// Appends `column` after Gram-Schmidt orthonormalisation, unless it is nearly collinear with `basis` or would exceed a
/// limit on the number of columns or on a sample's leverage.
void add_column(std::vector<float> column, SampleBasis& basis) {
    constexpr float min_new_fraction = 0.05F;
    const std::size_t samples = column.size();
    if (5 * (basis.columns.size() + 1) > 3 * samples) return;
    const float squared_norm = dot(column, column.data());
    for (const std::vector<float>& basis_column : basis.columns) {
        const float projection = dot(column, basis_column.data());
        for (std::size_t j = 0; j < samples; ++j) column[j] -= projection * basis_column[j];
    }
    const float residual_squared_norm = dot(column, column.data());
    if (!(residual_squared_norm > min_new_fraction * squared_norm)) return;
    for (std::size_t j = 0; j < samples; ++j) {
        column[j] /= std::sqrt(residual_squared_norm);
        const float fraction = column[j] * column[j];
        if (fraction > max_fraction_of_one_sample || basis.leverages[j] + fraction > max_leverage) return;
    }
    for (std::size_t j = 0; j < samples; ++j) basis.leverages[j] += column[j] * column[j];
    basis.columns.push_back(std::move(column));
    basis.prior_variance_ratios.push_back(residual_squared_norm);
}

/// A design term affects few features, so its coefficient's prior variance is set to the residual variance.
void add_term(std::vector<float> column, SampleBasis& basis) {
    if (basis.columns.size() > max_design_terms) return;
    const std::size_t previous_size = basis.columns.size();
    add_column(std::move(column), basis);
    if (basis.columns.size() > previous_size) basis.prior_variance_ratios.back() = 1;
}

/// Adds an indicator column for each level, in descending order of size.
void add_levels(const Labeling& labeling, SampleBasis& basis) {
    const auto& sizes = labeling.sizes;
    auto levels = select_indices(sizes.size(), [&](std::size_t level) {
        return sizes[level] >= min_level_size && labeling.level_indices.size() - sizes[level] >= min_level_size;
    });
    std::ranges::stable_sort(levels, std::greater(), [&](std::size_t level) { return sizes[level]; });
    for (const std::size_t level : levels) add_term(make_indicator(labeling, level), basis);
}

}  // namespace

SampleBasis make_intercept_basis(std::size_t sample_count) {
    SampleBasis basis{{}, {}, std::vector<float>(sample_count)};
    add_column(std::vector<float>(sample_count, 1), basis);
    return basis;
}

SampleBasis make_basis(const Design& design, std::span<const std::size_t> samples, const moderated::Factors& factors) {
    SampleBasis basis = make_intercept_basis(samples.size());
    add_levels(encode_groups(design, samples), basis);
    for (const Covariate& covariate : design.covariates) {
        // The basis has room for few columns, so a numeric covariate gets only its first, monotonic one.
        if (const auto columns = encode_numbers(covariate, samples); !columns.empty()) add_term(columns.front(), basis);
        add_levels(encode_labels(covariate, samples), basis);
    }
    for (std::vector<float> loadings : factors.loadings) {
        // Winsorizing keeps the information that a factor dominated by one sample has about the other samples.
        for (int step = 0; step < 2; ++step) {
            const float limit = std::sqrt(winsorized_fraction * dot(loadings, loadings.data()));
            for (float& value : loadings) value = std::clamp(value, -limit, limit);
        }
        add_column(std::move(loadings), basis);
    }
    return basis;
}

}  // namespace iloo::cohort
