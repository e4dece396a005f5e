#include <fmt/format.h>

#include <algorithm>

#include "core/wording.hpp"
#include "findings/collect.hpp"

namespace iloo::findings {
namespace {

/// A smaller cohort has the power to find only gross outliers.
constexpr std::size_t min_powered_cohort_size = 20;
/// With a smaller fraction of the reference's well-expressed features, the counts get a warning.
constexpr double min_expected_match_fraction = 0.8;

Finding& add_warning(FindingKind kind, Message message, Findings& findings) {
    return findings.rows.emplace_back(kind, Section::warnings, std::move(message));
}

Finding make_reference_verdict(const SampleTable& samples, const Analysis& analysis, std::size_t sample) {
    const auto& model = std::get<ReferenceModel>(analysis.model.parameters);
    const SampleDiagnosis& result = analysis.diagnosis.samples[sample];
    if (result.verdict == Verdict::shallow) {
        const double mean_size = std::ranges::fold_left(model.reference->mean_counts, 0.0, std::plus());
        const std::string text =
            fmt::format("{} is shallow, and is not tested: it has {}, and the cohort's samples have about {}.",
                        quote_text(samples.names[sample]), format_quantity(result.library_size, "read"),
                        format_integer(static_cast<std::uint64_t>(mean_size)));
        Finding finding = make_verdict_finding(analysis.diagnosis, sample, {text});
        finding.estimate = static_cast<double>(result.library_size) / mean_size;
        return finding;
    }
    const std::string text = fmt::format(
        "{} is atypical: it lies far from the cohort in {:.0f}% of {} well-expressed features ({} high, {} low), and "
        "is {:.1f} times as noisy. Check its tissue and protocol. None of its counts is called; ",
        quote_text(samples.names[sample]), 100 * result.departure, format_integer(result.evidence.examined),
        format_integer(result.evidence.high), format_integer(result.evidence.low),
        model.projections[sample].variance_ratio);
    return make_verdict_finding(analysis.diagnosis, sample,
                                {text, make_remedy(Parameter::format, "all"), " still ranks them."});
}

}  // namespace

void add_reference_findings(const SampleTable& samples, const Analysis& analysis, Findings& findings) {
    const auto& [reference, matching, projections] = std::get<ReferenceModel>(analysis.model.parameters);
    for (const std::size_t sample : analysis.diagnosis.list_suspects())
        findings.rows.push_back(make_reference_verdict(samples, analysis, sample));
    findings.rows.emplace_back(
        FindingKind::not_checked, Section::notes,
        Message{"Not checked: swapped, mixed and duplicate samples, as each is tested by itself."});
    if (reference->sample_count < min_powered_cohort_size) {
        findings.rows.emplace_back(FindingKind::small_cohort, Section::notes,
                                   Message{"A cohort of " + format_quantity(reference->sample_count, "sample") +
                                           " finds only gross outliers."});
    }
    if (!reference->is_rounded) {
        add_warning(FindingKind::unrounded_reference,
                    {"the reference has unrounded estimates, as iloo 0.2 wrote them, and the cohort's counts can be "
                     "reconstructed from those; rerun ",
                     make_remedy(Parameter::learn_step), " before you share it"},
                    findings);
    }
    if (matching.expressed_fraction < min_expected_match_fraction) {
        add_warning(FindingKind::left_out,
                    {fmt::format("the counts have only {:.0f}% of the reference's well-expressed features",
                                 100 * matching.expressed_fraction)},
                    findings);
    }
    if (matching.ambiguous_count > 0) {
        add_warning(FindingKind::left_out,
                    {"not tested, as their ids are repeated here or in the reference: " +
                     format_quantity(matching.ambiguous_count, "feature")},
                    findings);
    }
}

void add_cohort_findings(const Dataset& data, const Cohort& cohort, Findings& findings) {
    const std::vector<std::size_t> suspects = cohort.diagnosis.list_suspects();
    const std::string text =
        fmt::format("left {} out of the reference: {}", format_quantity(suspects.size(), "suspect sample"),
                    quote_list(data.samples.select_names(suspects), 20));
    for (const std::size_t sample : suspects) add_warning(FindingKind::left_out, {text}, findings).sample = sample;
    if (const std::size_t dropped = data.features.size() - cohort.reference.size(); dropped > 0) {
        add_warning(FindingKind::left_out,
                    {"left out " + format_quantity(dropped, "feature") + " with too many missing counts"}, findings);
    }
    if (cohort.reference.sample_count < min_powered_cohort_size) {
        add_warning(FindingKind::small_cohort,
                    {"a cohort this small finds only gross outliers; 50 or more samples are recommended"}, findings);
    }
}

}  // namespace iloo::findings
