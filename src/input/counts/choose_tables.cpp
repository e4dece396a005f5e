#include "input/counts/steps.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <unordered_set>

#include "core/wording.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

/// A table with less than this fraction of the rows of the longest table is a summary or an excerpt.
constexpr double min_row_fraction = 0.05;
/// An invalid table with at least this fraction of the bytes of the longest table could be the intended one.
constexpr double min_byte_fraction = 0.25;
/// A table with fewer rows than this is not used as a fallback for a larger, rejected table.
constexpr std::size_t min_fallback_rows = 100;

struct ReadAttempt {
    const StoredTable* stored;
    CountTable table = {};
    std::string error = {};
    bool has_wrong_content = false;

    bool is_valid() const { return error.empty(); }
    std::size_t feature_count() const { return table.data.features.size(); }
};

CountTable read_checked_table(const StoredTable& stored, const ReadOptions& options) {
    CountTable table = read_text_table(*stored.open(), stored.path, options);
    check_counts(table, stored.path, options);
    return table;
}

ReadAttempt try_read_table(const StoredTable& stored, ReadOptions options) {
    options.spool_fraction.reset();  // The tables are compared by their rows, so all rows must be in memory.
    try {
        return {&stored, read_checked_table(stored, options)};
    } catch (const ContentTypeError& error) {
        return {&stored, {}, error.what(), true};
    } catch (const Error& error) {
        return {&stored, {}, error.what()};
    }
}

/// Rejects each table of scaled values for which another table has raw counts of the same samples.
void reject_scaled_copies(std::span<ReadAttempt> attempts) {
    for (ReadAttempt& scaled : attempts) {
        const auto is_original = [&](const ReadAttempt& other) {
            return !other.table.is_scaled && other.table.data.samples.names == scaled.table.data.samples.names;
        };
        if (scaled.table.is_scaled && std::ranges::any_of(attempts, is_original))
            scaled = {scaled.stored, {}, scaled.stored->path + " holds scaled values", true};
    }
}

/// Returns whether the rows of `data` are the samples of `other`, as in a sample sheet with a numeric column.
bool has_sample_rows(const Dataset& data, const Dataset& other) {
    if (data.features.size() >= other.features.size()) return false;
    const std::unordered_set<std::string_view> samples(std::from_range, other.samples.names);
    std::size_t match_count = 0;
    for (std::size_t row = 0; row < data.features.size(); ++row) match_count += samples.count(data.features.ids[row]);
    return 2 * match_count > std::min(data.features.size(), samples.size());
}

bool can_skip_table(const ReadAttempt& attempt, const ReadAttempt& longest) {
    if (attempt.has_wrong_content) return true;
    const auto is_below = [](auto size, double fraction, auto full_size) {
        return static_cast<double>(size) < fraction * static_cast<double>(full_size);
    };
    if (!attempt.is_valid()) return is_below(attempt.stored->size, min_byte_fraction, longest.stored->size);
    // A table of quality metrics is transposed too, because the sheet names its rows.
    const double min_fraction = attempt.table.is_transposed ? 0.5 : min_row_fraction;
    return is_below(attempt.feature_count(), min_fraction, longest.feature_count()) ||
           has_sample_rows(attempt.table.data, longest.table.data);
}

/// Returns whether `attempt` is an empty, damaged or truncated single-sample file of the same type as `valid`.
bool is_failed_sample(const ReadAttempt& attempt, const ReadAttempt& valid) {
    const auto extension = std::filesystem::path(valid.stored->name).extension();
    if (extension.empty() || std::filesystem::path(attempt.stored->name).extension() != extension) return false;
    if (!attempt.is_valid()) return !attempt.has_wrong_content || attempt.stored->size == 0;
    const Names& ids = attempt.table.data.features.ids;
    return ids.empty() || ids[0] == valid.table.data.features.ids[0];
}

}  // namespace

std::vector<SourcedTable> read_count_tables(std::span<const StoredTable> tables, const std::string& path,
                                            const ReadOptions& options) {
    std::vector<SourcedTable> selected;
    if (tables.size() == 1) {
        selected.push_back({tables[0].path, read_checked_table(tables[0], options)});
        return selected;
    }
    const auto read_table = [&](const StoredTable& stored) { return try_read_table(stored, options); };
    std::vector attempts(std::from_range, std::views::transform(tables, read_table));
    reject_scaled_copies(attempts);
    const auto& longest = *std::ranges::max_element(attempts, {}, &ReadAttempt::feature_count);
    const auto& largest =
        *std::ranges::max_element(attempts, {}, [](const auto& attempt) { return attempt.stored->size; });
    // A sample sheet must not be read as the counts merely because the matrix in the same file was rejected.
    if (!largest.is_valid() && longest.feature_count() < min_fallback_rows) throw Error(largest.error);

    std::vector<ReadAttempt*> candidates;
    std::vector<std::string> paths, skipped_names;
    for (ReadAttempt& attempt : attempts) {
        if (can_skip_table(attempt, longest)) {
            skipped_names.push_back(attempt.stored->name);
            continue;
        }
        if (!attempt.is_valid())
            throw Error(fmt::format("{}. If the counts are another table, name it, as in {}", attempt.error,
                                    quote_text(longest.stored->path)));
        candidates.push_back(&attempt);
        paths.push_back(attempt.stored->path);
    }
    const auto has_one_sample = [](const ReadAttempt* attempt) {
        return attempt->table.tool != nullptr || attempt->table.data.samples.size() == 1;
    };
    if (candidates.size() > 1 && !std::ranges::all_of(candidates, has_one_sample))
        reject_ambiguous_table(path, "the counts", paths);
    for (const ReadAttempt& attempt : attempts) {
        if (candidates.size() < 2 || !can_skip_table(attempt, longest) || !is_failed_sample(attempt, longest)) continue;
        if (!attempt.is_valid()) throw Error(attempt.error);
        reject_file(attempt.stored->path, "it has far fewer rows than the other samples; count it again");
    }
    selected.reserve(candidates.size());
    for (ReadAttempt* attempt : candidates) selected.push_back({attempt->stored->path, std::move(attempt->table)});
    if (!skipped_names.empty()) {
        std::vector<std::string>& notes = selected.front().table.messages.notes;
        notes.insert(notes.begin(), fmt::format("took the counts from {}, and skipped {}", quote_list(paths, 3),
                                                quote_list(skipped_names)));
    }
    return selected;
}

}  // namespace iloo::input
