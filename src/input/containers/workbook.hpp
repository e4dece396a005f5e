#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "iloo/names.hpp"
#include "input/containers/zip_archive.hpp"

namespace iloo::input {

/// The data type that a cell's number format implies. Separators, units and display rounding are ignored.
struct NumberFormat {
    enum class Kind : std::uint8_t { number, date, day_and_month, month_and_year, time };
    Kind kind = Kind::number;
    std::uint8_t min_digits = 0;  ///< The zero-padded width: the format "000" displays 7 as 007.

    /// Built-in ids and format codes are specified in ECMA-376, part 1, 18.8.30 and 18.8.31.
    static NumberFormat from_builtin_id(unsigned id);
    static NumberFormat from_code(std::string_view code);

    bool is_plain() const { return kind == Kind::number && min_digits == 0; }
    /// Dates become 2024-09-02, or 2-Sep or Sep-24, which is how Excel displays a gene name converted to a date.
    std::string format_value(double value, bool uses_1904_epoch) const;
};

struct Worksheet {
    std::string name;
    std::string part;
    bool is_hidden = false;
};

/// An Excel workbook (ECMA-376), with the strings and styles that its worksheets share.
struct Workbook {
    ZipArchive archive;
    std::vector<Worksheet> worksheets = {};
    Names shared_strings = {};
    std::vector<NumberFormat> styles = {};
    bool uses_1904_epoch = false;
    bool needs_recalculation = false;  ///< If true, the writer may have stored 0 as the value of every formula.
};

/// Returns whether `archive` is an OOXML or OpenDocument package instead of a plain zip archive.
bool is_office_document(const ZipArchive& archive);

/// Throws ContentTypeError if `archive` is any document other than an .xlsx workbook.
Workbook open_workbook(ZipArchive archive);

/// Converts `sheet` to TSV for the text parser. The line numbers equal the worksheet's row numbers.
std::string convert_to_tsv(const Workbook& book, const Worksheet& sheet, unsigned threads);

}  // namespace iloo::input
