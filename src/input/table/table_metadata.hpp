#pragma once

#include <optional>

#include "input/bytes/byte_source.hpp"

// Handles the formats that have metadata around the matrix: GCT and GEO's series matrix.

namespace iloo::input {

inline constexpr std::string_view series_table_end = "!series_matrix_table_end";

/// The dimensions that the second line of a GCT file declares.
struct GctDimensions {
    std::size_t feature_count = 0;
    std::size_t sample_count = 0;
    std::size_t annotation_count = 1;    ///< The number of columns between the ids and the samples.
    std::size_t metadata_row_count = 0;  ///< The number of rows between the header and the features.
    std::size_t line = 0;
};

struct TableMetadata {
    std::optional<GctDimensions> gct;
    bool is_series_matrix = false;

    bool has_header() const { return gct || is_series_matrix; }
};

/// Consumes the metadata above the counts, and leaves an empty line in `source` for each of its lines to preserve line
/// numbers. Throws LineError.
TableMetadata consume_metadata(ByteSource& source);

/// Throws LineError unless `feature_count` and `sample_count` equal the `declared` values.
void check_gct_dimensions(const GctDimensions& declared, std::size_t feature_count, std::size_t sample_count);

}  // namespace iloo::input
