#include "input/text/record_reader.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/characters.hpp"
#include "input/input_error.hpp"
#include "input/text/cell.hpp"

namespace iloo::input {
namespace {

/// Members are compared in order. `number_count` is first, because decimal commas also give rows of equal width.
struct SeparatorScore {
    std::size_t number_count = 0;
    std::size_t regular_record_count = 0;
    /// True if most records have equal width and a split that is not between digits, unlike a decimal or thousands
    /// mark.
    bool is_unambiguous = false;

    auto operator<=>(const SeparatorScore&) const = default;
};

/// Skips the first field, because an id may be a number.
bool has_only_missing_counts(const Record& record) {
    bool has_missing = false;
    for (const Field field : std::span(record.fields).subspan(1)) {
        const CellKind kind = classify_cell(field.raw);
        if (is_number(kind)) return false;
        has_missing |= kind == CellKind::missing;
    }
    return has_missing;
}

bool has_split_outside_number(const Record& record) {
    const auto is_outside = [](Field left, Field right) {
        const bool is_adjacent = left.raw.data() + left.raw.size() + 1 == right.raw.data();
        return !is_adjacent || left.empty() || right.empty() || !is_digit(left.raw.back()) || !is_digit(right.raw[0]);
    };
    return std::ranges::adjacent_find(record.fields, is_outside) != record.fields.end();
}

/// Returns nullopt if `separator` splits fewer than half of the records.
std::optional<SeparatorScore> score_separator(std::string_view text, char separator, Content content) {
    std::vector<Record> records = read_leading_records(text, separator, 60, 500).records;
    std::erase_if(records, std::mem_fn(&Record::is_comment));
    // Skips the first third, because title lines can be the majority of a short file.
    records.erase(records.begin(), records.begin() + std::ssize(records) / 3);
    std::vector<std::size_t> widths;
    for (const Record& record : records)
        if (record.fields.size() > 1) widths.push_back(record.fields.size());
    if (widths.empty() || 2 * widths.size() < records.size()) return std::nullopt;
    if (separator == '\t') return SeparatorScore{};

    SeparatorScore score;
    const std::size_t width = find_mode(widths);
    std::size_t unambiguous_count = 0;
    for (const Record& record : records) {
        if (record.fields.size() != width) continue;
        ++score.regular_record_count;
        unambiguous_count += has_split_outside_number(record) ? 1 : 0;
        if (content == Content::text) continue;
        for (const Field field : record.fields) score.number_count += is_number(classify_cell(field.raw)) ? 1 : 0;
    }
    score.is_unambiguous = 2 * unambiguous_count > records.size() && score.number_count >= score.regular_record_count;
    return score;
}

}  // namespace

LeadingRecords read_leading_records(std::string_view text, char separator, std::size_t max_records,
                                    std::size_t max_fields) {
    constexpr std::size_t min_records = 8;
    constexpr std::size_t max_missing_rows = 16;
    std::vector<Record> records;
    RecordReader reader(text, separator);
    std::size_t record_count = 0, field_count = 0, missing_row_count = 0, previous_width = 0;
    for (Record record; record_count < max_records && (record_count < min_records || field_count < max_fields);) {
        if (!reader.read_record(record)) return {std::move(records), missing_row_count > record_count};
        if (!record.is_comment() && has_only_missing_counts(record)) {
            // A row of a new width may be the header, below many padded lines of metadata.
            const bool is_same_width = std::exchange(previous_width, record.get_width()) == record.get_width();
            ++missing_row_count;
            if (records.size() - record_count >= (is_same_width ? max_missing_rows : max_records)) continue;
        } else {
            record_count += record.is_comment() ? 0 : 1;
            field_count += record.fields.size();
        }
        records.push_back(record);
    }
    return {std::move(records)};
}

char detect_separator(std::string_view text, Content content) {
    char best = '\t';
    std::optional<SeparatorScore> best_score;
    for (const char separator : {'\t', ';', ',', whitespace_separator}) {
        // Free text, or a space after each comma, can give every row the same number of spaces.
        if (separator == whitespace_separator && best_score && (content == Content::text || best_score->is_unambiguous))
            break;
        try {
            const auto score = score_separator(text, separator, content);
            if (score && separator == '\t') break;  // Tabs do not occur in free text.
            if (score > best_score) std::tie(best, best_score) = std::pair(separator, score);
        } catch (const FieldTooLong&) {
            // With the wrong separator, a wide row is one field that exceeds the size limit.
        }
    }
    return best;
}

std::size_t find_mode(std::span<const std::size_t> values) {
    std::map<std::size_t, std::size_t> frequencies;
    std::size_t mode = 0;
    for (const std::size_t value : values)
        if (const std::size_t frequency = ++frequencies[value]; frequency >= frequencies[mode]) mode = value;
    return mode;
}

}  // namespace iloo::input
