#include <algorithm>
#include <bit>
#include <boost/sort/spreadsort/float_sort.hpp>
#include <mutex>

#include "core/arguments.hpp"
#include "core/parallel.hpp"
#include "iloo/describe.hpp"

namespace iloo {

RankIndex::RankIndex(const Dataset& data, const Analysis& analysis, Scope scope, unsigned threads)
    : sorted_log_p_(data.counts.sample_count()) {
    require(analysis.get_method() == Method::moderated, "only the moderated method has p-values to rank");
    const Results& results = analysis.results;
    const std::vector<std::size_t> features =
        scope == Scope::outliers ? results.list_flagged_features() : results.features;
    for (std::size_t j = 0; j < sorted_log_p_.size(); ++j)
        sorted_log_p_[j].reserve(scope == Scope::outliers ? results.samples[j].count_outliers()
                                                          : results.samples[j].tested);
    std::mutex mutex;
    parallel_for(Blocks::from_rows(features.size(), sorted_log_p_.size(), 1 << 14), threads, [&](Block block) {
        std::vector<CountStatistics> statistics;
        std::vector<std::pair<std::uint32_t, float>> block_log_p;
        for (const std::size_t feature : std::span(features).subspan(block.begin, block.size())) {
            describe_feature(data, analysis, feature, scope, statistics);
            for (const CountStatistics& entry : statistics) {
                if (entry.tested) block_log_p.emplace_back(entry.sample, entry.log_probability);
            }
        }
        const std::scoped_lock lock(mutex);
        for (const auto& [sample, log_p] : block_log_p) sorted_log_p_[sample].push_back(log_p);
    });
    parallel_for(Blocks{sorted_log_p_.size()}, threads, [&](Block block) {
        boost::sort::spreadsort::float_sort(sorted_log_p_[block.index].begin(), sorted_log_p_[block.index].end());
    });
    for (const auto& log_p : sorted_log_p_) max_size_ = std::max(max_size_, log_p.size());
}

void RankIndex::find_ranks(std::span<const CountStatistics> statistics, std::vector<std::size_t>& ranks) const {
    // The branchless binary searches are interleaved, so that their cache misses overlap.
    ranks.assign(statistics.size(), 1);
    for (std::size_t step = std::bit_floor(max_size_); step > 0; step /= 2) {
        for (std::size_t i = 0; i < statistics.size(); ++i) {
            const std::vector<float>& log_p = sorted_log_p_[statistics[i].sample];
            const std::size_t probe = ranks[i] + step - 2;
            if (probe < log_p.size())
                ranks[i] += step * std::size_t{log_p[probe] < static_cast<float>(statistics[i].log_probability)};
        }
    }
}

}  // namespace iloo
