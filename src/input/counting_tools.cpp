#include "input/counting_tools.hpp"

#include <algorithm>

#include "core/characters.hpp"

namespace iloo::input {
namespace {

using namespace std::string_view_literals;

constexpr std::array tools = {
    CountingTool{"salmon", {"NumReads"}, "EffectiveLength"},
    CountingTool{"kallisto", {"est_counts"}, "tpm"},
    CountingTool{"RSEM", {"expected_count"}, "TPM"},
    CountingTool{"GDC", {"unstranded", "stranded_first", "stranded_second"}, "stranded_first"},
    CountingTool{.name = "STAR",
                 .count_columns = {"unstranded", "forward", "reverse"},
                 .is_headerless = true,
                 .first_ids = {"N_unmapped"}},
    CountingTool{.name = "HTSeq", .count_columns = {"count"}, .is_headerless = true},
    CountingTool{.name = "featureCounts",
                 .first_ids = {"Assigned", "Unassigned"},
                 .rejection_message = "this is the summary of a featureCounts run; give the count table beside it"},
};

// These lists are compared with the result of `make_name_key`.
/// No title or metadata line starts with one of these names, whereas one can start with "name" or "key".
constexpr auto strong_id_names = "id gene genes geneid feature featureid"sv;
constexpr auto weak_id_names = "ids key name names features tx locus peak"sv;
constexpr auto other_id_names =
    "geneids transcript transcripts transcriptid txid targetid trackingid ensembl ensemblid ensemblgene ensemblgeneid "
    "ensembltranscriptid ensgene entrez entrezid entrezgene entrezgeneid ncbigeneid locustag rownames idref mirna "
    "peakid sgrna primarygene"sv;
constexpr auto label_names = "genename genenames symbol genesymbol hgncsymbol mgisymbol externalgenename description"sv;
constexpr auto count_correlated_names =
    "length lengthbp width genelength exonlength transcriptlength efflength effectivelength exoncount rowsum rowsums "
    "mean average basemean"sv;
constexpr auto other_annotation_names =
    "chr chrom chromosome chromosomename seqname seqnames contig start end stop position startposition endposition "
    "genestart geneend strand gc gccontent percentagegenegccontent genetype biotype genebiotype transcriptids taxid "
    "geneversion transcriptversion exonnumber total totals sum"sv;

// These lists are compared with the result of `get_id_prefix`.
constexpr auto feature_id_prefixes = "gene feature peak transcript fbgn fbtr wbgene loc nm nr xm xr mstrg mimat"sv;
constexpr auto sample_id_prefixes = "sample patient donor srr srx srs err erx ers drr gsm samn tcga gtex"sv;

bool has_listed_key(std::string_view name, std::string_view keys) { return is_listed(make_name_key(name), keys); }

/// Returns the first tool that satisfies `predicate`, or null.
template <class Predicate>
const CountingTool* find_tool(Predicate predicate) {
    const auto match = std::ranges::find_if(tools, predicate);
    return match == tools.end() ? nullptr : &*match;
}

}  // namespace

const CountingTool* find_tool_by_header(std::span<const std::string> names) {
    const auto has_column = [&](std::string_view expected) {
        return std::ranges::any_of(names,
                                   [&](const std::string& name) { return is_equal_ignoring_case(name, expected); });
    };
    return find_tool([&](const CountingTool& tool) {
        return !tool.required_column.empty() && has_column(tool.count_columns[0]) && has_column(tool.required_column);
    });
}

const CountingTool* find_headerless_tool(std::string_view first_id, std::size_t count_columns) {
    return find_tool([&](const CountingTool& tool) {
        return tool.is_headerless && count_columns == (tool.is_stranded() ? 3 : 1) &&
               (tool.first_ids[0].empty() || first_id == tool.first_ids[0]);
    });
}

std::string_view find_rejection_message(std::string_view first_id, std::string_view second_id) {
    const CountingTool* match = find_tool([&](const CountingTool& tool) {
        return !tool.rejection_message.empty() && first_id == tool.first_ids[0] &&
               second_id.starts_with(tool.first_ids[1]);
    });
    return match != nullptr ? match->rejection_message : "";
}

bool is_strong_id_name(std::string_view column) { return has_listed_key(column, strong_id_names); }

bool is_weak_id_name(std::string_view column) { return has_listed_key(column, weak_id_names); }

bool is_id_name(std::string_view column) {
    return is_strong_id_name(column) || is_weak_id_name(column) || has_listed_key(column, other_id_names);
}

bool is_feature_heading(std::string_view column) {
    return (is_id_name(column) || is_label_name(column)) && !has_listed_key(column, "id ids key name names rownames");
}

bool is_sample_heading(std::string_view column) {
    return has_listed_key(column, "sample samples sampleid samplename library libraryid run");
}

std::string get_id_prefix(std::string_view name) {
    return make_name_key(name.substr(0, name.find_first_of("0123456789")));
}

bool has_feature_id_format(std::string_view name) {
    const std::string prefix = get_id_prefix(name);
    return name.starts_with("ENS") || prefix.ends_with("mir") || is_listed(prefix, feature_id_prefixes);
}

bool has_sample_id_format(std::string_view name) {
    return name.ends_with(".bam") || is_listed(get_id_prefix(name.substr(0, name.find('-'))), sample_id_prefixes);
}

bool is_label_name(std::string_view column) { return has_listed_key(column, label_names); }

std::optional<std::size_t> find_name_column(std::span<const TextColumn> annotations) {
    const auto match = std::ranges::find_if(annotations, is_label_name, &TextColumn::name);
    return match == annotations.end() ? std::nullopt : std::optional<std::size_t>(match - annotations.begin());
}

bool is_count_correlated_name(std::string_view column) { return has_listed_key(column, count_correlated_names); }

bool is_annotation_name(std::string_view column) {
    if (std::ranges::any_of(column, is_digit)) return false;  // Most sample names have a digit; no listed name has.
    return is_id_name(column) || is_label_name(column) || is_count_correlated_name(column) ||
           has_listed_key(column, other_annotation_names);
}

bool is_placeholder_name(std::string_view column) {
    return column.empty() || column == "X" || column == "V1" || column == "...1" || column == "Unnamed: 0";
}

}  // namespace iloo::input
