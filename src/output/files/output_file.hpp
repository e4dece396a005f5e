#pragma once

#include <functional>
#include <string>

#include "compression/codec.hpp"
#include "core/parallel.hpp"
#include "output/files/destination.hpp"
#include "output/text/text_buffer.hpp"

namespace iloo::output {

/// The format that the suffixes of an output path select, ignoring case. An unknown suffix selects TSV.
struct FileFormat {
    TableFormat table = TableFormat::tsv;
    const compression::Codec* codec = nullptr;
    bool is_json = false;
};

FileFormat infer_file_format(const std::string& path);

enum class Content { table, findings, multiqc, report, reference };

/// Returns an error message if the suffix of `path` denotes a format that is invalid for `content`, or else "".
std::string get_suffix_error(const std::string& path, Content content);

class WorkbookWriter;

/// An output stream in the format and compression that the suffixes of its path select.
class OutputFile {
public:
    explicit OutputFile(const std::string& path);
    ~OutputFile();

    bool is_terminal() const { return destination_.is_terminal(); }
    bool is_json() const { return format_.is_json; }

    TextBuffer make_buffer() const { return TextBuffer(format_.table); }

    /// Throws Error if the format cannot hold a header and `row_count` rows of one name and `value_count` values.
    void check_size(std::size_t row_count, std::size_t value_count) const;

    /// If the output is a table, `text` must consist of whole lines.
    void write(std::string_view text);
    /// Formats and compresses the blocks in parallel, and writes them in index order.
    void write_blocks(Blocks blocks, unsigned threads, const std::function<void(Block, TextBuffer&)>& format_block);

private:
    friend class Outputs;

    std::string_view encode(TextBuffer& buffer, std::string& scratch) const;
    void append(std::string_view encoded);
    Destination& finish();
    [[noreturn]] void throw_size_error(const Error& error) const;

    Destination destination_;
    FileFormat format_;
    std::unique_ptr<WorkbookWriter> workbook_;
};

}  // namespace iloo::output
