#pragma once

#include <array>
#include <vector>

#include "iloo/analysis.hpp"

// The statistics of an Analysis, computed on demand. These functions are thread-safe.

namespace iloo {

/// The test result of one count.
struct CountStatistics {
    std::uint32_t sample = 0;
    Count count = 0;
    double expected = 0;  ///< NaN if there is no prediction.
    bool tested = false;  ///< If false, the remaining members are undefined.
    bool outlier = false;
    bool is_ambiguous = false;  ///< Moderated: another count explains the data as well, so cleaning keeps this one.
    Direction direction = Direction::low;
    double dispersion = 0;       ///< Classic: 0 where the fit is Poisson.
    double log_probability = 0;  ///< Classic: the mass at the count. Moderated: the two-sided p-value.
    double log_q_value = 0;      ///< Moderated.
    std::uint32_t round = 0;     ///< Classic: the 1-based round that flagged the count, or else last tested it.

    /// NaN for a missing count.
    double compute_log2_fold_change() const;
    /// Moderated: the normal quantile of the p-value, negative for a low count.
    double compute_z_score() const;
};

enum class Scope { outliers, all_counts };

/// Fills `statistics`, in sample order, for one of `Results::features`.
void describe_feature(const Dataset& data, const Analysis& analysis, std::size_t feature, Scope scope,
                      std::vector<CountStatistics>& statistics);

/// Moderated: the rank of each p-value among the tested counts of its sample. It holds 4 bytes for each count of the
/// scope.
class RankIndex {
public:
    RankIndex(const Dataset& data, const Analysis& analysis, Scope scope, unsigned threads = 1);

    /// Fills `ranks`, with 1 for the least probable; equal p-values share a rank. `statistics` must be within the
    /// scope, and the rank of an untested count is undefined.
    void find_ranks(std::span<const CountStatistics> statistics, std::vector<std::size_t>& ranks) const;

private:
    std::vector<std::vector<float>> sorted_log_p_;
    std::size_t max_size_ = 0;
};

/// The moments of raw counts; NaN if there are too few counts.
struct Moments {
    double mean;
    double variance;
};

/// One feature in one group, with and without its outliers.
struct GroupSummary {
    std::size_t outliers;
    Moments before;
    Moments after;
};

/// Fills `groups` in the order of `Design::groups`.
void summarize_groups(const Dataset& data, const Analysis& analysis, std::size_t feature,
                      std::vector<GroupSummary>& groups);

/// A compact form of `CountStatistics`, for lists of millions of counts.
struct CountRecord {
    std::uint32_t feature;
    std::uint32_t sample;
    float expected;
    float log_probability;
    float log_q_value;
    Direction direction;
    bool outlier;
    /// Classic: the direction of the test on raw counts contradicts the fold change, so the flag is due to the
    /// library size.
    bool is_library_effect;
};

/// Returns all outliers in ascending order of probability.
std::vector<CountRecord> list_outliers(const Dataset& data, const Analysis& analysis, unsigned threads = 1);

/// Returns the tested counts of `sample` in ascending order of p-value. Requires a reference model.
std::vector<CountRecord> list_counts(const Dataset& data, const Analysis& analysis, std::size_t sample);

/// A sample whose flags are explained by its library size.
struct LibraryEffect {
    std::size_t sample;
    double size_ratio;  ///< The library size divided by the median of the group.
};

/// The conditions under which the flags of the classic method are misleading.
struct ClassicCaveats {
    std::vector<LibraryEffect> library_effects;  ///< In descending order of the number of flags.
    /// Whether the depth is so low that the counts may be a subset of the rows of a matrix.
    bool has_low_depth = false;
};

ClassicCaveats find_classic_caveats(const Analysis& analysis, const Options& options);

/// The goodness of fit of a moderated model, on evenly spaced features.
struct ModelCheck {
    std::size_t feature_count = 0;
    std::vector<std::array<double, 2>> quantiles;  ///< Expected and observed -log10 p.
    std::vector<FeatureEstimate> dispersions;
};

ModelCheck check_model(const Dataset& data, const Analysis& analysis, unsigned threads = 1);

}  // namespace iloo
