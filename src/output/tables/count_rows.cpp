#include "output/tables/write_tables.hpp"

namespace iloo::output {
namespace {

std::vector<std::string_view> get_statistic_names(Method method) {
    if (method == Method::classic) return {"round", "model", "dispersion", "probability"};
    return {"dispersion", "p_value", "q_value"};
}

void add_result_columns(const CountStatistics& cell, Method method, std::size_t statistic_count, TextBuffer& buffer) {
    buffer.add_count(cell.count);
    buffer.add_number(cell.expected);
    buffer.add_number(cell.compute_log2_fold_change());
    if (!cell.tested) {
        buffer.add_text(cell.count == missing_count ? "\tNA\tNA" : "\tNA\t0");
        for (std::size_t i = 0; i < statistic_count; ++i) buffer.add_text("\tNA");
        return;
    }
    buffer.add_text(cell.direction == Direction::high ? "\thigh" : "\tlow");
    buffer.add_text(cell.outlier ? "\t1" : "\t0");
    if (method == Method::classic) {
        buffer.add_count(cell.round);
        buffer.add_text(cell.dispersion > 0 ? "\tnegative_binomial" : "\tpoisson");
    }
    buffer.add_number(cell.dispersion);
    buffer.add_probability(cell.log_probability);
    if (method == Method::moderated) buffer.add_probability(cell.log_q_value);
}

void add_rank_columns(const CountStatistics& cell, std::size_t rank, TextBuffer& buffer) {
    if (!cell.tested) {
        buffer.add_text("\tNA\tNA");
        return;
    }
    buffer.add_number(cell.compute_z_score());
    buffer.add_integer(rank);
}

}  // namespace

void write_count_rows(OutputFile& file, const Dataset& data, const Analysis& analysis, Scope scope, unsigned threads) {
    const Method method = analysis.get_method();
    const std::vector<std::string_view> statistic_names = get_statistic_names(method);
    TextBuffer text = file.make_buffer();
    text.add_text("feature\tsample\tgroup\tcount\texpected\tlog2_fold_change\tdirection\toutlier");
    for (const std::string_view name : statistic_names) text.add_name(name);
    text.add_text(method == Method::classic ? "\tname" : "\tname\tz_score\trank");
    text.end_line();
    file.write(text.text());

    Names sample_columns;
    for (std::size_t sample = 0; sample < data.samples.size(); ++sample) {
        text.clear();
        text.add_name(data.samples.names[sample]);
        text.add_name(analysis.get_design().get_group_name(sample));
        sample_columns.push_back(text.text());
    }

    const Results& results = analysis.results;
    const std::vector<std::size_t> features =
        scope == Scope::outliers ? results.list_flagged_features() : results.features;
    const auto ranks =
        method == Method::classic ? std::nullopt : std::make_optional<RankIndex>(data, analysis, scope, threads);
    const auto blocks =
        Blocks::from_rows(features.size(), data.samples.size(), scope == Scope::outliers ? 1 << 15 : 1 << 12);
    file.write_blocks(blocks, threads, [&](Block block, TextBuffer& buffer) {
        std::vector<CountStatistics> cells;
        std::vector<std::size_t> row_ranks;
        TextBuffer id = file.make_buffer();
        TextBuffer name = file.make_buffer();
        for (const std::size_t feature : std::span(features).subspan(block.begin, block.size())) {
            describe_feature(data, analysis, feature, scope, cells);
            if (ranks) ranks->find_ranks(cells, row_ranks);
            id.clear();
            id.add_name(data.features.ids[feature]);
            name.clear();
            name.add_name_or_na(data.features.get_name(feature));
            for (std::size_t i = 0; i < cells.size(); ++i) {
                const CountStatistics& cell = cells[i];
                buffer.add_text(id.text().substr(1));
                buffer.add_text(sample_columns[cell.sample]);
                add_result_columns(cell, method, statistic_names.size(), buffer);
                buffer.add_text(name.text());
                if (ranks) add_rank_columns(cell, row_ranks[i], buffer);
                buffer.end_line();
            }
        }
    });
}

}  // namespace iloo::output
