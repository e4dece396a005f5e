#include "input/sample_names.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "core/characters.hpp"
#include "input/containers/stored_tables.hpp"

namespace iloo::input {
namespace {

using namespace std::string_view_literals;

/// These suffixes are stripped from a file name in this order, each with the dot or underscore before it.
constexpr auto file_suffixes =
    "gz zst bz2 xz zip xlsx txt tsv csv tabular tab out sf results augmented_star_gene_counts rna_seq genes isoforms "
    "quant abundance featureCounts counts count htseq"sv;

constexpr auto read_file_extensions = "bam sam cram fastq fq gz zst bz2 xz txt tsv csv tab sf results counts out"sv;

std::string_view trim_delimiter(std::string_view name) {
    return name.ends_with('.') || name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

/// STAR appends its `suffix` to the user's prefix without a delimiter.
std::string_view strip_star_suffix(std::string_view name, std::string_view suffix) {
    return name.ends_with(suffix) ? trim_delimiter(name.substr(0, name.size() - suffix.size())) : name;
}

std::string strip_file_suffixes(const std::filesystem::path& path) {
    const std::string file = path.filename().string();
    std::string_view name = file;
    for (const auto word : std::views::split(file_suffixes, ' ')) {
        const std::string_view suffix(word);
        if (name.size() < suffix.size()) continue;
        const std::string_view prefix = name.substr(0, name.size() - suffix.size());
        const bool is_separate_word = prefix.empty() || trim_delimiter(prefix) != prefix;
        if (is_separate_word && is_equal_ignoring_case(name.substr(prefix.size()), suffix))
            name = trim_delimiter(prefix);
    }
    return std::string(strip_star_suffix(name, "ReadsPerGene"));
}

constexpr auto word_delimiters = "._- "sv;

/// Returns the length of the longest common suffix of the non-empty file names.
std::size_t measure_common_suffix(std::span<const FileSample> files) {
    std::optional<std::string_view> suffix;
    for (const FileSample& file : files) {
        if (file.file_name.empty()) continue;
        const std::string_view name = file.file_name, previous = suffix.value_or(name);
        const auto start = std::ranges::mismatch(std::views::reverse(name), std::views::reverse(previous)).in1;
        suffix = std::string_view(start.base(), name.end());
    }
    return suffix.value_or("").size();
}

/// Only words in the last `suffix_size` characters, which all files share, are dropped: WT_1_treated is not WT_1.
std::set<std::string> list_aliases(std::string_view name, const FileSample& file, std::size_t suffix_size) {
    std::set<std::string> aliases{file.heading};
    const std::size_t full_size = file.file_name.size();
    for (std::size_t size = full_size - std::min(suffix_size, full_size); size <= full_size; ++size) {
        if (size == full_size || word_delimiters.contains(file.file_name[size]))
            aliases.insert(file.file_name.substr(0, size));
    }
    if (name.starts_with("GSM")) aliases.emplace(name.substr(0, name.find_first_not_of("0123456789", 3)));
    aliases.erase("");
    return aliases;
}

}  // namespace

bool has_sample_headings(std::span<const FileSample> samples) {
    std::set<std::string_view> headings;
    return std::ranges::all_of(samples, [&](const FileSample& sample) {
        return is_listed(sample.heading, sample.file_name, word_delimiters) && headings.insert(sample.heading).second;
    });
}

Aliases make_aliases(std::span<const std::string> names, std::span<const FileSample> files) {
    const std::size_t suffix_size = measure_common_suffix(files);
    std::map<std::string, std::vector<std::size_t>> samples_by_alias;
    for (std::size_t j = 0; j < names.size(); ++j) {
        for (const std::string& alias : list_aliases(names[j], j < files.size() ? files[j] : FileSample(), suffix_size))
            samples_by_alias[alias].push_back(j);
    }
    for (const std::string& name : names) samples_by_alias.erase(name);
    Aliases aliases;
    for (const auto& [alias, samples] : samples_by_alias) {
        if (samples.size() == 1) aliases.emplace(alias, names[samples.front()]);
    }
    return aliases;
}

std::vector<std::string> derive_sample_names(std::span<const std::string> paths) {
    std::vector<std::string> names;
    std::vector<std::filesystem::path> source_paths;
    for (std::string path : paths) {
        // A table in a workbook or an archive is named like a file in a directory.
        if (const std::size_t offset = strip_table_name(path).size(); offset < path.size()) path[offset] = '/';
        names.push_back(path == "-" ? "stdin" : strip_file_suffixes(path));
        source_paths.push_back(std::filesystem::absolute(path).lexically_normal());
    }
    const auto use_parent_name = [&](std::size_t i) {
        source_paths[i] = source_paths[i].parent_path();
        names[i] = source_paths[i].filename().string();
    };
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i].empty()) use_parent_name(i);
    }
    std::vector<std::string> file_names = names;
    while (names.size() > 1 && std::set(std::from_range, names).size() == 1) {
        if (!source_paths.front().has_relative_path()) return file_names;  // The same file was given twice.
        for (std::size_t i = 0; i < names.size(); ++i) use_parent_name(i);
    }
    return names;
}

std::vector<std::string> list_path_stems(std::string_view path) {
    const std::size_t slash = path.find_last_of("/\\");
    const std::string_view file = path.substr(slash + 1);
    const std::size_t last_dot = file.rfind('.');
    const bool has_extension =
        last_dot != std::string_view::npos && is_listed(make_name_key(file.substr(last_dot)), read_file_extensions);
    if (slash == std::string_view::npos && !has_extension) return {};

    std::vector<std::string> names{std::string(file)};
    for (auto dot = last_dot; dot != std::string_view::npos && dot > 0; dot = file.rfind('.', dot - 1))
        names.emplace_back(file.substr(0, dot));
    const std::string star_prefix(strip_star_suffix(names.back(), "Aligned"));
    names.push_back(star_prefix);
    names.push_back(strip_file_suffixes(file));
    return names;
}

bool is_excluded_by(std::string_view column, std::string_view excluded) {
    return column == excluded ||
           (column.contains(excluded) && std::ranges::contains(list_path_stems(column), excluded));
}

}  // namespace iloo::input
