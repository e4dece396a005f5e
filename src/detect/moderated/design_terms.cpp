#include "detect/moderated/design_terms.hpp"

#include <algorithm>
#include <cmath>

#include "iloo/error.hpp"
#include "stats/design_matrix.hpp"

namespace iloo::moderated {
namespace {

using namespace stats;
using Components = std::array<Component, component_count>;

// Most features have no effect other than the hidden factors. The larger variance ratios extend to a gene that is not
// expressed in one group, at hundreds of times the noise variance. The factor variance has several values because
// features differ in how strongly they depend on the factors.
constexpr Components without_design = {
    {{0.05F, 0, 0}, {0.25F, 0, 0}, {0.6F, 0, 0}, {1, 0, 0}, {2, 0, 0}, {5, 0, 0}, {30, 0, 0}, {300, 0, 0}}};
constexpr Components with_groups = {
    {{0.25F, 0, 0}, {1, 0, 0}, {4, 0, 0}, {30, 0, 0}, {1, 1, 0}, {1, 8, 0}, {1, 60, 0}, {1, 600, 0}}};
constexpr Components with_both = {
    {{0.25F, 0, 0}, {1, 0, 0}, {4, 0, 0}, {1, 6, 0}, {1, 0, 6}, {1, 150, 1}, {1, 1, 80}, {1, 300, 300}}};

Components select_components(bool has_groups, bool has_covariates) {
    if (has_groups) return has_covariates ? with_both : with_groups;
    if (!has_covariates) return without_design;
    Components components = with_groups;
    for (Component& component : components) std::swap(component.groups, component.covariates);
    return components;
}

/// Returns the component's entry of `ModeratedModel::min_variance_ratios`. A prediction's variance depends on the
/// counts that it is computed from. If groups are the only term, those mostly have the same mean as the tested count;
/// across pairs, batches or hidden factors they can have any mean. Both bounds keep simulated studies calibrated.
float get_min_variance_ratio(Component component, bool has_only_groups) {
    constexpr float with_group_effect = 0.3F;
    constexpr float without_group_effect = 0.75F;
    if (!has_only_groups) return 1;
    return component.groups > 1 ? with_group_effect : without_group_effect;
}

struct CategoricalTerm {
    float Component::* variance;
    Labeling labeling;
};

/// Adds `covariate` to `factors`, `columns` or both, and returns its warning, if any. A numeric covariate can be
/// categorical or continuous, so it enters as both, and each feature's fit determines the two effects.
std::optional<Warning::Kind> add_covariate(const Covariate& covariate, std::span<const std::size_t> fitted,
                                           const Labeling& groups, std::vector<CategoricalTerm>& factors,
                                           std::vector<DesignColumn>& columns) {
    Labeling labeling = encode_labels(covariate, fitted);
    const std::size_t unlabelled_count =
        std::ranges::count_if(fitted, [&](std::size_t j) { return !covariate.labels[j]; });
    if (labeling.sizes.size() - unlabelled_count < 2) return Warning::Kind::constant_covariate;

    const auto basis = encode_numbers(covariate, fitted);
    for (const std::vector<float>& values : basis) columns.push_back({&Component::covariates, values});
    const bool has_basis = !basis.empty();
    const std::size_t replicated_count = count_replicated_samples(labeling);
    if (labeling.level_indices == groups.level_indices) {
        if (!has_basis) return Warning::Kind::confounded_covariate;
    } else if (has_basis ? 2 * replicated_count >= fitted.size() : replicated_count > 0) {
        factors.push_back({&Component::covariates, std::move(labeling)});
    } else if (!has_basis) {
        return Warning::Kind::unique_covariate;
    }
    const bool has_missing_numbers =
        has_basis && std::ranges::any_of(fitted, [&](std::size_t j) { return std::isnan(covariate.numbers[j]); });
    return unlabelled_count > 0 || has_missing_numbers ? std::optional(Warning::Kind::incomplete_covariate)
                                                       : std::nullopt;
}

void add_indicator_columns(const CategoricalTerm& factor, std::vector<DesignColumn>& columns) {
    const std::size_t level_count = factor.labeling.sizes.size();
    if (columns.size() + level_count > max_design_columns) {
        throw DataError(Problem::design_too_large,
                        "excluding the term with the most levels, the groups and covariates exceed the limit of " +
                            std::to_string(max_design_columns) + " levels");
    }
    for (std::size_t level = 0; level < level_count; ++level)
        columns.push_back({factor.variance, make_indicator(factor.labeling, level)});
}

}  // namespace

DesignTerms make_terms(const Design& design, ModeratedModel& model, std::vector<Warning>& warnings) {
    model.labelings.clear();
    model.is_uncallable.clear();
    model.has_blocks = false;
    const Labeling groups = encode_groups(design, model.fitted_samples);
    const bool has_groups = groups.sizes.size() > 1;
    std::vector<CategoricalTerm> factors;
    if (has_groups) factors.push_back({&Component::groups, groups});
    for (std::size_t j = 0; j < model.fitted_samples.size(); ++j) {
        model.is_uncallable.push_back(groups.sizes[groups.level_indices[j]] == 1);
        if (model.is_uncallable.back()) warnings.push_back({Warning::Kind::singleton_group, model.fitted_samples[j]});
    }

    DesignTerms terms;
    for (std::size_t i = 0; i < design.covariates.size(); ++i) {
        if (const auto kind = add_covariate(design.covariates[i], model.fitted_samples, groups, factors, terms.columns))
            warnings.push_back({*kind, i});
    }
    const bool has_covariates = factors.size() + terms.columns.size() > (has_groups ? 1U : 0U);
    model.components = select_components(has_groups, has_covariates);
    std::ranges::transform(model.components, model.min_variance_ratios.begin(), [&](Component component) {
        return get_min_variance_ratio(component, has_groups && !has_covariates);
    });

    std::ranges::stable_sort(factors, std::greater(),
                             [](const CategoricalTerm& factor) { return factor.labeling.sizes.size(); });
    for (CategoricalTerm& factor : factors) {
        if (model.has_blocks) add_indicator_columns(factor, terms.columns);
        if (!model.has_blocks) terms.block_variance = factor.variance;
        model.has_blocks = true;
        model.labelings.push_back(std::move(factor.labeling));
    }
    return terms;
}

}  // namespace iloo::moderated
