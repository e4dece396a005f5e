#include "input/counts/steps.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "core/indices.hpp"
#include "core/vector_math.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"
#include "input/spool/row_spool.hpp"

// Each score is a log likelihood ratio. The evidence is their sum, and is positive if it favours samples in rows.

namespace iloo::input {
namespace {

/// Most tables have their samples in columns, so weaker evidence than this is ignored.
constexpr double min_evidence_for_error = 1.5;
/// With less evidence than this, as in any whole transcriptome, the sheet is not read to decide the orientation.
constexpr double min_evidence_for_sheet = -6;

/// Accumulates the mean log count of one row or column.
struct LogMean {
    float sum = 0;
    float size = 0;
};

/// Scores the hypothesis that `axis` is the features as slope * log(sd / neutral_spread) * (n - 1) / (n + 3). The sd of
/// the n mean log counts is about 2 for features and at most 0.5 for samples. The two extreme means are winsorised,
/// since they can be an outlier or a failed library.
double score_spread(std::span<const LogMean> axis) {
    constexpr double min_spread = 0.55;
    constexpr double neutral_spread = 0.9;
    constexpr double slope = 3;
    std::vector<double> means;
    for (const LogMean& entry : axis) {
        if (entry.size > 0) means.push_back(entry.sum / entry.size);
    }
    if (means.size() < 3) return 0;
    std::ranges::sort(means);
    means.front() = means[1];
    means.back() = means[means.size() - 2];
    double sum = 0, sum_of_squares = 0;
    for (const double mean : means) sum += mean, sum_of_squares += mean * mean;
    const auto size = static_cast<double>(means.size());
    const double variance = std::max((sum_of_squares - sum * sum / size) / (size - 1), min_spread * min_spread);
    return slope * std::log(std::sqrt(variance) / neutral_spread) * (size - 1) / (size + 3);
}

double score_values(CountView counts) {
    const auto rows = choose_spaced_indices(counts.feature_count(), 200),
               columns = choose_spaced_indices(counts.sample_count(), 200);
    std::vector<LogMean> row_means(rows.size()), column_means(columns.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t j = 0; j < columns.size(); ++j) {
            const Count count = counts.row(rows[i])[columns[j]];
            if (count == missing_count) continue;
            const float value = vector_log(static_cast<float>(count) + 1);
            for (LogMean* mean : {&row_means[i], &column_means[j]}) *mean = {mean->sum + value, mean->size + 1};
        }
    }
    return score_spread(column_means) - score_spread(row_means);
}

/// Scores the hypothesis that `names` are features, by their database id formats and their number of distinct prefixes.
/// Gene symbols have many prefixes, whereas sample names are a few prefixes followed by numbers.
double score_names(std::span<const std::string> names) {
    constexpr double format_weight = 4;
    constexpr double prefix_weight = 2;
    constexpr double prior_count = 10;
    const auto size = static_cast<double>(names.size());
    const auto format_difference =
        std::ranges::count_if(names, has_feature_id_format) - std::ranges::count_if(names, has_sample_id_format);
    const std::set prefixes(std::from_range, std::views::transform(names, get_id_prefix));
    return format_weight * static_cast<double>(format_difference) / size +
           prefix_weight * static_cast<double>(prefixes.size()) / (size + prior_count);
}

/// The `heading` of the id column can describe either axis, but usually describes the rows.
double score_id_heading(std::string_view heading) {
    constexpr double weight = 3;
    return is_sample_heading(heading) ? weight : is_feature_heading(heading) ? -weight : 0;
}

/// Most studies have more features than samples; a table of a few rows and columns may have any shape.
double score_shape(std::size_t row_count, std::size_t column_count) {
    return 0.75 * std::log(static_cast<double>(column_count + 10) / static_cast<double>(row_count + 10));
}

template <class List>
std::vector<std::string> choose_spaced_names(const List& names, std::size_t max_count) {
    std::vector<std::string> spaced_names;
    for (const std::size_t index : choose_spaced_indices(names.size(), max_count))
        spaced_names.emplace_back(names[index]);
    return spaced_names;
}

}  // namespace

bool has_samples_in_rows(CountTable& table, const std::string& path, const ReadOptions& options) {
    constexpr std::size_t max_scored_names = 50;
    constexpr std::size_t max_matched_names = 2000;
    if (options.transpose) return *options.transpose;
    const Names& rows = table.data.features.ids;
    const std::vector<std::string>& columns = table.data.samples.names;
    if (table.tool != nullptr || columns.size() < 2 || rows.empty()) return false;
    const std::size_t row_count = table.data.features.size() + (table.spool ? table.spool->row_count() : 0);
    const double evidence = score_shape(row_count, columns.size()) + score_values(table.data.counts.view()) +
                            score_id_heading(table.id_heading) +
                            score_names(choose_spaced_names(columns, max_scored_names)) -
                            score_names(choose_spaced_names(rows, max_scored_names));
    if (options.compute_fraction_in_sheet && evidence > min_evidence_for_sheet) {
        const double column_fraction = options.compute_fraction_in_sheet(columns, path);
        const double row_fraction =
            table.spool ? 0 : options.compute_fraction_in_sheet(choose_spaced_names(rows, max_matched_names), path);
        // A sheet may list only some samples; but a few of its numbers may also match numeric ids by chance.
        if (row_fraction > column_fraction && (row_fraction > 0.5 || evidence > 0)) {
            table.messages.notes.emplace_back(
                "transposed the table, as the sheet names its rows: they are the samples; --no-transpose prevents "
                "that");
            return true;
        }
        if (column_fraction > row_fraction) return false;
    }
    if (evidence < min_evidence_for_error) return false;
    reject_content(path, fmt::format("with {} such as {} and {} such as {}, the samples seem to be in rows; give "
                                     "--transpose if they are, or --no-transpose if not",
                                     format_quantity(row_count, "row"), quote_text(rows[0]),
                                     format_quantity(columns.size(), "column"), quote_text(columns[0])));
}

void transpose_table(CountTable& table, const std::string& path, unsigned threads) {
    Dataset& data = table.data;
    if (data.features.size() > max_samples)
        reject_file(path, "there are more rows than the limit of 1,000,000 samples");
    Dataset result;
    for (const std::string& name : data.samples.names) result.features.ids.push_back(name);
    for (std::size_t row = 0; row < data.features.size(); ++row)
        result.samples.names.emplace_back(data.features.ids[row]);
    result.samples.columns = std::move(data.features.annotations);
    result.counts = transpose(data.counts.view(), threads);
    data = std::move(result);
    table.is_transposed = true;
}

}  // namespace iloo::input
