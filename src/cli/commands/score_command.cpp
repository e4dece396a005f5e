#include "cli/config.hpp"
#include "iloo/score_calls.hpp"
#include "input/sheets/read_lists.hpp"

namespace iloo::cli {

ExitStatus run_command(const ScoreConfig& config) {
    output::Outputs outputs(std::vector{config.calls, config.truth});
    output::OutputFile& output = *outputs.open(config.output);
    const Dataset flags = input::read_flags(config.calls, config.threads);
    const Scores scores = score_calls(flags.counts.view(), input::read_truth(config.truth, flags));

    output::TextBuffer table = output.make_buffer();
    table.add_text("metric\tvalue\n");
    for (const auto& [metric, value] :
         {std::pair("total_accuracy", scores.total_accuracy), std::pair("outlier_accuracy", scores.outlier_accuracy),
          std::pair("non_outlier_accuracy", scores.non_outlier_accuracy), std::pair("precision", scores.precision),
          std::pair("recall", scores.recall)}) {
        table.add_text(metric);
        table.add_exact_number(value);
        table.end_line();
    }
    outputs.commit_after([&] { output.write(table.text()); });
    return ExitStatus::success;
}

}  // namespace iloo::cli
