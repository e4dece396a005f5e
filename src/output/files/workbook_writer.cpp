#include "output/files/workbook_writer.hpp"

#include <algorithm>
#include <charconv>

#include "core/characters.hpp"
#include "output/text/text_buffer.hpp"
#include "output/text/workbook_parts.hpp"

namespace iloo::output {
namespace {

constexpr std::size_t max_rows = 1 << 20;
constexpr std::size_t max_columns = 1 << 14;
constexpr std::size_t max_xml_bytes = 4'000'000'000;  // The zip archive has 32-bit sizes.

constexpr std::string_view worksheet_start =
    R"(<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<sheetViews><sheetView workbookViewId="0">
<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>
</sheetView></sheetViews>
<cols><col min="1" max="1" width="22" customWidth="1"/></cols><sheetData>)";

/// Returns whether `number` is below 1e-307. Excel cannot represent values below 2.2e-308, but p-values reach them.
bool is_underflow(std::string_view number) {
    const std::size_t exponent_offset = number.find('e');
    int exponent = 0;
    if (exponent_offset != std::string_view::npos)
        std::from_chars(&number[exponent_offset] + 1, number.data() + number.size(), exponent);
    return exponent < -307;
}

void add_cell(std::string_view cell, std::string& xml) {
    if (cell.empty() || cell == "NA") {
        xml += "<c/>";
    } else if (is_digit(cell[cell.size() > 1 && cell[0] == '-' ? 1 : 0])) {
        xml.append("<c><v>").append(is_underflow(cell) ? "0" : cell).append("</v></c>");
    } else {
        xml.append(R"(<c s="1" t="inlineStr"><is><t xml:space="preserve">)")
            .append(cell.substr(cell[0] == text_cell_prefix ? 1 : 0))
            .append("</t></is></c>");
    }
}

/// With an in-memory archive, only an allocation can fail.
void check_zip_status(int status) {
    if (status != ZIP_OK) throw std::bad_alloc();
}

}  // namespace

void check_worksheet_size(std::size_t row_count, std::size_t column_count) {
    if (row_count > max_rows) throw WorkbookLimitError("1,048,576 rows");
    if (column_count > max_columns) throw WorkbookLimitError("16,384 columns");
}

void convert_to_worksheet_rows(std::string_view lines, std::string& xml) {
    xml.clear();
    std::size_t column_count = 0;
    for (std::size_t start = 0, end = 0; end < lines.size(); ++end) {
        if (lines[end] != '\t' && lines[end] != '\n') continue;
        if (column_count++ == 0) xml += "<row>";
        add_cell(lines.substr(start, end - start), xml);
        start = end + 1;
        if (lines[end] != '\n') continue;
        check_worksheet_size(1, column_count);
        xml += "</row>\n";
        column_count = 0;
    }
}

WorkbookWriter::WorkbookWriter() : archive_(nullptr, [](zipFile archive) { return zipClose(archive, nullptr); }) {
    zlib_filefunc64_def functions = memory_.make_callbacks();
    archive_.reset(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
    if (!archive_) throw std::bad_alloc();
    for (const auto& [name, xml] : workbook_parts) start_part(name, xml);
    start_part("xl/worksheets/sheet1.xml", worksheet_start);
}

void WorkbookWriter::start_part(const char* name, std::string_view xml) {
    zip_fileinfo file_info{};  // A fixed date makes the output reproducible.
    file_info.tmz_date.tm_mday = 1;
    file_info.tmz_date.tm_year = 1980;
    check_zip_status(
        zipOpenNewFileInZip(archive_.get(), name, &file_info, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, 2));
    append_xml("<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n");
    append_xml(xml);
}

void WorkbookWriter::append_xml(std::string_view xml) {
    xml_bytes_ += xml.size();
    if (xml_bytes_ > max_xml_bytes) throw WorkbookLimitError("4 GB of cells");
    check_zip_status(zipWriteInFileInZip(archive_.get(), xml.data(), static_cast<unsigned>(xml.size())));
}

void WorkbookWriter::add_rows(std::string_view xml) {
    row_count_ += static_cast<std::size_t>(std::ranges::count(xml, '\n'));
    check_worksheet_size(row_count_, 1);
    append_xml(xml);
}

std::string_view WorkbookWriter::finish() {
    append_xml("</sheetData></worksheet>");
    check_zip_status(zipClose(archive_.release(), nullptr));
    return bytes_;
}

}  // namespace iloo::output
