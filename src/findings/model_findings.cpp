#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/indices.hpp"
#include "core/wording.hpp"
#include "findings/collect.hpp"
#include "iloo/describe.hpp"

namespace iloo::findings {
namespace {

/// In the order of `Warning::Kind`.
constexpr std::array warning_texts = {
    "too few features are well expressed to estimate hidden factors and sample variances, so there is no correction "
    "for them",
    "there are too few features with reads to estimate a prior, so a wide one is used, which lowers the power",
    "no usable replicate, so an outlier cannot be distinguished from the group's effect, and none is called",
    "left out, with fewer than two different values",
    "left out as confounded with the groups, which already allow for it",
    "left out, as no two samples share a value and the values are not numbers",
    "missing for some samples, or not a number; each such sample gets a separate level, or the mean of a numeric "
    "covariate"};

/// Adds a row for each warning. The warnings of one kind share a message, which lists their samples or covariates.
void add_fit_warnings(const SampleTable& samples, const Model& model, std::vector<Finding>& rows) {
    std::map<Warning::Kind, std::vector<std::size_t>> indices_by_kind;
    for (const auto [kind, index] : model.warnings) indices_by_kind[kind].push_back(index);
    for (const auto& [kind, indices] : indices_by_kind) {
        const bool has_sample = kind == Warning::Kind::singleton_group;
        const bool has_covariate = kind >= Warning::Kind::constant_covariate;
        std::vector<std::string> names;
        for (const std::size_t index : indices)
            names.push_back(has_covariate ? model.design.covariates[index].name : samples.names[index]);
        std::string text = warning_texts.at(static_cast<std::size_t>(kind));
        if (has_sample || has_covariate) {
            text = fmt::format("{}{} {}: {}", has_sample ? "sample" : "covariate", names.size() > 1 ? "s" : "",
                               quote_list(names), text);
        }
        for (const std::size_t index : indices) {
            Finding& finding = rows.emplace_back(FindingKind::reduced_model, Section::warnings, Message{text});
            if (has_sample) finding.sample = index;
            if (has_covariate) finding.column = model.design.covariates[index].name;
        }
    }
}

void add_sample_note(FindingKind kind, Message message, std::size_t sample, double estimate,
                     std::vector<Finding>& rows) {
    rows.push_back({.kind = kind,
                    .section = Section::notes,
                    .message = std::move(message),
                    .sample = sample,
                    .estimate = estimate});
}

/// A sample that is not suspect can still hold most of the outliers, or have too high a variance for any call.
void add_moderated_notes(const SampleTable& samples, const Analysis& analysis, std::vector<Finding>& rows) {
    constexpr double min_noisy_variance_ratio = 8;
    constexpr std::size_t min_concentrated_outliers = 30;
    const std::size_t total = analysis.results.outliers.size();
    for (std::size_t j = 0; j < samples.size(); ++j) {
        const std::uint64_t count = analysis.results.samples[j].count_outliers();
        if (analysis.is_suspect(j) || samples.size() <= 3 || count < min_concentrated_outliers ||
            3 * count <= 2 * total)
            continue;
        const std::string text =
            fmt::format("{} has {} of the outliers, so they may have one cause, such as another tissue in it.",
                        quote_text(samples.names[j]), format_integer(count));
        add_sample_note(FindingKind::concentrated_outliers, {text}, j,
                        static_cast<double>(count) / static_cast<double>(total), rows);
    }
    const std::vector<double> ratios = analysis.model.compute_variance_ratios();
    const std::vector<std::size_t> noisy = select_indices(samples.size(), [&](std::size_t j) {
        return !analysis.is_suspect(j) && ratios[j] >= min_noisy_variance_ratio;
    });
    const std::string text =
        fmt::format("Over {} times as noisy as the median sample, so that only gross outliers are called there: {}.",
                    min_noisy_variance_ratio, quote_list(samples.select_names(noisy)));
    for (const std::size_t j : noisy) add_sample_note(FindingKind::noisy, {text}, j, ratios[j], rows);
}

Message describe_library_effects(const SampleTable& samples, const Analysis& analysis,
                                 std::span<const LibraryEffect> effects) {
    constexpr std::size_t max_listed = 5;
    std::string text = "Library size explains ";
    for (std::size_t i = 0; i < std::min(effects.size(), max_listed); ++i) {
        const auto [sample, size_ratio] = effects[i];
        text += fmt::format("{}the {} of {} (a library {:.2g} times its group's median)", i == 0 ? "" : ", ",
                            format_quantity(analysis.results.samples[sample].count_outliers(), "flag"),
                            quote_text(samples.names[sample]), size_ratio);
    }
    if (effects.size() > max_listed)
        text += ", and those of " + format_quantity(effects.size() - max_listed, "more sample");
    Remedy remedy = make_remedy(Parameter::normalize, name_of(Normalization::median_ratio));
    if (!analysis.get_options().scalings.empty()) remedy.insert(remedy.begin(), {Parameter::depth_step});
    Message message = {text + ". ", remedy};
    if (analysis.get_options().scalings.empty() && !analysis.get_options().depth)
        message.append_range(Message{" or ", make_remedy(Parameter::method, name_of(Method::moderated))});
    message.emplace_back(" allows for it.");
    return message;
}

/// The classic method flags the counts of a suspect sample like any others, and it does not normalise by default.
void add_classic_notes(const SampleTable& samples, const Analysis& analysis, std::vector<Finding>& rows) {
    std::uint64_t flag_count = 0;
    for (const std::size_t j : analysis.diagnosis.list_suspects())
        flag_count += analysis.results.samples[j].count_outliers();
    if (flag_count > 0) {
        rows.emplace_back(FindingKind::concentrated_outliers, Section::notes,
                          Message{fmt::format("The suspects have {} of the outliers.", format_integer(flag_count))})
            .estimate = static_cast<double>(flag_count) / static_cast<double>(analysis.results.outliers.size());
    }
    const auto [effects, has_low_depth] = find_classic_caveats(analysis, analysis.get_options());
    const Message message = describe_library_effects(samples, analysis, effects);
    for (const auto [sample, ratio] : effects) add_sample_note(FindingKind::library_size, message, sample, ratio, rows);
    if (!has_low_depth) return;
    const std::string text =
        "The low depth makes the cutoff very permissive. If these are only some rows of a matrix, give the whole "
        "matrix and ";
    rows.emplace_back(
        FindingKind::low_depth, Section::notes,
        Message{text, make_remedy(Parameter::features), ", or give ", make_remedy(Parameter::depth), "."});
}

}  // namespace

void add_model_findings(const SampleTable& samples, const Analysis& analysis, Findings& findings) {
    const bool is_classic = analysis.get_method() == Method::classic;
    (is_classic ? add_classic_notes : add_moderated_notes)(samples, analysis, findings.rows);
    add_fit_warnings(samples, analysis.model, findings.rows);
}

}  // namespace iloo::findings
