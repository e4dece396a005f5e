#include <gtest/gtest.h>

#include <boost/math/distributions/normal.hpp>
#include <thread>

#include "iloo/clean.hpp"
#include "iloo/column_totals.hpp"
#include "iloo/matrices.hpp"
#include "iloo/progress.hpp"
#include "support.hpp"

namespace iloo {
namespace {

constexpr std::size_t caller_feature_count = 12'000;
constexpr std::size_t caller_sample_count = 12;

/// The count of feature 3 in sample 5 is an outlier, and that of feature 4 in sample 6 is missing.
Dataset make_caller_dataset() {
    test::RandomGenerator random(8);
    test::Rows rows = random.draw_clean_counts(caller_feature_count, std::vector<double>(caller_sample_count, 1));
    rows[3] = {500, 480, 530, 510, 490, 50'000, 505, 470, 520, 515, 495, 500};
    rows[4][6] = missing_count;
    return test::to_dataset(rows);
}

TEST(FillMatrices, StatisticsAgreeWithEachOtherInEitherLayout) {
    const Dataset data = make_caller_dataset();
    const Analysis analysis = test::analyse_as_one_group(data, {});
    const auto flags = compute_matrix(data, analysis, Statistic::is_outlier);
    const auto q_values = compute_matrix(data, analysis, Statistic::q_value, 2);
    const auto weights = compute_matrix(data, analysis, Statistic::weight, 2);
    std::vector<double> p_storage(flags.size()), z_storage(flags.size());
    using ColumnMajor = std::mdspan<double, std::dextents<std::size_t, 2>, std::layout_left>;
    const ColumnMajor p_values(p_storage.data(), caller_feature_count, caller_sample_count);
    const ColumnMajor z_scores(z_storage.data(), caller_feature_count, caller_sample_count);
    fill_matrices(data, analysis, {{{Statistic::p_value, p_values}, {Statistic::z_score, z_scores}}}, 2);

    EXPECT_EQ(flags[3 * caller_sample_count + 5], 1);
    EXPECT_NEAR(compute_matrix(data, analysis, Statistic::expected)[3 * caller_sample_count + 5], 500, 50);
    EXPECT_TRUE(std::isnan(flags[4 * caller_sample_count + 6]) && std::isnan(p_values[4, 6]));
    for (std::size_t cell = 0; cell < 1000 * caller_sample_count; ++cell) {
        if (std::isnan(q_values[cell])) continue;
        const std::array position = {cell / caller_sample_count, cell % caller_sample_count};
        ASSERT_EQ(flags[cell] == 1, q_values[cell] <= 0.05);
        ASSERT_TRUE(flags[cell] == 1 || weights[cell] == 1);
        ASSERT_NEAR(p_values[position], 2 * cdf(boost::math::normal(), -std::abs(z_scores[position])), 1e-9);
    }
}

TEST(FillMatrices, UntestedFeaturesAreNaNAndAWrongShapeIsRejected) {
    const Dataset data = make_caller_dataset();
    const Analysis analysis = test::analyse_as_one_group(data, {.method = Method::classic, .features = {{3}}});
    std::vector<double> flags = compute_matrix(data, analysis, Statistic::is_outlier);
    EXPECT_EQ(std::ranges::count_if(flags, [](double flag) { return !std::isnan(flag); }), caller_sample_count);
    const MatrixRequest transposed{Statistic::expected,
                                   std::mdspan(flags.data(), caller_sample_count, caller_feature_count)};
    EXPECT_THROW(fill_matrices(data, analysis, {&transposed, 1}), ArgumentError);
}

TEST(FillMatrices, WritesToTheRowsOfTheImportedMatrix) {
    const std::vector<double> values = {9, 9, 9, 9, 9, 500, 480, 510, 490, 50'000};
    const auto imported =
        import_counts<double>(std::mdspan(values.data(), 2, 5), {.feature_ids = {"N_unmapped", "TP53"}});
    const Analysis analysis = test::analyse_as_one_group(imported.data, {.method = Method::classic});
    std::vector<double> flags(values.size(), -1);
    fill_matrices(imported.data, analysis, {{{Statistic::is_outlier, std::mdspan(flags.data(), 2, 5)}}}, 1,
                  imported.rows);
    EXPECT_EQ(flags, (std::vector<double>{-1, -1, -1, -1, -1, 0, 0, 0, 0, 1}));
}

TEST(ProgressObserver, ReportsTheStagesOnTheCallingThread) {
    const Dataset data = make_caller_dataset();
    std::vector<std::string> stages;
    const ProgressObserver observer([&, caller = std::this_thread::get_id()](Progress progress) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        EXPECT_TRUE(progress.fraction >= 0 && progress.fraction < 1);
        if (stages.empty() || stages.back() != progress.stage) stages.emplace_back(progress.stage);
        return true;
    });
    test::analyse_as_one_group(data, {.threads = 2});
    EXPECT_EQ(stages, (std::vector<std::string>{"checking", "diagnosing", "fitting", "testing"}));
    compute_column_totals(data.counts.view());
    EXPECT_EQ(stages.back(), "working");
}

TEST(ProgressObserver, CancelsAtAnyCallAndLeavesNoState) {
    const Dataset data = make_caller_dataset();
    const std::vector<Outlier> expected = test::analyse_as_one_group(data, {}).results.outliers;
    for (int call_limit = 0;; call_limit += 1 + call_limit / 2) {
        int call_count = 0;
        const ProgressObserver observer([&](Progress) { return call_count++ != call_limit; });
        try {
            EXPECT_EQ(test::analyse_as_one_group(data, {.threads = 2}).results.outliers, expected);
            EXPECT_GT(call_limit, 10);
            EXPECT_LE(call_count, call_limit);
            break;
        } catch (const Cancelled&) {
            EXPECT_EQ(call_count, call_limit + 1);
        }
    }
    {
        const ProgressObserver observer([](Progress) -> bool { throw std::range_error("interrupt"); });
        EXPECT_THROW(test::analyse_as_one_group(data, {.threads = 2}), std::range_error);
    }
    EXPECT_EQ(test::analyse_as_one_group(data, {.threads = 2}).results.outliers, expected);
}

}  // namespace
}  // namespace iloo
