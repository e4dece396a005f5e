#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace iloo::input {

inline constexpr std::size_t max_field_bytes = std::size_t{1} << 20;

/// This separator value denotes any run of spaces and tabs.
inline constexpr char whitespace_separator = ' ';

struct Field {
    std::string_view raw;  ///< The text without its enclosing quotes and surrounding whitespace.
    bool is_quoted = false;

    bool empty() const { return raw.empty(); }
    /// Returns `raw` with each escaped quote replaced by one quote.
    std::string unescape() const;
};

struct Record {
    std::vector<Field> fields;
    std::size_t line = 0;
    std::size_t offset = 0;  ///< The byte offset of the record in the text.

    /// Returns the number of fields, excluding trailing empty ones.
    std::size_t get_width() const;
    /// Returns the raw text of the field at `column`, or an empty view if the record is shorter.
    std::string_view get_text(std::size_t column) const { return column < fields.size() ? fields[column].raw : ""; }
    bool is_comment() const { return !fields.front().is_quoted && fields.front().raw.starts_with('#'); }
};

struct QuoteEnd {
    enum class Kind {
        closed,
        literal,       ///< The opening quote is an ordinary character, as in: "Pou" domain
        unterminated,  ///< The text ends before a closing quote.
    };
    Kind kind;
    const char* closing = nullptr;
};
/// Finds the end of the quoted field whose opening quote is at `quote`.
QuoteEnd find_closing_quote(const char* quote, const char* end, char separator);

/// The tokenizer for matrices, sample sheets and lists: splits text into records and fields. Lines end with LF, CRLF or
/// CR. It throws LineError if a field or a record exceeds its size limit.
class RecordReader {
public:
    RecordReader(std::string_view text, char separator, std::size_t first_line = 1)
        : begin_(text.data()), cursor_(begin_), end_(begin_ + text.size()), separator_(separator), line_(first_line) {}

    /// Advances to the next non-empty record. Returns false at the end of the text.
    bool start_record();
    bool has_field() const { return has_field_; }
    Field read_field();
    /// Reads all fields of the next record into `record`. Returns false at the end of the text.
    bool read_record(Record& record);

    /// A caller may parse fields itself from `get_position()`, and then pass the next `delimiter` to `resume_at`.
    const char* get_position() const { return cursor_; }
    void resume_at(const char* delimiter);

    std::size_t get_line() const { return line_; }

private:
    bool is_blank(char byte) const { return byte == ' ' || (byte == '\t' && separator_ != '\t'); }
    const char* skip_blanks(const char* cursor) const;
    const char* find_delimiter(const char* cursor) const;

    const char* begin_;
    const char* cursor_;
    const char* end_;
    char separator_;
    std::size_t line_;
    bool has_field_ = false;
};

struct LeadingRecords {
    std::vector<Record> records;
    bool needs_more_text = false;  ///< The text ended in rows with no number, before either limit was reached.
};

/// Returns the first records of `text` for layout detection, up to `max_records` and a total of `max_fields`. Comments
/// and rows with a missing cell and no number do not count toward the limits; only the first few such rows are kept.
LeadingRecords read_leading_records(std::string_view text, char separator, std::size_t max_records,
                                    std::size_t max_fields);

enum class Content { counts, text };

/// Returns the separator that best fits the start of `text`: tab, semicolon, comma or `whitespace_separator`. The
/// default is tab.
char detect_separator(std::string_view text, Content content);

/// Returns the most frequent of `values`, or 0 if it is empty. In a tie, the value that occurs last is returned.
std::size_t find_mode(std::span<const std::size_t> values);

}  // namespace iloo::input
