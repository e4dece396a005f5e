#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "iloo/dataset.hpp"

// Declarative descriptions of the tools that write count files, and of common column names.

namespace iloo::input {

enum class Strand { unstranded, forward, reverse };

inline constexpr std::array<std::string_view, 3> strand_names = {"unstranded", "forward", "reverse"};

/// Specifies how to distinguish a tool's files from a plain matrix, and how to read them.
struct CountingTool {
    std::string_view name;
    /// The count column of a single-sample file for each `Strand`. The last two are empty if there is only one.
    std::array<std::string_view, 3> count_columns = {};
    /// A second mandatory column, so that a matrix with a sample named like the count column does not match.
    std::string_view required_column = {};
    /// If true, the columns are the id, any attributes that the user requested, and the count columns.
    bool is_headerless = false;
    /// The id of the first row and the id prefix of the second row, if the format fixes them.
    std::array<std::string_view, 2> first_ids = {};
    /// The error message for a format that resembles a count table but is not one.
    std::string_view rejection_message = {};

    bool is_stranded() const { return !count_columns[1].empty(); }
};

// Both functions return null for a plain matrix.
const CountingTool* find_tool_by_header(std::span<const std::string> names);
const CountingTool* find_headerless_tool(std::string_view first_id, std::size_t count_columns);

/// Returns the error message if a table that starts with these two ids cannot hold counts, or else an empty string.
std::string_view find_rejection_message(std::string_view first_id, std::string_view second_id);

/// Returns whether `column` identifies its line as the header, regardless of the lines above it.
bool is_strong_id_name(std::string_view column);
/// Returns whether `column` is a name for the column of feature ids.
bool is_id_name(std::string_view column);
/// Returns whether `column` is an id name that can also be a gene or sample name, such as `key` or `tx`.
bool is_weak_id_name(std::string_view column);
/// These return whether the heading `column` indicates that the cells below it name features, or samples.
bool is_feature_heading(std::string_view column);
bool is_sample_heading(std::string_view column);
/// Returns the part of `name` before its first digit, normalised by `make_name_key`.
std::string get_id_prefix(std::string_view name);
/// These return whether `name` has the format of a database id of a gene, transcript or miRNA, or of a sample or run.
bool has_feature_id_format(std::string_view name);
bool has_sample_id_format(std::string_view name);
/// Returns whether `column` is a name for a column of gene names, which are displayed next to the ids.
bool is_label_name(std::string_view column);
/// Returns the index of the first of the `annotations` whose name satisfies `is_label_name`.
std::optional<std::size_t> find_name_column(std::span<const TextColumn> annotations);
/// Returns whether a column with this name is unlikely to be a sample, regardless of its values.
bool is_annotation_name(std::string_view column);
/// Returns whether `column` names an annotation that correlates with the counts, so its values resemble a sample's.
bool is_count_correlated_name(std::string_view column);
/// Returns whether `column` is a name that R or pandas gives to an unnamed column.
bool is_placeholder_name(std::string_view column);
}  // namespace iloo::input
