#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "input/counting_tools.hpp"
#include "input/text/text_chunks.hpp"

namespace iloo::input {

/// An unset option is inferred from the file. If the inference is ambiguous, the file is rejected.
struct ReadOptions {
    std::optional<bool> header = {};
    std::optional<bool> transpose = {};
    std::optional<Strand> strand = {};
    bool round = false;  ///< If true, a table with almost no integer values is accepted.
    bool keep_totals = false;
    bool keep_annotations = true;
    bool skip_by_name = true;  ///< If true, a numeric column can be classified as an annotation by its name.
    std::vector<std::string> exclude = {};
    bool can_exclude_sums = false;  ///< If true, a name in `exclude` can refer to a sum that --sum-by creates later.
    /// Returns the fraction of `names`, from the table at `path`, that the sample sheet lists. Empty without a sheet.
    std::function<double(std::span<const std::string> names, const std::string& path)> compute_fraction_in_sheet = {};
    /// If set, the middle rows of a large matrix go to a `RowSpool`, with this value as its negligible fraction.
    std::optional<double> spool_fraction = {};
    unsigned threads = 1;
    std::size_t chunk_bytes = TextChunks::default_chunk_bytes;
};

}  // namespace iloo::input
