#pragma once

#include <functional>
#include <vector>

#include "input/bytes/byte_source.hpp"

namespace iloo::input {

/// A whole file, a worksheet of a workbook, or a file in a zip archive.
struct StoredTable {
    std::string name;        ///< The name within its container; empty for a whole file.
    std::string path;        ///< The command-line path, such as counts.xlsx#raw.
    std::uint64_t size = 0;  ///< The size in bytes, for comparison with the container's other tables.
    /// Opens the table as UTF-8 text. It may be called only once.
    std::function<std::unique_ptr<ByteSource>()> open;
};

/// Returns at least one table. `path` is "-" for standard input, a file, or FILE#NAME to select one table.
std::vector<StoredTable> list_tables(const std::string& path, unsigned threads = 1);
/// Returns the tables of the open `file`. `path` is used in error messages.
std::vector<StoredTable> list_tables(OpenFile file, const std::string& path, unsigned threads);

/// Returns `path` without its #NAME suffix, unless a file with the full name exists.
std::string strip_table_name(const std::string& path);

/// Throws Error because each table in `paths` could be the input that `description` names.
[[noreturn]] void reject_ambiguous_table(const std::string& path, std::string_view description,
                                         std::span<const std::string> paths);

}  // namespace iloo::input
