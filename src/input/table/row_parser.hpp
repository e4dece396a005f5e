#pragma once

#include "iloo/names.hpp"
#include "input/table/cell_stats.hpp"
#include "input/table/matrix_layout.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {

struct ParsedRows {
    Names ids;
    std::vector<Names> texts;  ///< Indexed by text slot.
    std::vector<Count*> counts;
    std::size_t line_count = 0;
};

/// Statistics of the non-integer cells. Whole-file totals distinguish invalid cells from annotations.
struct CellStats {
    std::vector<ColumnStats> columns;  ///< Indexed by slot.
    MarkUsage point;
    MarkUsage comma;
    bool has_series_end = false;

    void merge(const CellStats& other);
};

/// The parser of one thread. It owns the memory of the rows that it returns. The alignment prevents false sharing.
class alignas(128) RowParser {
public:
    explicit RowParser(const MatrixLayout& layout) : layout_(layout) { stats_.columns.resize(layout.slot_count); }

    /// Parses `text`, which is complete records padded as in a TextChunk. A LineError's line is relative to `text`.
    ParsedRows parse(std::string_view text, std::size_t chunk);

    const CellStats& get_stats() const { return stats_; }
    const std::vector<std::shared_ptr<void>>& get_storage() const { return storage_; }

private:
    Count* allocate_row();
    void parse_row(RecordReader& reader, ParsedRows& rows);
    std::size_t parse_numeric_run(RecordReader& reader, const Column& first, Count* row);
    Count record_cell(Cell cell, std::string_view text, std::size_t slot);
    bool is_margin_note(Field extra_field) const;
    void check_width(std::size_t field_count, std::size_t width, Count* counts);
    void check_quotes(Field field) const;
    void record_first(std::shared_ptr<CellLocation>& location, std::string_view text, CellKind kind) const;

    const MatrixLayout& layout_;
    CellStats stats_;
    std::vector<std::shared_ptr<void>> storage_;
    std::span<Count> free_space_;
    // Capacities to reserve for the next chunk, estimated from the previous one.
    std::size_t row_capacity_ = 0;
    std::size_t id_capacity_ = 0;
    // The location of the current row, for error messages.
    std::size_t chunk_ = 0;
    std::size_t line_ = 0;
    Field id_;
};

}  // namespace iloo::input
