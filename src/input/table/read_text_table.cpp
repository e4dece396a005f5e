#include "input/counts/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/wording.hpp"
#include "input/spool/row_spool.hpp"
#include "input/table/parse_body.hpp"

namespace iloo::input {
namespace {

CountTable build_count_table(const MatrixLayout& layout, std::span<const Column* const> samples, ParsedBody body,
                             unsigned threads) {
    CountTable table;
    Dataset& data = table.data;
    table.tool = layout.tool;
    table.id_heading = layout.columns[layout.id_column].name;
    if (!table.id_heading.empty()) data.features.id_name = table.id_heading;
    std::vector<std::size_t> slots;
    for (const Column& column : layout.columns) {
        if (slots.size() < samples.size() && samples[slots.size()] == &column) {
            const ColumnStats& stats = body.stats.columns[column.slot];
            slots.push_back(column.slot);
            data.samples.names.push_back(column.name);
            table.rounding.push_back({stats.fractional_cells, stats.rounded_to_zero});
        } else if (column.role == Column::Role::excluded) {
            table.excluded_columns.push_back(column.name);
        } else if (column.role != Column::Role::id && !column.name.empty()) {
            if (layout.tool == nullptr)
                table.skipped_columns.push_back({column.name, slots.size(), column.is_skipped_by_name});
            if (column.text_slot)
                data.features.annotations.push_back({column.name, std::move(body.texts[*column.text_slot])});
        }
    }
    if (layout.tool != nullptr) table.messages.notes.push_back(fmt::format("read as {} output", layout.tool->name));
    data.features.name_column = find_name_column(data.features.annotations);
    data.features.ids = std::move(body.ids);
    data.counts = CountMatrix(std::move(body.rows), layout.slot_count, std::move(body.storage));
    data.counts.select_samples(slots, threads);
    return table;
}

/// Returns false for a possible single-sample file, long-format table or transposed table: those checks need all rows.
bool can_spool(const MatrixLayout& layout, const std::string& path, const ReadOptions& options) {
    if (layout.tool != nullptr || layout.has_generated_names || layout.slot_count <= max_value_columns) return false;
    if (options.transpose || !options.compute_fraction_in_sheet) return options.transpose != true;
    const auto names = layout.columns | std::views::drop(layout.id_column + 1) | std::views::transform(&Column::name);
    return options.compute_fraction_in_sheet(std::ranges::to<std::vector>(names), path) > 0;
}

CountTable parse_count_table(ByteSource& source, const std::string& path, const ReadOptions& options) {
    const TableMetadata metadata = consume_metadata(source);
    TextChunks chunks(source, options.chunk_bytes);
    MatrixLayout layout = detect_layout(chunks, metadata, options);
    SpooledBody parsed;
    auto& [body, spool] = parsed;
    try {
        BodyParser parser(chunks, layout, options.threads);
        parsed = options.spool_fraction && can_spool(layout, path, options)
                     ? parse_with_spool(parser, layout, *options.spool_fraction, options.threads)
                     : SpooledBody{parser.parse(), nullptr};
    } catch (const LineError&) {
        if (!layout.ambiguity_error) throw;
    }
    if (!reclassify_htseq_attributes(layout, body) && layout.ambiguity_error) throw LineError(*layout.ambiguity_error);
    const std::vector<const Column*> samples = select_sample_columns(layout, body);
    if (samples.empty())
        reject_content(path, "no column of counts is left after removing the annotations and --exclude");
    for (const Column* column : samples) {
        if (!column->name.empty()) continue;
        reject_file(path, fmt::format("column {} holds counts but has no name; name it in the header, or remove it",
                                      column - layout.columns.data() + 1));
    }
    // Counting tools that write no header write only integers.
    if (!options.round && (layout.tool == nullptr || layout.tool->is_headerless)) check_decimal_marks(body.stats);
    if (metadata.is_series_matrix && !body.stats.has_series_end)
        reject_file(path,
                    fmt::format("the series matrix is cut short, as it lacks {}; download it again", series_table_end));
    const auto& gct = metadata.gct;
    if (gct) {  // A GCT file's declared samples are its last columns, and include the excluded ones.
        const auto declared = std::span(layout.columns).last(std::min(gct->sample_count, layout.columns.size()));
        const std::size_t excluded_count = std::ranges::count(declared, Column::Role::excluded, &Column::role);
        check_gct_dimensions(*gct, body.parsed_row_count, samples.size() + excluded_count);
    }
    if (spool) spool->index_columns(layout);
    CountTable table = build_count_table(layout, samples, std::move(body), options.threads);
    table.spool = spool;
    if (const std::size_t row_count = gct ? gct->metadata_row_count : 0; row_count > 0)
        table.messages.notes.push_back("skipped " + format_quantity(row_count, "row") + " of metadata on the samples");
    return table;
}

}  // namespace

CountTable read_text_table(ByteSource& source, const std::string& path, const ReadOptions& options) {
    try {
        return parse_count_table(source, path, options);
    } catch (const LineError& error) {
        source.check_integrity();
        if (dynamic_cast<const NotCounts*>(&error) != nullptr)
            reject_content(format_input_name(path, error.line), error.what());
        reject_line(path, error.line, error.what());
    }
}

}  // namespace iloo::input
