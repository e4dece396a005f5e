#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/count_table.hpp"

// Derives sample names and aliases from file paths.

namespace iloo::input {

/// Returns a sample name for each of the `paths`: the file name without the tool's suffix, or the directory name if all
/// file names are equal.
std::vector<std::string> derive_sample_names(std::span<const std::string> paths);

/// The candidate names of the sample in a single-sample file.
struct FileSample {
    std::string file_name;  ///< The result of `derive_sample_names`.
    std::string heading;    ///< The heading of the count column. It is empty if the tool uses a fixed heading.
};

/// Returns whether the headings are sample names: they are distinct, and each consists of whole words of its file name.
bool has_sample_headings(std::span<const FileSample> samples);

/// Returns the aliases that identify exactly one of the samples `names`. `files` is parallel to `names`, with an empty
/// entry for a sample from a matrix. The aliases of a sample are its heading, its file name without the trailing words
/// that all files share, and the GEO accession at the start of its name.
Aliases make_aliases(std::span<const std::string> names, std::span<const FileSample> files);

/// Returns the stems of a sample name that is the `path` of a read file, longest first: bam/WT1.sorted.bam gives
/// WT1.sorted and WT1. The result is empty for a name that is not a path.
std::vector<std::string> list_path_stems(std::string_view path);

/// Returns whether the `--exclude` argument `excluded` equals `column` or one of its path stems.
bool is_excluded_by(std::string_view column, std::string_view excluded);

}  // namespace iloo::input
