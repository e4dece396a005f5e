#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iloo/dataset.hpp"

namespace iloo {

/// Columns of a sample table, by their exact names.
struct Terms {
    std::vector<std::string> groups = {};  ///< Crossed if several. With none, all samples are one group, named "all".
    std::vector<std::string> covariates = {};
};

struct Group {
    std::string name;
    std::vector<std::size_t> samples;  ///< In ascending order.
};

/// A variable such as donor, batch, sex or age. Numbers may be categorical or continuous, so both codings are kept.
struct Covariate {
    std::string name;
    /// For each sample, the index of the first sample with the same value; empty if the value is missing.
    std::vector<std::optional<std::size_t>> labels;
    std::vector<double> numbers;  ///< For each sample, its value or NaN; empty unless most values are numbers.
};

/// The maximum total of the levels of the groups and covariates, not counting the factor with the most levels.
inline constexpr std::size_t max_design_columns = 500;

/// The known explanatory variables of a study.
struct Design {
    std::vector<Group> groups;               ///< In the order of their first samples.
    std::vector<std::size_t> group_indices;  ///< For each sample.
    std::vector<Covariate> covariates;
    Terms terms = {};

    const std::string& get_group_name(std::size_t sample) const { return groups[group_indices[sample]].name; }
};

Covariate make_covariate(const std::string& name, const Names& cells);

/// Ignores blanks around a label. Throws ArgumentError for an unknown column, and DataError for a sample with no group
/// or for two labels that differ only in letter case, a final point or their encoding.
Design make_design(const SampleTable& samples, const Terms& terms = {});

/// Returns the name of each sample's sum, which joins its cells in `columns`. If one is missing, the name is unchanged.
std::vector<std::string> name_sums(const SampleTable& samples, std::span<const std::string> columns);

/// The indices of two samples in one sum, and a column in which they differ.
struct SumConflict {
    std::size_t first;
    std::size_t second;
    std::string column;
};

/// Returns the first pair of samples that have equal `sum_names` but differ in a group or covariate of `terms`.
std::optional<SumConflict> find_sum_conflict(const SampleTable& samples, std::span<const std::string> sum_names,
                                             const Terms& terms);

}  // namespace iloo
