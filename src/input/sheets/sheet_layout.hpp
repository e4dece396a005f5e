#pragma once

#include "input/sheets/sample_index.hpp"
#include "input/sheets/sample_sheet.hpp"
#include "input/text/small_table.hpp"

namespace iloo::input {

/// A sample sheet with one row for each sample, regardless of its layout in the file.
struct Sheet {
    std::string path = {};
    TableRow header = {};
    std::vector<TableRow> rows = {};
    std::size_t match_count = 0;  ///< The maximum number of the matrix's samples that one column matches.
    bool is_transposed = false;   ///< True if the file has the samples in columns.

    std::vector<std::string_view> get_column(std::size_t index) const;
    std::vector<std::string> get_headings(std::span<const std::size_t> columns) const;
    /// Returns whether the header has `group`, `condition` or the first column that `options` names.
    bool has_design_column(const SheetOptions& options) const;
};

/// Returns whether `heading` is typical of a column of sample names, such as `sample`, `Sample ID` or `run`.
bool is_sample_name_heading(std::string_view heading);

/// Locates the column or row of sample names in `rows`, and then the header. If no name matches, `rows` are unchanged.
Sheet parse_sheet_layout(std::vector<TableRow> rows, const SampleIndex& index, const SheetOptions& options);

/// Returns the maximum number of samples that one of the `tables` matches, ignoring the table at `counts_path`.
std::size_t count_matched_samples(std::span<const StoredTable> tables, const SampleIndex& index,
                                  const SheetOptions& options, const std::string& counts_path);

/// Parses the table that matches the most samples, with its best separator. Throws Error if it is not a valid sheet.
Sheet find_sheet(std::span<const StoredTable> tables, const SampleIndex& index, const SheetOptions& options,
                 LogMessages& messages);

/// The indices of the sheet's columns for each role.
struct ColumnRoles {
    std::size_t sample_name = 0;
    std::vector<std::size_t> sum_by;
    std::vector<std::size_t> covariates;
    std::vector<std::size_t> groups;
};

/// Returns whether `heading` names a column, such as `lane` or `replicate`, that only resembles groups or sample names.
bool is_technical_heading(const std::string& heading);

/// Returns `roles.groups`, or else the column `group` or `condition`, or else the only column that can hold the groups,
/// or else nothing. `samples` are the rows that have counts. Throws Error if the choice is ambiguous.
std::vector<std::size_t> choose_group_columns(const Sheet& sheet, std::span<const TableRow* const> samples,
                                              const ColumnRoles& roles, bool subset, LogMessages& messages);

}  // namespace iloo::input
