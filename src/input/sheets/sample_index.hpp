#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "input/count_table.hpp"

namespace iloo::input {

/// Maps a sample name in a sheet to a column of the matrix.
class SampleIndex {
public:
    struct Match {
        enum class Kind { literal, changed_by_r, alias };
        std::size_t sample;
        Kind kind;
    };
    using Matches = std::vector<std::optional<Match>>;

    explicit SampleIndex(std::span<const std::string> names, const Aliases& aliases = {});

    /// Matches `name` exactly, or else by a path stem, by R's make.names or by an alias, if that identifies one column.
    std::optional<Match> find(std::string_view name) const;
    /// Calls `find` for each name, but drops an alias or R match to a column that another of the `names` matches too.
    Matches find_all(std::span<const std::string_view> names) const;

private:
    using ColumnMap = std::unordered_map<std::string, std::set<std::size_t>>;

    std::optional<std::size_t> find_literal(std::string_view name) const;

    ColumnMap by_name_;
    ColumnMap by_stem_;
    ColumnMap by_r_name_;
    std::unordered_map<std::string, std::size_t> by_alias_;
};

std::size_t count_samples(const SampleIndex::Matches& matches);

/// Returns a sentence that explains why `sheet_names` differ from `matrix_names`, or "" if no cause is detected.
std::string explain_mismatch(std::span<const std::string> sheet_names, std::span<const std::string> matrix_names);

}  // namespace iloo::input
