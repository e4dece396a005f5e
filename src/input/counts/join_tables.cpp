#include "input/counts/steps.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "core/parallel.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/sample_names.hpp"

namespace iloo::input {
namespace {

/// Returns the row in `ids` of each of the `first_ids`. Throws Error unless one list is a permutation of the other.
std::vector<std::size_t> match_rows(const Names& first_ids, const std::string& first_path, const Names& ids,
                                    const std::string& path) {
    const auto reject_id = [](std::string_view id, const std::string& id_path, const std::string& other_path) {
        reject_file(
            id_path,
            "feature {} is not in {}; files can be joined only if they were counted against the same annotation",
            quote_text(id), format_input_name(other_path));
    };
    std::unordered_map<std::string_view, std::size_t> row_by_id(2 * ids.size());
    std::optional<std::string_view> duplicate_id;
    for (std::size_t row = 0; row < ids.size(); ++row) {
        if (!row_by_id.emplace(ids[row], row).second) duplicate_id = ids[row];
    }
    std::vector<std::size_t> rows;
    std::vector<bool> is_matched(ids.size());
    for (std::size_t feature = 0; feature < first_ids.size(); ++feature) {
        const auto entry = row_by_id.find(first_ids[feature]);
        if (entry == row_by_id.end()) reject_id(first_ids[feature], first_path, path);
        if (is_matched[entry->second]) duplicate_id = first_ids[feature];
        is_matched[entry->second] = true;
        rows.push_back(entry->second);
    }
    for (std::size_t row = 0; row < ids.size(); ++row) {
        if (!is_matched[row_by_id[ids[row]]]) reject_id(ids[row], path, first_path);
    }
    if (!duplicate_id) return rows;
    reject_file(path,
                "the ids differ in order from those of {}, and {} is repeated, so the rows cannot be matched; sort "
                "the files in the same order",
                format_input_name(first_path), quote_text(*duplicate_id));
}

/// If `table` has one sample, renames it to `file_name` and returns its candidate names. Otherwise returns empty names.
FileSample rename_after_file(CountTable& table, const std::string& file_name) {
    std::vector<std::string>& names = table.data.samples.names;
    if (table.tool == nullptr && names.size() != 1) return {};
    FileSample sample{file_name, table.tool == nullptr ? names.front() : ""};
    names = {file_name};
    return sample;
}

void append_unique(std::vector<std::string>& target, const std::vector<std::string>& source) {
    for (const std::string& text : source) {
        if (!std::ranges::contains(target, text)) target.push_back(text);
    }
}

/// Limits the number of `notes`, since each of a thousand workbooks can add a different one.
void truncate_notes(std::vector<std::string>& notes) {
    constexpr std::size_t max_notes = 6;
    if (notes.size() <= max_notes + 1) return;
    const std::size_t omitted_count = notes.size() - max_notes;
    notes.resize(max_notes);
    notes.push_back(fmt::format("and {} on single files", format_quantity(omitted_count, "more note")));
}

/// Each of the `parts` is transposed. Reduces those that have three strand rows to the row of the chosen strand.
void keep_one_strand(std::span<CountTable> parts, std::span<const std::string> names, const ReadOptions& options,
                     LogMessages& messages) {
    std::vector<SampleStrands> samples;
    for (const auto& [name, part] : std::views::zip(names, parts)) {
        if (part.strand_reads) samples.push_back({name, *part.strand_reads});
    }
    if (samples.empty()) return;
    const auto strand = static_cast<std::size_t>(choose_strand(samples, options.strand, messages));
    for (CountTable& part : parts) {
        if (!part.strand_reads) continue;
        CountMatrix selected(1, part.data.counts.sample_count());  // A copy frees the other two rows.
        std::ranges::copy(part.data.counts.row(strand), selected.row(0).begin());
        part.data.counts = std::move(selected);
    }
}

}  // namespace

CountTable join_tables(std::span<const std::string> paths, const TableReader& read_table, const ReadOptions& options) {
    const std::vector<std::string> names = derive_sample_names(paths);
    CountTable joined = read_table(0, options);
    std::vector<FileSample> files(paths.size());
    files[0] = rename_after_file(joined, names[0]);

    // Each table is transposed immediately, so that its ids and row pointers can be freed.
    ReadOptions part_options = options;
    part_options.threads = 1;
    part_options.keep_annotations = false;
    const Names& ids = joined.data.features.ids;
    std::vector<CountTable> parts(paths.size());
    parts[0].data.counts = transpose(joined.data.counts.view());
    parts[0].strand_reads = std::exchange(joined.strand_reads, std::nullopt);
    parallel_for(Blocks{paths.size() - 1}, options.threads, [&](Block block) {
        const std::size_t file = block.index + 1;
        Dataset& data = (parts[file] = read_table(file, part_options)).data;
        files[file] = rename_after_file(parts[file], names[file]);
        const FeatureTable features = std::move(data.features);
        if (features.ids != ids) data.counts.select_features(match_rows(ids, paths[0], features.ids, paths[file]));
        data.counts = transpose(data.counts.view());
    });

    for (const CountTable& part : parts) append_unique(joined.messages.notes, part.messages.notes);
    truncate_notes(joined.messages.notes);
    keep_one_strand(parts, names, options, joined.messages);

    std::vector<Count*> columns;
    std::vector<std::string>& samples = joined.data.samples.names;
    std::vector<FileSample> files_by_sample;
    for (auto [part, file] : std::views::zip(parts, files)) {
        for (std::size_t j = 0; j < part.data.counts.feature_count(); ++j)
            columns.push_back(part.data.counts.row(j).data());
        files_by_sample.resize(columns.size(), file);
        samples.append_range(part.data.samples.names);
        for (const SkippedColumn& column : part.skipped_columns) {
            if (!std::ranges::contains(joined.skipped_columns, column.name, &SkippedColumn::name))
                joined.skipped_columns.push_back(column);
        }
        append_unique(joined.excluded_columns, part.excluded_columns);
        append_unique(joined.messages.warnings, part.messages.warnings);
    }
    if (columns.size() > max_samples) throw Error("the files hold more than the limit of 1,000,000 samples");
    if (has_sample_headings(files)) std::ranges::transform(files, samples.begin(), &FileSample::heading);
    joined.aliases = make_aliases(samples, files_by_sample);
    joined.data.samples.columns.clear();  // The annotations of a transposed first file cover only its samples.
    joined.data.counts = transpose(CountView(columns, ids.size()), options.threads);
    return joined;
}

}  // namespace iloo::input
