#include "input/table/matrix_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/characters.hpp"
#include "core/wording.hpp"
#include "input/sample_names.hpp"
#include "input/table/cell_stats.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {
namespace {

using Role = Column::Role;

/// Per-column statistics of the first data rows.
class ColumnPreview {
public:
    ColumnPreview(std::span<const Record> rows, std::size_t columns) : rows_(rows), stats_(columns) {
        for (const Record& row : rows) {
            if (row.is_comment()) continue;
            for (std::size_t column = 0; column < std::min(columns, row.fields.size()); ++column) {
                const std::string_view text = row.fields[column].raw;
                const CellKind kind = classify_cell(text);
                if (kind == CellKind::text) stats_[column].texts.add(text);
                stats_[column].number_count += is_number(kind) ? 1 : 0;
            }
        }
    }

    bool is_empty(std::size_t column) const { return stats_[column].number_count + stats_[column].texts.count == 0; }
    bool is_text(std::size_t column) const { return stats_[column].texts.is_dominant(stats_[column].number_count); }
    bool is_varied_text(std::size_t column) const { return is_text(column) && stats_[column].texts.is_varied; }
    bool is_numeric(std::size_t column) const { return !is_empty(column) && !is_text(column); }

    bool has_duplicates(std::size_t column) const {
        std::set<std::string_view> seen;
        return !std::ranges::all_of(rows_, [&](const Record& row) { return seen.insert(row.get_text(column)).second; });
    }
    /// R preserves row numbers through filtering and sorting. Unsorted Entrez ids exceed `max_rows`.
    bool has_row_numbers(std::size_t column) const {
        constexpr Count max_rows = 250'000;
        std::vector<Count> numbers;
        for (const Record& row : rows_) {
            const Cell number = parse_cell(row.get_text(column), no_thousands_mark);
            if (number.kind != CellKind::integer) return false;
            numbers.push_back(number.count);
        }
        return !has_duplicates(column) && (std::ranges::is_sorted(numbers) || std::ranges::max(numbers) < max_rows);
    }
    /// Returns whether `column` is the sequence 0, 1, 2... or 1, 2, 3...
    bool is_row_sequence(std::size_t column) const {
        std::size_t i = rows_.front().get_text(column) == "0" ? 0 : 1;
        return std::ranges::all_of(rows_,
                                   [&](const Record& row) { return row.get_text(column) == std::to_string(i++); });
    }
    std::size_t get_max_field_count() const {
        return std::ranges::max_element(rows_, {}, [](const Record& row) { return row.fields.size(); })->fields.size();
    }

private:
    struct PreviewStats {
        std::size_t number_count = 0;
        TextCellStats texts;
    };
    std::span<const Record> rows_;
    std::vector<PreviewStats> stats_;
};

std::size_t choose_id_column(const std::vector<std::string>& names, const ColumnPreview& preview, std::size_t line) {
    const auto find_column = [&](std::size_t column, auto predicate) {
        while (column < names.size() && !predicate(column)) ++column;
        return column;
    };
    const std::size_t first = find_column(0, [&](std::size_t c) { return !preview.is_empty(c) || !names[c].empty(); });
    if (first + 1 >= names.size()) throw NotCounts(line, "the header names no sample");
    const std::string& name = names[first];
    if (is_id_name(name) || is_label_name(name)) return first;
    const std::size_t named_id_column = find_column(first + 1, [&](std::size_t c) {
        return is_id_name(names[c]) && !(is_weak_id_name(names[c]) && preview.is_numeric(c));
    });
    const bool has_named_id = named_id_column < names.size() && !preview.is_empty(named_id_column);
    if (has_named_id && is_annotation_name(name)) return named_id_column;
    // If the samples are in rows, a group column may precede the sample names.
    const std::size_t sample_column =
        find_column(first + 1, [&](std::size_t c) { return is_sample_heading(names[c]) && preview.is_varied_text(c); });
    if (sample_column < names.size() && preview.has_duplicates(first) && !preview.has_duplicates(sample_column))
        return sample_column;
    if (!preview.is_numeric(first)) return first;

    if (is_placeholder_name(name)) {
        const bool is_next_id = preview.is_text(first + 1) || named_id_column == first + 1;
        return is_next_id && preview.has_row_numbers(first) ? first + 1 : first;
    }
    if (has_named_id) return named_id_column;
    const bool is_sample_like =
        std::ranges::any_of(name, is_digit) || name.substr(0, 3) == names[first + 1].substr(0, 3);
    if (!preview.has_duplicates(first) && !is_sample_like) return first;
    const std::size_t text_column = find_column(first + 1, [&](std::size_t c) { return preview.is_varied_text(c); });
    if (text_column < names.size()) return text_column;
    if (make_name_key(name).ends_with("id")) return first;
    throw LineError(line, fmt::format("the first column, {}, holds counts rather than feature ids; add a column of "
                                      "ids, or name this one gene_id",
                                      quote_text(name)));
}

/// Returns each column's role where the file format or the counting tool defines it.
std::vector<std::optional<Role>> find_declared_roles(const std::vector<std::string>& names,
                                                     const TableMetadata& metadata, std::string_view preamble) {
    std::vector<std::optional<Role>> roles(names.size());
    const auto& gct = metadata.gct;
    const bool is_gct =
        gct && names.size() > gct->sample_count && names.size() - gct->sample_count - 1 == gct->annotation_count;
    const std::vector<bool> is_tool_annotation = find_tool_annotations(names, preamble);
    for (std::size_t column = 0; column < names.size(); ++column) {
        if (is_tool_annotation[column]) roles[column] = Role::annotation;
        if (is_gct) roles[column] = column > gct->annotation_count ? Role::counts : Role::annotation;
    }
    return roles;
}

Role choose_role(std::size_t column, const Header& header, const ColumnPreview& preview, std::optional<Role> declared,
                 const ReadOptions& options) {
    const std::string& name = header.names[column];
    const auto is_named = [&](const std::string& excluded) { return is_excluded_by(name, excluded); };
    if (std::ranges::any_of(options.exclude, is_named)) return Role::excluded;
    if (header.tool != nullptr) {
        // All strand columns are read, to verify that the selected strand has the reads.
        const auto is_same_name = [&](std::string_view other) { return is_equal_ignoring_case(name, other); };
        const bool is_count_column = !name.empty() && std::ranges::any_of(header.tool->count_columns, is_same_name);
        return is_count_column ? Role::counts : Role::annotation;
    }
    if (declared) return *declared;
    if (preview.is_varied_text(column)) return Role::annotation;
    const bool is_annotation = is_annotation_name(name) && (options.skip_by_name || !preview.is_numeric(column));
    return is_annotation ? Role::annotation : Role::counts;
}

char detect_thousands_mark(std::span<const Record> rows, const MatrixLayout& layout) {
    if (layout.separator == ',') return ',';  // Files with decimal commas use another separator.
    for (const Record& row : rows) {
        for (std::size_t column = 0; column < std::min(row.fields.size(), layout.columns.size()); ++column) {
            const std::string_view text = row.fields[column].raw;
            if (text.size() < 7 || layout.columns[column].role != Role::counts) continue;
            if (const char mark = infer_thousands_mark(text)) return mark;
        }
    }
    return no_thousands_mark;
}

/// If the only sample is excluded, restores it, because other files may be joined to this one. It is removed later.
void restore_only_sample(MatrixLayout& layout, const ColumnPreview& preview) {
    if (std::ranges::contains(layout.columns, Role::counts, &Column::role)) return;
    for (auto&& [index, column] : std::views::enumerate(layout.columns) | std::views::reverse) {
        if (column.role != Role::excluded || !preview.is_numeric(index)) continue;
        column.role = Role::counts;
        return;
    }
}

void assign_slots(MatrixLayout& layout, const ColumnPreview& preview, bool keep_annotations) {
    layout.min_field_count = layout.id_column + 1;
    for (auto&& [i, column] : std::views::enumerate(layout.columns)) {
        if (column.role == Role::counts) column.slot = layout.slot_count++;
        if (preview.is_numeric(i)) layout.min_field_count = std::max<std::size_t>(layout.min_field_count, i + 1);
        // A column that starts with one repeated word is either an annotation or a sample with invalid cells.
        const bool may_be_text = column.role == Role::annotation || (column.role == Role::counts && preview.is_text(i));
        const bool may_be_sample = column.is_skipped_by_name && !is_count_correlated_name(column.name);
        if ((keep_annotations || may_be_sample) && may_be_text && !column.name.empty())
            column.text_slot = layout.text_slot_count++;
    }
    for (std::size_t run_length = 0; Column& column : std::views::reverse(layout.columns))
        column.run_length = run_length = column.role == Role::counts && !column.text_slot ? run_length + 1 : 0;
}

}  // namespace

MatrixLayout detect_layout(TextChunks& chunks, const TableMetadata& metadata, const ReadOptions& options) {
    MatrixLayout layout;
    LeadingRecords leading;
    do {  // Extends the head while it ends in rows whose counts are all missing.
        layout.separator = detect_separator(chunks.get_head(), Content::counts);
        leading = read_leading_records(chunks.get_head(), layout.separator, 100, 2000);
    } while (leading.needs_more_text && chunks.extend_head());
    const std::span<const Record> records = leading.records;
    if (records.empty()) throw NotCounts(1, "the file is empty");
    const Header header = find_header(records, metadata.has_header() ? true : options.header);
    const auto rows = records.subspan(header.data_index);
    if (rows.empty()) throw NotCounts(records.back().line, "there is a header but no row of counts");
    const auto refusal = find_rejection_message(rows[0].fields[0].raw, rows.size() > 1 ? rows[1].fields[0].raw : "");
    if (!refusal.empty()) throw NotCounts(rows[0].line, std::string(refusal));
    layout.body_offset = rows.front().offset;
    layout.body_line = rows.front().line;
    layout.tool = header.tool;
    layout.has_generated_names = header.has_generated_names;
    layout.ambiguity_error = header.ambiguity_error;

    const ColumnPreview preview(rows, header.names.size());
    // If text follows the counts, a missing cell is reported as text in a sample. Otherwise it would shift the names.
    if (const std::size_t max_field_count = preview.get_max_field_count();
        max_field_count < header.names.size() && preview.is_numeric(max_field_count - 1)) {
        throw LineError(rows.front().line, fmt::format("the rows have {}, but the header has {}; give each column one "
                                                       "name, in quotes if it holds the separator",
                                                       format_quantity(max_field_count, "cell"), header.names.size()));
    }
    layout.id_column = choose_id_column(header.names, preview, rows.front().line);
    // GTEx's GCT files have row numbers in the column `id`, and gene ids in the next column.
    if (metadata.gct && is_id_name(header.names[1]) && preview.is_varied_text(1) && !preview.has_duplicates(1) &&
        preview.is_row_sequence(0))
        layout.id_column = 1;
    const auto declared = find_declared_roles(header.names, metadata, chunks.get_head().substr(0, layout.body_offset));
    for (std::size_t column = 0; column < header.names.size(); ++column) {
        const bool is_row_number = column < layout.id_column && is_placeholder_name(header.names[column]);
        const Role role = column == layout.id_column ? Role::id
                          : is_row_number            ? Role::annotation
                                                     : choose_role(column, header, preview, declared[column], options);
        const bool needs_name = is_row_number && !preview.is_empty(column);
        const bool is_by_name =
            role == Role::annotation && !is_row_number && !declared[column] && preview.is_numeric(column);
        layout.columns.push_back({needs_name ? "row numbers" : header.names[column], role, is_by_name});
    }
    restore_only_sample(layout, preview);
    assign_slots(layout, preview, options.keep_annotations);
    if (layout.slot_count > max_samples)
        throw LineError(1, "there are more columns than the limit of 1,000,000 samples");
    layout.thousands_mark = detect_thousands_mark(rows, layout);
    const auto is_padded = [&](const Record& row) { return row.fields.size() > layout.columns.size(); };
    layout.has_padded_rows = 2 * std::ranges::count_if(rows, is_padded) > std::ssize(rows);
    return layout;
}

}  // namespace iloo::input
