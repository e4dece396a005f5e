#include "iloo/describe.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "analysis/checks.hpp"
#include "core/column_subset.hpp"
#include "core/row_summary.hpp"
#include "detect/classic/classic_method.hpp"
#include "detect/moderated/moderated_method.hpp"
#include "detect/reference/reference_method.hpp"

namespace iloo {
namespace {

constexpr double not_available = std::numeric_limits<double>::quiet_NaN();

/// Returns the mean and the unbiased sample variance.
Moments compute_moments(const RowSummary& row) {
    const auto size = static_cast<double>(row.observed);
    return {size > 0 ? static_cast<double>(row.sum) / size : not_available,
            size > 1 ? to_double(row.scaled_deviations()) / (size * (size - 1)) : not_available};
}

}  // namespace

double CountStatistics::compute_log2_fold_change() const {
    if (count == missing_count) return not_available;
    return count == expected ? 0 : std::log2((count + 0.5) / (expected + 0.5));
}

double CountStatistics::compute_z_score() const {
    constexpr double min_log_p = -700;  // exp() underflows near -708.
    double abs_z = 0;
    if (log_probability > min_log_p) {
        using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
        abs_z = std::numbers::sqrt2 * boost::math::erfc_inv(std::exp(std::min(log_probability, 0.0)), Policy());
    } else {
        // Solve the asymptotic two-sided tail p = exp(-z²/2) / (z √(π/2)) by fixed-point iteration.
        abs_z = std::sqrt(-2 * log_probability);
        for (int step = 0; step < 3; ++step)
            abs_z = std::sqrt(-2 * log_probability - std::log(abs_z * abs_z * std::numbers::pi / 2));
    }
    return direction == Direction::high || abs_z == 0 ? abs_z : -abs_z;
}

void describe_feature(const Dataset& data, const Analysis& analysis, std::size_t feature, Scope scope,
                      std::vector<CountStatistics>& statistics) {
    check_feature(data, analysis, feature);
    const auto counts = data.counts.row(feature);
    statistics.clear();
    if (scope == Scope::outliers) {
        for (const Outlier outlier : analysis.results.get_outliers(feature))
            statistics.push_back({outlier.sample, counts[outlier.sample]});
    } else {
        for (std::uint32_t j = 0; j < counts.size(); ++j) statistics.push_back({j, counts[j]});
    }
    if (statistics.empty()) return;
    if (analysis.get_method() == Method::classic) {
        classic::describe_feature(analysis.model, data.counts.view(), feature, statistics);
    } else if (const auto* model = std::get_if<ReferenceModel>(&analysis.model.parameters)) {
        cohort::describe_feature(*model, analysis.results, feature, statistics);
    } else {
        moderated::describe_feature(std::get<ModeratedModel>(analysis.model.parameters),
                                    analysis.results.q_values.front(), counts, statistics);
    }
}

void summarize_groups(const Dataset& data, const Analysis& analysis, std::size_t feature,
                      std::vector<GroupSummary>& groups) {
    check_feature(data, analysis, feature);
    const Design& design = analysis.get_design();
    thread_local std::vector<RowSummary> rows;
    rows.clear();
    groups.clear();
    for (const Group& group : design.groups) {
        rows.push_back(summarize_row(ColumnSubset(data.counts.view(), group.samples).row(feature)));
        const Moments moments = compute_moments(rows.back());
        groups.push_back({0, moments, moments});
    }
    for (const Outlier outlier : analysis.results.get_outliers(feature)) {
        const std::size_t group = design.group_indices[outlier.sample];
        rows[group].remove(data.counts.row(feature)[outlier.sample]);
        ++groups[group].outliers;
        groups[group].after = compute_moments(rows[group]);
    }
}

}  // namespace iloo
