#pragma once

#include <minizip/zip.h>

#include <memory>
#include <string>
#include <string_view>

#include "compression/zip_in_memory.hpp"
#include "iloo/error.hpp"

namespace iloo::output {

class WorkbookLimitError : public Error {
public:
    using Error::Error;
};

/// Throws WorkbookLimitError if `row_count` or `column_count` exceeds Excel's limit.
void check_worksheet_size(std::size_t row_count, std::size_t column_count);

/// Converts whole `lines` of a TextBuffer to worksheet rows, overwriting `xml`. NA becomes an empty cell.
void convert_to_worksheet_rows(std::string_view lines, std::string& xml);

/// Builds an .xlsx file of one worksheet, in memory.
class WorkbookWriter {
public:
    WorkbookWriter();
    WorkbookWriter(const WorkbookWriter&) = delete;
    WorkbookWriter& operator=(const WorkbookWriter&) = delete;

    /// `xml` is the output of `convert_to_worksheet_rows`.
    void add_rows(std::string_view xml);
    std::string_view finish();

private:
    void start_part(const char* name, std::string_view xml);
    void append_xml(std::string_view xml);

    std::string bytes_;
    compression::ZipInMemory memory_{&bytes_};
    std::unique_ptr<void, int (*)(zipFile)> archive_;
    std::size_t row_count_ = 0;
    std::size_t xml_bytes_ = 0;
};

}  // namespace iloo::output
