#include <algorithm>

#include "analysis/checks.hpp"
#include "core/parallel.hpp"
#include "detect/reference/reference_method.hpp"
#include "iloo/describe.hpp"

namespace iloo {
namespace {

CountRecord to_record(std::size_t feature, const CountStatistics& entry, Method method) {
    const bool is_discordant =
        entry.direction == Direction::high ? entry.count <= entry.expected : entry.count >= entry.expected;
    return {static_cast<std::uint32_t>(feature),
            entry.sample,
            static_cast<float>(entry.expected),
            static_cast<float>(entry.log_probability),
            static_cast<float>(entry.log_q_value),
            entry.direction,
            entry.outlier,
            method == Method::classic && is_discordant};
}

std::vector<CountRecord> sort_by_probability(std::vector<CountRecord> counts) {
    std::ranges::stable_sort(counts, {}, &CountRecord::log_probability);
    return counts;
}

}  // namespace

std::vector<CountRecord> list_outliers(const Dataset& data, const Analysis& analysis, unsigned threads) {
    const std::vector<std::size_t> features = analysis.results.list_flagged_features();
    return sort_by_probability(
        parallel_collect<CountRecord>(Blocks{features.size(), 128}, threads, [&](Block block, auto& counts) {
            std::vector<CountStatistics> statistics;
            for (const std::size_t feature : std::span(features).subspan(block.begin, block.size())) {
                describe_feature(data, analysis, feature, Scope::outliers, statistics);
                for (const CountStatistics& entry : statistics)
                    counts.push_back(to_record(feature, entry, analysis.get_method()));
            }
        }));
}

std::vector<CountRecord> list_counts(const Dataset& data, const Analysis& analysis, std::size_t sample) {
    const auto* model = std::get_if<ReferenceModel>(&analysis.model.parameters);
    require(model != nullptr && sample < model->projections.size(), "the sample was not tested against a reference");
    std::vector<CountRecord> counts;
    for (const std::size_t feature : analysis.results.features) {
        check_feature(data, analysis, feature);
        CountStatistics entry{static_cast<std::uint32_t>(sample), data.counts.row(feature)[sample]};
        cohort::describe_feature(*model, analysis.results, feature, {&entry, 1});
        if (entry.tested) counts.push_back(to_record(feature, entry, Method::moderated));
    }
    return sort_by_probability(std::move(counts));
}

}  // namespace iloo
