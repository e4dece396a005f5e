#pragma once

#include <limits>

#include "input/table/row_parser.hpp"

namespace iloo::input {

struct ParsedBody {
    Names ids;
    std::vector<Names> texts;  ///< Indexed by text slot.
    std::vector<Count*> rows;  ///< Each row has one count for each slot.
    std::vector<std::shared_ptr<void>> storage;
    CellStats stats;                   ///< Its line numbers are relative to the file.
    std::size_t parsed_row_count = 0;  ///< The number of rows in `stats`, including any that were spooled.
};

/// Parses the rows below the header. Threads read chunks under a lock and parse them in parallel, so files, pipes and
/// archives use the same code path.
class BodyParser {
public:
    BodyParser(TextChunks& chunks, const MatrixLayout& layout, unsigned threads);

    /// Parses up to `max_chunks` more chunks. Throws the LineError or Error that occurs first in the file.
    ParsedBody parse(std::size_t max_chunks = std::numeric_limits<std::size_t>::max());
    bool is_done() const { return chunks_.is_exhausted(); }

private:
    TextChunks& chunks_;
    const MatrixLayout& layout_;
    unsigned threads_;
    std::size_t line_offset_;
    std::size_t row_offset_ = 0;
};

// Checks that need the cell statistics of the whole file. They report faults by throwing LineError.

/// Reclassifies HTSeq's attribute columns as annotations, and returns whether there were any. They have no names and
/// may be numeric, such as a chromosome, but are empty in the final summary rows such as __no_feature.
bool reclassify_htseq_attributes(MatrixLayout& layout, const ParsedBody& body);

/// Returns the count columns that are neither text nor empty. Throws if one of them has an invalid cell.
std::vector<const Column*> select_sample_columns(const MatrixLayout& layout, const ParsedBody& body);

/// Throws if the file's points or commas could be either decimal marks or thousands separators.
void check_decimal_marks(const CellStats& stats);

}  // namespace iloo::input
