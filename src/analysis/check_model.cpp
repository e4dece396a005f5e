#include <algorithm>
#include <boost/sort/spreadsort/float_sort.hpp>
#include <cmath>
#include <numbers>

#include "core/arguments.hpp"
#include "core/indices.hpp"
#include "core/parallel.hpp"
#include "iloo/describe.hpp"

namespace iloo {

ModelCheck check_model(const Dataset& data, const Analysis& analysis, unsigned threads) {
    require(analysis.get_method() == Method::moderated, "only a moderated model has p-values and a prior to check");
    // These limits give enough points for the Q-Q plot and the dispersion plot.
    constexpr std::size_t max_counts = 200'000, max_estimates = 2500;
    const std::size_t sample_count = data.counts.sample_count();
    const auto features = choose_spaced_items(analysis.results.features, std::max(max_counts / sample_count, 20UZ));
    auto log_p = parallel_collect<double>(
        Blocks::from_rows(features.size(), sample_count, 4096), threads, [&](Block block, auto& block_log_p) {
            std::vector<CountStatistics> statistics;
            for (const std::size_t feature : std::span(features).subspan(block.begin, block.size())) {
                describe_feature(data, analysis, feature, Scope::all_counts, statistics);
                for (const CountStatistics& entry : statistics) {
                    if (entry.tested) block_log_p.push_back(entry.log_probability);
                }
            }
        });
    boost::sort::spreadsort::float_sort(log_p.begin(), log_p.end());

    ModelCheck check;
    check.feature_count = features.size();
    // The step between ranks grows with the rank, since the points of large p-values overlap in the plot.
    for (std::size_t rank = 0; rank < log_p.size(); rank += 1 + rank / 40) {
        check.quantiles.push_back({std::log10(static_cast<double>(log_p.size()) / (static_cast<double>(rank) + 0.5)),
                                   -log_p[rank] * std::numbers::log10e});
    }
    check.dispersions = estimate_dispersions(analysis.model, data,
                                             choose_spaced_items(analysis.results.features, max_estimates), threads);
    return check;
}

}  // namespace iloo
