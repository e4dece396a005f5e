#include "detect/classic/classic_method.hpp"

#include <algorithm>
#include <cmath>

#include "core/column_subset.hpp"
#include "core/indices.hpp"
#include "core/parallel.hpp"
#include "detect/classic/classic_round.hpp"
#include "normalize/scale_groups.hpp"
#include "stats/order_statistics.hpp"

namespace iloo::classic {
namespace {

/// The counts of one group, and the parameters that all its features share.
struct GroupData {
    GroupData(const Model& model, CountView all_counts, std::size_t group)
        : counts(all_counts, model.design.groups[group].samples),
          scaling(std::get<ClassicModel>(model.parameters).scalings[group]) {
        if (scaling.method == Normalization::median_ratio) size_factors = scaling.factors;
    }

    ColumnSubset counts;
    const Scaling& scaling;
    std::span<const double> size_factors;          ///< Empty if raw counts are tested.
    double log_cutoff = -std::log(scaling.depth);  ///< A count is flagged if its probability is below 1 / depth.
};

struct Flag {
    std::uint32_t member;  ///< The index of the sample within its group.
    std::uint32_t round;   ///< An index into `FeatureResult::rounds`.
};

struct FeatureResult {
    std::span<const Count> counts;       ///< The tested counts, divided by the size factors if there are any.
    std::span<const RowSummary> rounds;  ///< The summary of the counts that remained at the start of each round.
    std::span<const Flag> flags;         ///< Sorted by member.
};

class FeatureTester {
public:
    /// Repeats the leave-one-out test without the flagged counts, until a round flags none or too few counts remain.
    /// The result points into this object's buffers, and is valid until the next call.
    FeatureResult run_rounds(const GroupData& group, std::size_t feature) {
        std::span<const Count> counts = group.counts.row(feature);
        if (!group.size_factors.empty()) {
            normalized_.resize(counts.size());
            counts = divide_counts(counts, group.size_factors, normalized_);
        }
        rounds_.clear();
        flags_.clear();
        for (auto remaining = counts;; remaining = remaining_) {
            const RowSummary row = summarize_row(remaining);
            if (!is_testable(row)) break;
            const auto round = static_cast<std::uint32_t>(rounds_.size());
            rounds_.push_back(row);
            find_improbable_counts(remaining, row, group.log_cutoff, improbable_);
            if (improbable_.empty()) break;
            if (round == 0) remaining_.assign_range(counts);
            for (const std::uint32_t member : improbable_) {
                remaining_[member] = missing_count;
                flags_.push_back({member, round});
            }
        }
        if (rounds_.size() > 1) std::ranges::sort(flags_, {}, &Flag::member);
        return {counts, rounds_, flags_};
    }

private:
    std::vector<Count> normalized_, remaining_;
    std::vector<std::uint32_t> improbable_;
    std::vector<RowSummary> rounds_;
    std::vector<Flag> flags_;
};

/// The expected count of sample j is s_j × mean(y_k / s_k) over the other unflagged samples k, for counts y and size
/// factors s. If there is no such k, the median over all samples replaces the mean, since cleaning needs a value.
class ExpectedCounts {
public:
    ExpectedCounts(std::span<const Count> counts, std::span<const double> size_factors, std::span<const Flag> flags)
        : counts_(counts), size_factors_(size_factors) {
        auto flag = flags.begin();
        for (std::size_t j = 0; j < counts.size(); ++j) {
            if (flag != flags.end() && flag->member == j) {
                ++flag;
            } else if (can_normalize(j)) {
                sum_ += counts[j] / size_factors[j];
                ++term_count_;
            }
        }
        if (term_count_ > 1) return;
        std::vector<double> normalized;
        for (std::size_t j = 0; j < counts.size(); ++j) {
            if (can_normalize(j)) normalized.push_back(counts[j] / size_factors[j]);
        }
        if (!normalized.empty()) median_ = stats::median(normalized);
    }

    double compute_expected(std::size_t j, bool is_outlier) const {
        const bool is_in_sum = !is_outlier && can_normalize(j);
        const std::size_t other_count = term_count_ - (is_in_sum ? 1 : 0);
        if (other_count == 0) return median_ * size_factors_[j];
        const double others_sum = sum_ - (is_in_sum ? counts_[j] / size_factors_[j] : 0);
        return std::max(0.0, others_sum) / static_cast<double>(other_count) * size_factors_[j];
    }

private:
    bool can_normalize(std::size_t j) const { return counts_[j] != missing_count && size_factors_[j] > 0; }

    std::span<const Count> counts_;
    std::span<const double> size_factors_;
    double sum_ = 0, median_ = std::numeric_limits<double>::quiet_NaN();
    std::size_t term_count_ = 0;
};

/// Sets `statistics` from the last of `rounds` that tested `count`, if any did.
void set_test_statistics(Count count, std::span<const RowSummary> rounds, CountStatistics& statistics) {
    for (std::size_t round = rounds.size(); round > 0 && count != missing_count; --round) {
        const auto fit = fit_leave_one_out(rounds[round - 1], count);
        if (!fit) continue;
        statistics.tested = true;
        statistics.direction = get_direction(rounds[round - 1], count);
        statistics.round = static_cast<std::uint32_t>(round);
        statistics.dispersion = fit->dispersion;
        statistics.log_probability = stats::compute_log_probability(count, *fit);
        return;
    }
}

/// Completes the elements of `statistics` that are in `group`: all its samples, or else only its outliers.
void describe_group(const GroupData& group, std::size_t feature, bool has_all_samples,
                    std::span<CountStatistics> statistics) {
    thread_local FeatureTester tester;
    const auto [counts, rounds, flags] = tester.run_rounds(group, feature);
    const ExpectedCounts expected(group.counts.row(feature), group.scaling.corrected_size_factors, flags);
    const auto describe_count = [&](CountStatistics& result, std::size_t member, const Flag* flag) {
        result.outlier = flag != nullptr;
        result.expected = expected.compute_expected(member, result.outlier);
        set_test_statistics(counts[member], flag != nullptr ? rounds.first(flag->round + 1) : rounds, result);
    };
    if (!has_all_samples) {
        for (const Flag& flag : flags) {
            const std::size_t sample = group.counts.sample(flag.member);
            describe_count(*std::ranges::lower_bound(statistics, sample, {}, &CountStatistics::sample), flag.member,
                           &flag);
        }
        return;
    }
    auto flag = flags.begin();
    for (std::size_t member = 0; member < counts.size(); ++member) {
        const bool is_outlier = flag != flags.end() && flag->member == member;
        describe_count(statistics[group.counts.sample(member)], member, is_outlier ? &*flag++ : nullptr);
    }
}

/// One thread's totals of the first rounds.
struct TestTotals {
    std::vector<std::uint64_t> tested_features;  ///< For each group.
    std::vector<std::uint64_t> skipped_counts;   ///< For each sample, its untested counts in those features.

    void add_feature(const FeatureResult& result, std::size_t group, ColumnSubset columns) {
        ++tested_features[group];
        const RowSummary& row = result.rounds.front();
        if (row.observed == result.counts.size() && row.largest != row.sum) return;
        for (std::size_t j = 0; j < result.counts.size(); ++j)
            skipped_counts[columns.sample(j)] += result.counts[j] == missing_count || result.counts[j] == row.sum;
    }
};

/// Screens `features`, whose rows in the whole matrix are `rows`, using `batch` as a buffer. All are undecided unless
/// the group has 3 to `max_batch_samples` samples.
Screenings screen_features(const GroupData& group, std::span<const std::size_t> features,
                           std::span<const Count* const> rows, FeatureBatch& batch) {
    const std::size_t sample_count = group.counts.sample_count();
    if (sample_count < min_observed_counts || sample_count > max_batch_samples) {
        Screenings screenings;
        screenings.fill(Screening::undecided);
        return screenings;
    }
    if (group.size_factors.empty()) {
        for (std::size_t member = 0; member < sample_count; ++member) {
            const std::size_t sample = group.counts.sample(member);
#pragma GCC unroll 8
            for (std::size_t i = 0; i < rows.size(); ++i) batch[member][i] = rows[i][sample];
        }
    } else {
        std::array<Count, max_batch_samples> buffer{};
        for (std::size_t i = 0; i < features.size(); ++i) {
            const auto normalized =
                divide_counts(group.counts.row(features[i]), group.size_factors, std::span(buffer).first(sample_count));
            for (std::size_t member = 0; member < sample_count; ++member) batch[member][i] = normalized[member];
        }
    }
    return screen_batch(batch, sample_count, group.log_cutoff);
}

}  // namespace

void test_features(const Model& model, CountView counts, unsigned threads, Results& results) {
    std::vector<GroupData> groups;
    groups.reserve(model.design.groups.size());
    for (std::size_t group = 0; group < model.design.groups.size(); ++group) groups.emplace_back(model, counts, group);
    std::vector<TestTotals> thread_totals(threads);
    Blocks blocks = Blocks::from_rows(results.features.size(), counts.sample_count());
    blocks.per_block = Blocks{blocks.per_block, batch_size}.count() * batch_size;
    results.outliers = parallel_collect<Outlier>(blocks, threads, [&](Block block, auto& outliers) {
        TestTotals& totals = thread_totals[block.worker];
        totals.tested_features.resize(groups.size());
        totals.skipped_counts.resize(counts.sample_count());
        FeatureTester tester;
        FeatureBatch batch{};
        std::vector<const Count*> rows;
        for (std::size_t first = block.begin; first < block.end; first += batch_size) {
            const auto features = std::span(results.features).subspan(first, std::min(batch_size, block.end - first));
            rows.resize(features.size());
            std::ranges::transform(features, rows.begin(), [&](std::size_t i) { return counts.row(i).data(); });
            for (std::size_t group = 0; group < groups.size(); ++group) {
                const Screenings screenings = screen_features(groups[group], features, rows, batch);
                totals.tested_features[group] +=
                    std::ranges::count(std::span(screenings).first(features.size()), Screening::no_outliers);
                const auto is_undecided = [&](std::size_t i) { return screenings[i] == Screening::undecided; };
                for (const std::size_t i : select_indices(features.size(), is_undecided)) {
                    const FeatureResult result = tester.run_rounds(groups[group], features[i]);
                    if (!result.rounds.empty()) totals.add_feature(result, group, groups[group].counts);
                    for (const auto [member, round] : result.flags) {
                        outliers.push_back({static_cast<std::uint32_t>(features[i]),
                                            static_cast<std::uint32_t>(groups[group].counts.sample(member)),
                                            get_direction(result.rounds[round], result.counts[member])});
                    }
                }
            }
        }
        if (groups.size() > 1) std::ranges::sort(outliers);
    });
    for (const auto& [tested_features, skipped_counts] : thread_totals) {
        for (std::size_t j = 0; j < skipped_counts.size(); ++j)
            results.samples[j].tested += tested_features[model.design.group_indices[j]] - skipped_counts[j];
    }
}

void describe_feature(const Model& model, CountView counts, std::size_t feature,
                      std::span<CountStatistics> statistics) {
    std::vector<bool> is_described(model.design.groups.size());
    for (const CountStatistics& entry : statistics) {
        const std::size_t group = model.design.group_indices[entry.sample];
        if (is_described[group]) continue;
        is_described[group] = true;
        describe_group({model, counts, group}, feature, statistics.size() >= counts.sample_count(), statistics);
    }
}

}  // namespace iloo::classic
