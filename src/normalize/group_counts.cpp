#include "normalize/group_counts.hpp"

#include "core/pages.hpp"
#include "core/parallel.hpp"

namespace iloo {

void GroupInMemory::for_each_column(std::span<const std::size_t> features, const ColumnVisitor& visit) const {
    // Each batch reads one cache line of each row, or less if that would leave a thread idle.
    const std::size_t batch_size = std::clamp<std::size_t>(sample_count() / (std::size_t{4} * thread_count()), 1, 16);
    constexpr std::size_t prefetch_distance = 16;
    const std::size_t row_count = features.size();
    const std::size_t stride = (row_count | 63) + 17;  // keeps the columns in different cache sets
    std::vector<std::shared_ptr<void>> buffers(thread_count());
    parallel_for(Blocks{sample_count(), batch_size}, thread_count(), [&](Block block) {
        if (!buffers[block.worker]) buffers[block.worker] = allocate_pages(batch_size * stride * sizeof(Count));
        auto* columns = static_cast<Count*>(buffers[block.worker].get());
        for (std::size_t i = 0; i < row_count; ++i) {
            const std::size_t prefetched = features[std::min(i + prefetch_distance, row_count - 1)];
            __builtin_prefetch(&counts_.at(prefetched, block.begin));
            __builtin_prefetch(&counts_.at(prefetched, block.end - 1));
            for (std::size_t j = 0; j < block.size(); ++j)
                columns[j * stride + i] = counts_.at(features[i], block.begin + j);
        }
        for (std::size_t j = 0; j < block.size(); ++j) {
            visit(block.begin + j, {columns + j * stride, row_count}, block.worker);
        }
    });
}

std::vector<Count> GroupInMemory::read_column(std::size_t column_index) const {
    std::vector<Count> counts(feature_count());
    for (std::size_t feature = 0; feature < counts.size(); ++feature)
        counts[feature] = counts_.at(feature, column_index);
    return counts;
}

void StoredGroup::for_each_block(const BlockVisitor& visit) const {
    const std::size_t row_count = Blocks::from_rows(feature_count(), sample_count(), std::size_t{1} << 21).per_block;
    for (std::size_t first = 0; first < feature_count(); first += row_count) {
        CountMatrix columns(sample_count(), std::min(row_count, feature_count() - first));
        parallel_for(Blocks::from_rows(sample_count(), row_count), thread_count(), [&](Block block) {
            for (std::size_t j = block.begin; j < block.end; ++j)
                counts_.read(get_sample_index(j), first, columns.row(j));
        });
        visit(first, transpose(columns.view(), thread_count()).view());
    }
}

void StoredGroup::for_each_column(std::span<const std::size_t> features, const ColumnVisitor& visit) const {
    parallel_for(Blocks{sample_count()}, thread_count(), [&](Block block) {
        const std::vector<Count> full_column = read_column(block.index);
        std::vector<Count> selected(features.size());
        std::ranges::transform(features, selected.begin(), [&](std::size_t feature) { return full_column[feature]; });
        visit(block.index, selected, block.worker);
    });
}

std::vector<Count> StoredGroup::read_column(std::size_t column_index) const {
    std::vector<Count> counts(feature_count());
    counts_.read(get_sample_index(column_index), 0, counts);
    return counts;
}

}  // namespace iloo
