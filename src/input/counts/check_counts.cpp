#include "input/counts/steps.hpp"

#include <algorithm>

#include "core/indices.hpp"
#include "core/wording.hpp"
#include "iloo/findings.hpp"
#include "input/input_error.hpp"
#include "input/shell_arguments.hpp"
#include "input/spool/row_spool.hpp"

namespace iloo::input {
namespace {

/// Removes the trailing rows that have a space in the id and no counts, such as a note below a spreadsheet table.
void drop_footnotes(CountTable& table) {
    Dataset& data = table.data;
    const auto is_footnote = [&](std::size_t row) {
        const auto counts = data.counts.row(row);
        return data.features.ids[row].contains(' ') && std::ranges::count(counts, missing_count) == std::ssize(counts);
    };
    std::size_t end_row = data.features.size();
    while (end_row > 1 && is_footnote(end_row - 1)) --end_row;
    if (end_row == data.features.size()) return;
    table.messages.notes.push_back("skipped the text below the table, from " + quote_text(data.features.ids[end_row]));
    data.select_features(make_indices(end_row));
}

validate::OmittedRows summarize_spool(const CountTable& table) {
    validate::OmittedRows omitted(table.data.samples.size());
    if (!table.spool) return omitted;
    omitted.row_count = table.spool->row_count();
    for (std::size_t j = 0; j < omitted.sums.size(); ++j) {
        const auto totals = table.spool->get_totals(table.data.samples.names[j]);
        omitted.sums[j] = totals.reads;
        omitted.positive_counts[j] = totals.positive_count;
    }
    return omitted;
}

void check_table_scale(CountTable& table, bool has_samples_in_rows, const std::string& path, unsigned threads) {
    try {
        const auto warning =
            check_scale(table.data.counts.view(), table.rounding, summarize_spool(table), has_samples_in_rows, threads);
        table.is_scaled = warning.has_value();
        if (warning) table.messages.warnings.push_back(format_message(*warning, format_options));
    } catch (const DataError& error) {
        const std::string message = format_message(explain_error(error, table.data.samples), format_options);
        error.problem == Problem::normalized_values ? reject_content(path, message) : reject_file(path, message);
    }
}

void drop_totals(CountTable& table, bool was_rounded) {
    const auto note = drop_total_rows(table.data, summarize_spool(table), was_rounded).note;
    if (note) table.messages.notes.push_back(*note);
}

}  // namespace

void check_counts(CountTable& table, const std::string& path, const ReadOptions& options) {
    const Dataset& data = table.data;
    drop_footnotes(table);
    if (options.transpose != true) reject_long_table(data, path);
    const bool needs_transpose = has_samples_in_rows(table, path, options);
    if (needs_transpose) {
        restore_features(table);
    } else if (table.tool == nullptr && options.skip_by_name) {
        reclassify_columns(table);
    }
    const bool was_rounded = std::ranges::any_of(table.rounding, &validate::RoundingStats::fractional_count);
    if (was_rounded && !options.round && table.tool == nullptr)
        check_table_scale(table, needs_transpose, path, options.threads);
    if (!options.keep_totals) drop_totals(table, was_rounded);
    if (needs_transpose) {
        transpose_table(table, path, options.threads);
        drop_totals(table, was_rounded);
    }
    if (data.features.size() == 0 || data.samples.size() == 0) reject_file(path, "there are totals, but no feature");
    if (table.tool != nullptr && table.tool->is_stranded()) {
        order_strand_columns(table, path);
    } else if (options.strand) {
        reject_file(path, "--strand picks a column of a STAR or GDC file, and this is neither");
    }
    if (was_rounded) table.messages.notes.emplace_back(validate::rounding_note);
}

}  // namespace iloo::input
