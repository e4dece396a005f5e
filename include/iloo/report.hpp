#pragma once

#include "iloo/clean.hpp"
#include "iloo/findings.hpp"

namespace iloo {

inline constexpr auto citation =
    "George NI, Bowyer JF, Crabtree NM, Chang C-W (2015). An iterative leave-one-out approach to outlier\n"
    "detection in RNA-seq data. PLoS ONE 10(6): e0125224. doi:10.1371/journal.pone.0125224";

/// What the caller did before and after the analysis, which the library cannot know.
struct Provenance {
    std::string command = {};
    std::vector<std::pair<std::string, std::string>> inputs = {};  ///< Labels and values, such as the paths of files.
    std::vector<std::string> excluded_samples = {};
    bool has_summed_samples = false;
    bool is_sheet_subset = false;                 ///< Whether samples were dropped because the sheet omits them.
    std::optional<Replacement> replacement = {};  ///< Set if the counts were cleaned.
    bool has_weights = false;
};

/// Returns a paragraph for the methods section of a paper.
std::string describe_methods(const Analysis& analysis, const Provenance& provenance = {});

/// Returns the labels and values of `provenance.inputs` and of the parameters of the model, omitting empty values.
std::vector<std::pair<std::string, std::string>> list_parameters(const Analysis& analysis,
                                                                 const Provenance& provenance = {});

struct ReportOptions {
    /// The exact names of the columns of the sample table that the page holds beside the groups and covariates. No
    /// other column reaches it, since a sheet may identify patients.
    std::vector<std::string> columns = {};
    Provenance provenance = {};
    RemedyFormatter formatter = format_remedy;
    unsigned threads = 1;
};

/// Returns a self-contained HTML page. The analysis must have a diagnosis.
std::string make_report(const Dataset& data, const Analysis& analysis, const Findings& findings,
                        const ReportOptions& options = {});

}  // namespace iloo
