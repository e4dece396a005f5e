#include "input/table/matrix_layout.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/characters.hpp"
#include "input/sample_names.hpp"

namespace iloo::input {
namespace {

/// The annotation columns of one tool. All names are normalized by `make_name_key`.
struct MatrixTool {
    std::array<std::string_view, 2> signature;  ///< A pair of columns that identifies the tool.
    std::string_view annotations;
    std::string_view derived_suffix = {};  ///< The name suffix of a column computed from a sample.
};

constexpr std::array matrix_tools = {
    // These two are the junction tables of featureCounts -J, in Subread 2.0 and 2.1.
    MatrixTool{{"site1location", "site2location"},
               "secondarygenes site1chr site1location site1strand site2chr site2location site2strand"},
    MatrixTool{{"locationsp1", "locationsp2"},
               "genesp2 transcript status donor acceptor chrsp1 locationsp1 strandsp1 chrsp2 locationsp2 strandsp2 "
               "nearestexonboundarysp1 nearestexonboundarysp2"},
    // This is miRDeep2's quantifier. A file without `total` has one sample, whose counts are in `read_count`.
    MatrixTool{{"precursor", "total"}, "readcount precursor total", "norm"},
    // This is HOMER's analyzeRepeats.pl.
    MatrixTool{{"copies", "annotationdivergence"}, "copies annotationdivergence"},
};

/// Returns the space-separated name keys after --extraAttributes in the featureCounts command line in `preamble`.
std::string parse_extra_attributes(std::string_view preamble) {
    constexpr std::string_view option = "--extraAttributes";
    const std::size_t offset = preamble.find(option);
    if (offset == std::string_view::npos) return "";
    const std::size_t begin = std::min(preamble.find_first_not_of("\"\\ =", offset + option.size()), preamble.size());
    std::string keys;
    for (const char byte : preamble.substr(begin, preamble.find_first_of(" \r\n", begin) - begin))
        keys += byte == ',' || byte == ';' || byte == '\t' ? " " : make_name_key({&byte, 1});
    return keys;
}

/// Returns a mask of featureCounts' attribute columns, which are between `Length` and the samples' file names.
std::vector<bool> find_attribute_columns(std::span<const std::string> keys, std::span<const std::string> names,
                                         std::string_view preamble) {
    std::vector<bool> is_annotation(names.size());
    const auto length_column = static_cast<std::size_t>(std::ranges::find(keys, "length") - keys.begin());
    if (length_column == keys.size() || length_column == 0 || keys[length_column - 1] != "strand") return is_annotation;
    const std::string attributes = parse_extra_attributes(preamble);
    const bool has_command = preamble.contains("Program:featureCounts");
    const auto is_attribute = [&](std::size_t column) {
        if (has_command) return is_listed(keys[column], attributes);
        return list_path_stems(names[column]).empty() && std::ranges::none_of(names[column], is_digit);
    };
    std::size_t end = length_column + 1;
    while (end < keys.size() && is_attribute(end)) ++end;
    if (!has_command && (end == keys.size() || list_path_stems(names[end]).empty())) return is_annotation;
    for (std::size_t column = length_column + 1; column < end; ++column) is_annotation[column] = true;
    return is_annotation;
}

}  // namespace

std::vector<bool> find_tool_annotations(std::span<const std::string> names, std::string_view preamble) {
    const auto keys = names | std::views::transform(make_name_key) | std::ranges::to<std::vector>();
    const auto has_key = [&](std::string_view key) { return std::ranges::contains(keys, key); };
    std::vector<bool> is_annotation = find_attribute_columns(keys, names, preamble);
    for (const MatrixTool& tool : matrix_tools) {
        if (!std::ranges::all_of(tool.signature, has_key)) continue;
        for (std::size_t column = 0; column < keys.size(); ++column) {
            const std::string_view key = keys[column];
            const bool is_derived = !tool.derived_suffix.empty() && key.ends_with(tool.derived_suffix) &&
                                    has_key(key.substr(0, key.size() - tool.derived_suffix.size()));
            if (is_derived || is_listed(key, tool.annotations)) is_annotation[column] = true;
        }
    }
    return is_annotation;
}

}  // namespace iloo::input
