#include "iloo/score_calls.hpp"

#include <algorithm>
#include <limits>

#include "core/arguments.hpp"

namespace iloo {
namespace {

struct Proportion {
    std::size_t successes = 0, trials = 0;

    void add_trial(bool is_success) { *this = {successes + (is_success ? 1 : 0), trials + 1}; }
    double to_fraction() const {
        if (trials == 0) return std::numeric_limits<double>::quiet_NaN();
        return static_cast<double>(successes) / static_cast<double>(trials);
    }
};

}  // namespace

Scores score_calls(CountView flags, std::span<const Outlier> truth) {
    const auto is_in_range = [&](Outlier outlier) {
        return outlier.feature < flags.feature_count() && outlier.sample < flags.sample_count();
    };
    require(std::ranges::is_sorted(truth) && std::ranges::all_of(truth, is_in_range),
            "truth must be sorted, and its indices must be within the dimensions of flags");
    Proportion accuracy, outlier_accuracy, non_outlier_accuracy, precision;
    auto next = truth.begin();
    for (std::size_t feature = 0; feature < flags.feature_count(); ++feature) {
        const auto row = flags.row(feature);
        Proportion recall;
        for (; next != truth.end() && next->feature == feature; ++next) recall.add_trial(row[next->sample] == 1);
        const auto call_count = static_cast<std::size_t>(std::ranges::count(row, 1));
        const bool is_correct = recall.successes == recall.trials && call_count == recall.trials;
        accuracy.add_trial(is_correct);
        (recall.trials > 0 ? outlier_accuracy : non_outlier_accuracy).add_trial(is_correct);
        precision = {precision.successes + recall.successes, precision.trials + call_count};
    }
    return {accuracy.to_fraction(), outlier_accuracy.to_fraction(), non_outlier_accuracy.to_fraction(),
            precision.to_fraction(), Proportion{precision.successes, truth.size()}.to_fraction()};
}

}  // namespace iloo
