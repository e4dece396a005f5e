#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/counting_tools.hpp"
#include "input/input_error.hpp"
#include "input/read_options.hpp"
#include "input/table/table_metadata.hpp"
#include "input/text/record_reader.hpp"

namespace iloo::input {

struct Header {
    std::vector<std::string> names;  ///< One name for each column; generated if the file has no header.
    std::size_t data_index = 0;      ///< The index of the first record below the header.
    const CountingTool* tool = nullptr;
    bool has_generated_names = false;
    /// Set if the first row could be a header or data. It is thrown unless the end of the file resolves the ambiguity.
    std::optional<LineError> ambiguity_error = {};
};

/// Separates comments and titles, the header and the data in the leading `records` of a matrix. Throws LineError.
Header find_header(std::span<const Record> records, std::optional<bool> has_header);

/// Returns, for each of the column `names`, whether the tool that wrote the matrix puts a numeric or text annotation
/// there. `preamble` is the text above the data rows.
std::vector<bool> find_tool_annotations(std::span<const std::string> names, std::string_view preamble);

struct Column {
    enum class Role : std::uint8_t {
        id,
        annotation,
        excluded,
        counts,  ///< A sample, unless the column is text or empty over the whole file.
    };
    std::string name;
    Role role = Role::counts;
    bool is_skipped_by_name = false;
    std::size_t slot = 0;                       ///< For a count column, its index in a matrix row.
    std::size_t run_length = 0;                 ///< The number of consecutive count columns that start here.
    std::optional<std::size_t> text_slot = {};  ///< Its index among the columns whose text is kept.
};

/// The parsing parameters of a matrix file, as detected from its first lines.
struct MatrixLayout {
    char separator = '\t';
    char thousands_mark = 0;
    std::size_t body_offset = 0;  ///< The byte offset of the first data row.
    std::size_t body_line = 1;
    std::vector<Column> columns;
    std::size_t id_column = 0;
    std::size_t slot_count = 0;
    std::size_t text_slot_count = 0;
    std::size_t min_field_count = 0;  ///< A row may omit the annotations after this many fields.
    bool has_padded_rows = false;     ///< Rows end with a separator, so a row without one may lack a cell.
    const CountingTool* tool = nullptr;
    bool has_generated_names = false;
    std::optional<LineError> ambiguity_error;  ///< See `Header::ambiguity_error`.
};

/// Detects the layout from the head of `chunks`, which it may extend. Throws LineError.
MatrixLayout detect_layout(TextChunks& chunks, const TableMetadata& metadata, const ReadOptions& options);

}  // namespace iloo::input
