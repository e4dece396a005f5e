#pragma once

#include <map>
#include <string>
#include <vector>

#include "iloo/dataset.hpp"
#include "input/counting_tools.hpp"
#include "validate/validate.hpp"

namespace iloo::input {

/// Log messages that tell the user how the input was interpreted.
struct LogMessages {
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
};

/// A column that was classified as an annotation. Its cells are in the feature annotations, if those were kept.
struct SkippedColumn {
    std::string name;
    std::size_t sample_position = 0;  ///< The number of sample columns that precede it.
    bool is_skipped_by_name = false;  ///< True if it is numeric and was skipped only because of its name.
    bool has_id_values = false;       ///< True if it is numeric and was skipped only because its values resemble ids.
};

/// The read totals of one sample, indexed by `Strand`.
using StrandReads = std::array<std::uint64_t, 3>;

/// Maps each alternative name that a sheet or --exclude can use for a sample to the name of that sample.
using Aliases = std::map<std::string, std::string, std::less<>>;

class RowSpool;

/// The result of reading a count file of any format.
struct CountTable {
    Dataset data;
    const CountingTool* tool = nullptr;  ///< The tool that wrote the file, if any. The sample gets the file's name.
    std::vector<validate::RoundingStats> rounding;  ///< It has an entry for each sample column of the file.
    std::vector<std::string> excluded_columns;      ///< The names of the columns that `--exclude` removed.
    std::vector<SkippedColumn> skipped_columns;
    std::optional<StrandReads> strand_reads;  ///< Set while the columns are the three strands of one sample.
    std::shared_ptr<RowSpool> spool;  ///< If set, `data` has only the first rows, the last rows and the total rows.
    LogMessages messages;
    std::string id_heading;  ///< The heading of the id column, which may be empty.
    bool is_transposed = false;
    bool is_scaled = false;  ///< True if almost no value in the file was an integer.
    Aliases aliases;
};

}  // namespace iloo::input
