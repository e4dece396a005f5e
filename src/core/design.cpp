#include "iloo/design.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "core/arguments.hpp"
#include "core/characters.hpp"
#include "core/combinations.hpp"
#include "core/parse_number.hpp"
#include "validate/validate.hpp"

namespace iloo {
namespace {

Combination get_group_cells(const SampleTable& samples, const Terms& terms, std::size_t sample) {
    Combination cells;
    for (const std::string& column : terms.groups) {
        if (is_missing(cells.emplace_back(trim_blanks(samples.get_column(column)[sample]))))
            throw DataError(Problem::no_group, "has no group", sample);
    }
    return cells.empty() ? Combination{"all"} : cells;
}

std::string join_cells(const Combination& cells, bool use_quotes) {
    std::ostringstream name;
    for (const std::string_view& cell : cells) {
        if (&cell != cells.data()) name << ':';
        const bool is_quoted = use_quotes && cell.find_first_of(":\"") != std::string_view::npos;
        is_quoted ? name << std::quoted(cell) : name << cell;
    }
    return name.str();
}

}  // namespace

Covariate make_covariate(const std::string& name, const Names& cells) {
    constexpr double min_numeric_fraction = 0.75;  // The other cells may be text such as ">90" or "unknown".
    Covariate covariate{name, {}, {}};
    std::map<std::string, std::size_t> first_with_text;
    std::map<double, std::size_t> first_with_number;
    double value_count = 0;
    double number_count = 0;
    for (std::size_t sample = 0; sample < cells.size(); ++sample) {
        std::string cell(trim_blanks(cells[sample]));
        std::ranges::transform(cell, cell.begin(), to_lower);
        const double number =
            covariate.numbers.emplace_back(parse_decimal(cell).value_or(std::numeric_limits<double>::quiet_NaN()));
        auto& label = covariate.labels.emplace_back();
        if (is_missing(trim_blanks(cells[sample]))) continue;
        label = std::isnan(number) ? first_with_text.emplace(cell, sample).first->second
                                   : first_with_number.emplace(number, sample).first->second;
        value_count += 1;
        number_count += std::isnan(number) ? 0 : 1;
    }
    if (number_count < min_numeric_fraction * value_count) covariate.numbers.clear();
    return covariate;
}

Design make_design(const SampleTable& samples, const Terms& terms) {
    Design design;
    design.terms = terms;
    std::map<Combination, std::size_t> group_by_cells;
    std::vector<Combination> combinations;
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        const auto [entry, is_new] =
            group_by_cells.emplace(get_group_cells(samples, terms, sample), combinations.size());
        if (is_new) combinations.push_back(entry->first);
        design.group_indices.push_back(entry->second);
    }
    const std::vector<std::string> names = name_combinations(combinations);
    validate::check_similar_labels(combinations, names);
    for (const std::string& name : names) design.groups.push_back({name, {}});
    for (std::size_t sample = 0; sample < samples.size(); ++sample)
        design.groups[design.group_indices[sample]].samples.push_back(sample);
    for (const std::string& name : terms.covariates)
        design.covariates.push_back(make_covariate(name, samples.get_column(name)));
    return design;
}

std::vector<std::string> name_combinations(std::span<const Combination> combinations) {
    std::vector<std::string> names(combinations.size());
    const auto join_all = [&](bool use_quotes) {
        std::ranges::transform(combinations, names.begin(),
                               [&](const auto& cells) { return join_cells(cells, use_quotes); });
    };
    join_all(false);
    if (std::set(std::from_range, names).size() < std::set(std::from_range, combinations).size()) join_all(true);
    return names;
}

}  // namespace iloo
