#include <algorithm>

#include "core/arguments.hpp"
#include "iloo/describe.hpp"
#include "stats/order_statistics.hpp"

namespace iloo {
namespace {

/// A smaller ratio of library sizes shifts counts by less than the typical variation between replicates.
constexpr double min_size_ratio = 1.4;
/// This fraction of the flags must have the direction of the size difference; other causes flag in both directions.
constexpr double min_one_sided_fraction = 0.9;
/// A reported sample has at least `min_flag_ratio` times its group's median number of flags, and `min_flag_count`.
constexpr double min_flag_ratio = 4, min_flag_count = 20;
/// No usable RNA-seq library has fewer reads.
constexpr double min_plausible_depth = 10'000;

std::vector<LibraryEffect> find_library_effects(const Analysis& analysis) {
    const Results& results = analysis.results;
    std::vector<LibraryEffect> effects;
    for (const Group& group : analysis.get_design().groups) {
        std::vector<double> sizes, flag_counts;
        for (const std::size_t sample : group.samples) {
            sizes.push_back(static_cast<double>(analysis.model.library_sizes[sample]));
            flag_counts.push_back(static_cast<double>(results.samples[sample].count_outliers()));
        }
        const double median_size = stats::median(sizes);
        const double threshold = std::max(min_flag_count, min_flag_ratio * stats::median(flag_counts));
        for (std::size_t member = 0; member < sizes.size() && median_size > 0; ++member) {
            const std::size_t sample = group.samples[member];
            const double ratio = sizes[member] / median_size;
            const SampleCallCounts& calls = results.samples[sample];
            const auto concordant = static_cast<double>(ratio > 1 ? calls.high : calls.low);
            if (analysis.is_suspect(sample) || (ratio < min_size_ratio && ratio > 1 / min_size_ratio)) continue;
            if (flag_counts[member] >= threshold && concordant >= min_one_sided_fraction * flag_counts[member])
                effects.push_back({sample, ratio});
        }
    }
    std::ranges::stable_sort(effects, std::greater(),
                             [&](LibraryEffect effect) { return results.samples[effect.sample].count_outliers(); });
    return effects;
}

}  // namespace

ClassicCaveats find_classic_caveats(const Analysis& analysis, const Options& options) {
    require(analysis.get_method() == Method::classic, "only the classic method has these caveats");
    ClassicCaveats caveats;
    if (analysis.model.normalization != Normalization::median_ratio)
        caveats.library_effects = find_library_effects(analysis);
    caveats.has_low_depth =
        !options.depth && options.scalings.empty() &&
        std::ranges::any_of(std::get<ClassicModel>(analysis.model.parameters).scalings,
                            [](const Scaling& scaling) { return scaling.depth < min_plausible_depth; });
    return caveats;
}

}  // namespace iloo
