#include "output/files/output_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/characters.hpp"

namespace iloo::output {
namespace {

constexpr std::string_view unsupported_suffixes =
    "zip 7z rar tar tgz bgz gzip zstd bzip2 bz lz4 lzma br xls xlsm xlsb ods numbers yaml yml xml parquet feather "
    "arrow h5 hdf5 h5ad loom mtx gct rds rda rdata pkl npy npz sqlite pdf png svg jpg doc docx";

/// Returns the format suffix, in lower case and without its dot, and the codec of the compression suffix or null.
std::pair<std::string, const compression::Codec*> split_suffixes(const std::filesystem::path& path) {
    for (const compression::Codec* codec : compression::codecs) {
        if (is_equal_ignoring_case(path.extension().native(), codec->suffix))
            return {make_name_key(path.stem().extension().native()), codec};
    }
    return {make_name_key(path.extension().native()), nullptr};
}

}  // namespace

FileFormat infer_file_format(const std::string& path) {
    const auto [suffix, codec] = split_suffixes(path);
    return {suffix == "csv"    ? TableFormat::csv
            : suffix == "xlsx" ? TableFormat::workbook
                               : TableFormat::tsv,
            codec, suffix == "json"};
}

std::string get_suffix_error(const std::string& path, Content content) {
    const auto [suffix, codec] = split_suffixes(path);
    const bool is_table = content == Content::table || content == Content::findings;
    if (is_table && suffix == "xlsx" && codec != nullptr)
        return "a workbook is compressed already; end the name with .xlsx";
    const bool is_unsupported =
        is_listed(suffix, unsupported_suffixes) || (content != Content::findings && suffix == "json") ||
        (!is_table && is_listed(suffix, "csv xlsx")) || (content != Content::report && is_listed(suffix, "html htm"));
    if (!is_unsupported) return "";
    constexpr std::array valid_suffixes = {
        ".tsv, .csv or .xlsx, and after the first two .gz, .zst, .bz2 or .xz to compress", ".tsv, .csv, .xlsx or .json",
        "_mqc.tsv", ".html", ".iloo"};
    return fmt::format("this cannot be written as .{}; end the name with {}", suffix,
                       valid_suffixes.at(static_cast<std::size_t>(content)));
}

}  // namespace iloo::output
