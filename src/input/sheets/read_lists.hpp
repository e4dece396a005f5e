#pragma once

#include <string>
#include <vector>

#include "iloo/results.hpp"
#include "input/count_table.hpp"

namespace iloo::input {

/// Returns the ascending rows of the `features` whose ids or gene names the file at `path` lists: one on each line, all
/// on one line, or in any column of a table.
std::vector<std::size_t> read_feature_list(const std::string& path, const FeatureTable& features,
                                           LogMessages& messages);

// The remaining functions read the inputs of `iloo simulate` and `iloo score`.

/// Reads one non-negative number from each line below an optional heading. In a table, it reads the last column.
std::vector<double> read_numbers(const std::string& path);

/// Reads the output of `--format flags`.
Dataset read_flags(const std::string& path, unsigned threads);

/// Returns the cells of `flags` that the columns `feature` and `sample` at `path` list, sorted and without duplicates.
std::vector<Outlier> read_truth(const std::string& path, const Dataset& flags);

}  // namespace iloo::input
