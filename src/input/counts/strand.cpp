#include "input/counts/steps.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/characters.hpp"
#include "core/wording.hpp"
#include "iloo/column_totals.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

/// A stranded library has 90% to 99% of its reads on one strand, and an unstranded one about half.
constexpr double min_stranded_fraction = 0.8;
/// A fraction between this and `min_stranded_fraction` indicates a stranded library with DNA contamination.
constexpr double max_unstranded_fraction = 0.6;

double sum_strands(const SampleStrands& sample) { return static_cast<double>(sample.reads[1] + sample.reads[2]); }

/// Returns `samples` without those that have too few reads to indicate the protocol.
std::vector<SampleStrands> drop_failed_libraries(std::span<const SampleStrands> samples) {
    constexpr double min_reads = 30;
    constexpr double min_fraction_of_median = 0.02;
    std::vector<SampleStrands> informative(samples.begin(), samples.end());
    std::vector reads(std::from_range, std::views::transform(samples, sum_strands));
    std::ranges::sort(reads);
    const double threshold = std::max(min_reads, min_fraction_of_median * reads[reads.size() / 2]);
    std::erase_if(informative, [&](const SampleStrands& sample) { return sum_strands(sample) < threshold; });
    return informative;
}

/// Returns the names of the `samples` that have at least `min_fraction` of their stranded reads on `strand`.
std::vector<std::string> list_samples_on(Strand strand, double min_fraction, std::span<const SampleStrands> samples) {
    std::vector<std::string> names;
    for (const SampleStrands& sample : samples) {
        if (static_cast<double>(sample.reads[std::to_underlying(strand)]) >= min_fraction * sum_strands(sample))
            names.push_back(sample.name);
    }
    return names;
}

std::string_view get_strand_name(Strand strand) { return strand_names[std::to_underlying(strand)]; }

}  // namespace

void order_strand_columns(CountTable& table, const std::string& path) {
    const std::vector<std::string>& names = table.data.samples.names;
    std::vector<std::size_t> order;
    for (const std::string_view column : table.tool->count_columns) {
        const auto match =
            std::ranges::find_if(names, [&](const std::string& name) { return is_equal_ignoring_case(name, column); });
        if (match == names.end()) reject_file(path, "the column {} holds no counts", quote_text(column));
        order.push_back(static_cast<std::size_t>(match - names.begin()));
    }
    table.data.select_samples(order);
    std::ranges::copy(compute_column_totals(table.data.counts.view()).sums, table.strand_reads.emplace().begin());
}

Strand choose_strand(std::span<const SampleStrands> samples, std::optional<Strand> requested, LogMessages& messages) {
    const std::vector<SampleStrands> informative = drop_failed_libraries(samples);
    if (requested && requested != Strand::unstranded) {
        const Strand opposite = requested == Strand::forward ? Strand::reverse : Strand::forward;
        if (const auto mismatched = list_samples_on(opposite, min_stranded_fraction, informative); !mismatched.empty())
            messages.warnings.push_back(
                fmt::format("the {} strand holds almost no reads of {}; did you mean --strand {}?",
                            get_strand_name(*requested), quote_list(mismatched), get_strand_name(opposite)));
    }
    if (requested) return *requested;

    std::vector<std::string> summaries;
    for (const Strand strand : {Strand::forward, Strand::reverse}) {
        const std::vector<std::string> supporting = list_samples_on(strand, min_stranded_fraction, informative);
        if (2 * supporting.size() > informative.size() &&
            list_samples_on(strand, max_unstranded_fraction, informative).size() == informative.size()) {
            messages.notes.push_back(fmt::format(
                "took the {} strand, which holds most of the reads; --strand picks another", get_strand_name(strand)));
            return strand;
        }
        if (!supporting.empty())
            summaries.push_back(fmt::format("{} in {}", get_strand_name(strand), quote_list(supporting)));
    }
    if (summaries.empty()) {
        messages.notes.emplace_back(
            "took the unstranded counts, as neither strand holds most of the reads; --strand picks another");
    } else {
        messages.warnings.push_back(
            fmt::format("took the unstranded counts, as the libraries differ: of {}, the strand is {}",
                        format_quantity(samples.size(), "sample"), fmt::join(summaries, ", and ")));
    }
    return Strand::unstranded;
}

}  // namespace iloo::input
