#include "input/spool/row_spool.hpp"

#include <algorithm>
#include <ranges>

#include "core/indices.hpp"
#include "core/row_summary.hpp"

namespace iloo::input {
namespace {

/// A batch has 8 MiB of text at the default chunk size.
constexpr std::size_t chunks_per_batch = 64;
/// Totals rows and columns are detected from the rows in memory, and all-zero rows are uninformative.
constexpr std::size_t min_nonzero_rows = 100;

/// Returns the indices of the `ids` for which `is_total_row_id` equals `is_totals`.
std::vector<std::size_t> select_rows_by_totals_id(const Names& ids, bool is_totals) {
    return select_indices(ids.size(),
                          [&](std::size_t row) { return validate::is_total_row_id(ids[row]) == is_totals; });
}

std::size_t count_nonzero_rows(const ParsedBody& body, std::size_t slot_count) {
    const auto is_positive = [](Count count) { return count != 0 && count != missing_count; };
    return std::ranges::count_if(body.rows,
                                 [&](const Count* row) { return std::any_of(row, row + slot_count, is_positive); });
}

/// Appends the `rows` of `batch` to `body`, and merges the cell statistics of the whole batch.
void append_batch(ParsedBody& body, const ParsedBody& batch, std::span<const std::size_t> rows,
                  std::size_t slot_count) {
    body.ids.append(batch.ids.select(rows));
    for (std::size_t slot = 0; slot < body.texts.size(); ++slot)
        body.texts[slot].append(batch.texts[slot].select(rows));
    if (rows.size() == batch.rows.size()) {
        body.rows.append_range(batch.rows);
        body.storage.append_range(batch.storage);
    } else {  // A copy of a few rows lets the storage of the batch be freed.
        const auto counts = std::make_shared<std::vector<Count>>(rows.size() * slot_count);
        for (std::size_t i = 0; i < rows.size(); ++i)
            std::copy_n(batch.rows[rows[i]], slot_count, body.rows.emplace_back(counts->data() + i * slot_count));
        body.storage.push_back(counts);
    }
    body.stats.merge(batch.stats);
    body.parsed_row_count += batch.parsed_row_count;
}

}  // namespace

RowSpool::RowSpool(const MatrixLayout& layout, std::size_t head_feature_count, double negligible_fraction,
                   unsigned threads)
    : slot_count_(layout.slot_count),
      head_feature_count_(head_feature_count),
      negligible_fraction_(negligible_fraction),
      threads_(threads) {
    for (const auto& [index, column] : std::views::zip(std::views::iota(0UZ), layout.columns))
        if (column.role != Column::Role::counts && column.text_slot) annotations_.push_back({index, *column.text_slot});
    totals_.resize(slot_count_ + annotations_.size());
    complete_row_sums_.resize(totals_.size());
    unstored_reads_.resize(totals_.size());
}

CountMatrix RowSpool::build_count_matrix(const ParsedBody& batch, std::span<const std::size_t> rows) {
    CountMatrix matrix(rows.size(), totals_.size());
    for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(batch.rows[rows[i]], slot_count_, matrix.row(i).begin());
    for (auto&& [k, annotation] : std::views::enumerate(annotations_)) {
        for (std::size_t i = 0; i < rows.size() && annotation.has_only_counts; ++i) {
            const auto count = parse_count(batch.texts[annotation.text_slot][rows[i]]);
            annotation.has_only_counts = count.has_value();
            matrix.row(i)[slot_count_ + k] = count.value_or(0);
        }
    }
    return matrix;
}

void RowSpool::add_rows(const ParsedBody& batch, std::span<const std::size_t> rows) {
    CountMatrix counts = build_count_matrix(batch, rows);
    row_count_ += rows.size();
    const ColumnTotals totals = compute_column_totals(counts.view(), threads_);
    const std::vector<std::uint64_t> positive = count_positive(counts.view(), threads_);
    const auto sum_rows = [&](const std::vector<std::size_t>& subset) {
        const auto get_row = [&](std::size_t i, std::span<Count>) { return counts.row(subset[i]); };
        return sum_columns(subset.size(), counts.sample_count(), threads_, get_row).sums;
    };
    const std::vector<std::uint64_t> incomplete_sums =
        sum_rows(select_indices(rows.size(), [&](std::size_t i) { return totals.row_maxima[i] == missing_count; }));
    std::vector<Count> limits(totals_.size());
    for (std::size_t j = 0; j < totals_.size(); ++j) {
        totals_[j].reads += totals.sums[j];
        totals_[j].positive_count += positive[j];
        complete_row_sums_[j] += totals.sums[j] - incomplete_sums[j];
        limits[j] = to_count_limit(negligible_fraction_ * static_cast<double>(complete_row_sums_[j]));
    }

    const auto stored =
        select_indices(rows.size(), [&](std::size_t i) { return has_count_above(counts.row(i), limits.data()); });
    const std::vector<std::uint64_t> stored_sums = sum_rows(stored);
    for (std::size_t j = 0; j < totals_.size(); ++j) unstored_reads_[j] += totals.sums[j] - stored_sums[j];
    counts.select_features(stored);
    file_.append(counts.view(), threads_);
}

void RowSpool::index_columns(const MatrixLayout& layout) {
    for (const Column& column : layout.columns)
        if (column.role == Column::Role::counts) column_map_.insert({column.name, {column.slot}});
    for (const auto& [k, entry] : std::views::enumerate(annotations_))
        if (entry.has_only_counts) column_map_.insert({layout.columns[entry.column].name, {slot_count_ + k}});
}

void RowSpool::rename_columns(std::span<const std::string> names, std::span<const std::string> new_names) {
    decltype(column_map_) renamed;
    for (std::size_t j = 0; j < names.size(); ++j) renamed[new_names[j]].append_range(column_map_.at(names[j]));
    column_map_ = std::move(renamed);
}

RowSpool::Totals RowSpool::get_totals(const std::string& name) const { return totals_[column_map_.at(name).front()]; }

void RowSpool::read_sum(std::span<const std::size_t> columns, std::size_t sample, std::size_t first_row,
                        std::span<Count> counts) const {
    file_.read(columns.front(), first_row, counts);
    for (const std::size_t column : columns.subspan(1)) {
        std::vector<Count> addend(counts.size());
        file_.read(column, first_row, addend);
        for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = add_counts(counts[i], addend[i], sample);
    }
}

StoredCounts RowSpool::make_stored_counts(const Dataset& kept) const {
    StoredCounts table{kept.features.size() + file_.row_count(), {}, {}};
    std::vector<std::vector<std::size_t>> columns;
    for (const std::string& name : kept.samples.names) {
        std::uint64_t& reads = table.omitted_reads.emplace_back();
        for (const std::size_t column : columns.emplace_back(column_map_.at(name))) reads += unstored_reads_[column];
    }
    table.read = [this, &kept, columns](std::size_t sample, std::size_t first, std::span<Count> counts) {
        const std::size_t last = first + counts.size();
        const std::size_t begin = std::clamp(head_feature_count_, first, last);
        const std::size_t end = std::clamp(head_feature_count_ + file_.row_count(), first, last);
        for (std::size_t i = first; i < begin; ++i) counts[i - first] = kept.counts.row(i)[sample];
        if (begin < end)
            read_sum(columns[sample], sample, begin - head_feature_count_, counts.subspan(begin - first, end - begin));
        for (std::size_t i = end; i < last; ++i) counts[i - first] = kept.counts.row(i - file_.row_count())[sample];
    };
    return table;
}

SpooledBody parse_with_spool(BodyParser& parser, const MatrixLayout& layout, double negligible_fraction,
                             unsigned threads) {
    std::shared_ptr<RowSpool> spool;
    ParsedBody kept = parser.parse(chunks_per_batch);
    std::size_t nonzero_count = count_nonzero_rows(kept, layout.slot_count);
    while (nonzero_count < min_nonzero_rows && !parser.is_done()) {
        const ParsedBody extra = parser.parse(chunks_per_batch);
        nonzero_count += count_nonzero_rows(extra, layout.slot_count);
        append_batch(kept, extra, make_indices(extra.rows.size()), layout.slot_count);
    }
    ParsedBody batch = parser.parse(chunks_per_batch);
    ParsedBody next = parser.parse(chunks_per_batch);
    // Two batches stay in memory, because the last one may be shorter than the notes below a spreadsheet's table.
    while (!parser.is_done()) {
        if (!spool) {
            const std::size_t head_feature_count = select_rows_by_totals_id(kept.ids, false).size();
            spool = std::make_shared<RowSpool>(layout, head_feature_count, negligible_fraction, threads);
        }
        spool->add_rows(batch, select_rows_by_totals_id(batch.ids, false));
        append_batch(kept, batch, select_rows_by_totals_id(batch.ids, true), layout.slot_count);
        batch = std::move(next);
        next = parser.parse(chunks_per_batch);
    }
    for (const ParsedBody* last : {&batch, &next})
        append_batch(kept, *last, make_indices(last->rows.size()), layout.slot_count);
    return {std::move(kept), std::move(spool)};
}

}  // namespace iloo::input
