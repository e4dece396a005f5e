#include <gtest/gtest.h>

#include "iloo/clean.hpp"
#include "iloo/error.hpp"
#include "iloo/simulate_counts.hpp"
#include "support.hpp"

namespace iloo {
namespace {

test::Rows draw_counts_with_outliers(std::size_t sample_count) {
    test::RandomGenerator random(21);
    test::Rows rows = random.draw_clean_counts(600, random.draw_size_factors(sample_count, 2));
    for (auto& row : rows) row[random.draw_index(sample_count)] *= random.draw_bernoulli(0.1) ? 30 : 1;
    return rows;
}

TEST(Analyse, ClassicMethodTestsInterleavedGroupsIndependently) {
    Dataset data = test::to_dataset(draw_counts_with_outliers(12));
    test::add_column(data, "group", "abbabaababba");
    const Design design = make_design(data.samples, {{"group"}});
    for (const auto normalization : {Normalization::none, Normalization::tmm, Normalization::median_ratio}) {
        const Options options{.method = Method::classic, .normalization = normalization, .threads = 2};
        std::vector<Outlier> expected;
        for (const Group& group : design.groups) {
            Dataset group_data = test::to_dataset(draw_counts_with_outliers(12));
            group_data.select_samples(group.samples);
            const Analysis group_analysis = test::analyse_as_one_group(group_data, options);
            for (Outlier outlier : group_analysis.results.outliers) {
                outlier.sample = static_cast<std::uint32_t>(group.samples[outlier.sample]);
                expected.push_back(outlier);
            }
        }
        std::ranges::sort(expected);
        EXPECT_GT(expected.size(), 40U);
        EXPECT_EQ(analyse(data, design, options).results.outliers, expected);
    }
}

TEST(Analyse, ModelRemainsValidAfterDatasetIsDestroyed) {
    for (const Method method : {Method::classic, Method::moderated}) {
        const Model model = [&] {
            const Dataset temporary_data = test::to_dataset(draw_counts_with_outliers(8));
            const Design design = make_design(temporary_data.samples);
            return fit_model(temporary_data, design, diagnose(temporary_data, design), {.method = method});
        }();
        const Dataset data = test::to_dataset(draw_counts_with_outliers(8));
        const std::vector<Outlier> actual = find_outliers(model, data).outliers;
        EXPECT_GT(actual.size(), 30U);
        EXPECT_EQ(actual, test::analyse_as_one_group(data, {.method = method}).results.outliers);
    }
}

TEST(Clean, ReplacesOnlyTheOutliers) {
    const Dataset data =
        test::to_dataset({{10, 10, 10, 10, 10, 900}, {1'000'000, 1'000'000, 1'000'000, 1'000'000, 1'000'000, 999'110}});
    const Analysis analysis = test::analyse_as_one_group(data, {.method = Method::classic});
    test::Rows expected = test::to_rows(data.counts);
    expected[0][5] = 10;
    EXPECT_EQ(test::to_rows(clean(data, analysis)), expected);
    expected[0][5] = missing_count;
    EXPECT_EQ(test::to_rows(clean(data, analysis, Replacement::missing)), expected);
}

TEST(Analyse, RejectsInvalidArguments) {
    Dataset data = test::to_dataset(draw_counts_with_outliers(6));
    const Design design = make_design(data.samples);
    const std::vector<Options> invalid_options = {{.threads = 0},
                                                  {.method = Method::classic, .min_samples = 2},
                                                  {.features = std::vector<std::size_t>{3, 2}},
                                                  {.features = std::vector<std::size_t>{600}},
                                                  {.false_discovery_rate = 0},
                                                  {.false_discovery_rate = NAN},
                                                  {.method = Method::classic, .depth = -1},
                                                  {.method = Method::moderated, .depth = 1e6},
                                                  {.method = Method::classic, .scalings = {Scaling()}}};
    for (const Options& options : invalid_options) EXPECT_THROW(analyse(data, design, options), ArgumentError);
    EXPECT_THROW(analyse(data, Design()), ArgumentError);
    EXPECT_THROW(make_design(data.samples, {{"absent"}}), ArgumentError);
    EXPECT_THROW(normalize(data.counts.view(), {Normalization::tmm, 0}), ArgumentError);
    EXPECT_THROW(simulate_counts({.threads = 0}), ArgumentError);
    EXPECT_THROW(CountMatrix(test::Rows{{1, 2}, {3}}), ArgumentError);
    EXPECT_THROW(clean(test::to_dataset({{1, 2, 3}}), analyse(data, design)), ArgumentError);
    EXPECT_THROW(data.select_samples(std::vector<std::size_t>{1, 1}), ArgumentError);
}

TEST(Analyse, DataErrorReportsSampleAndGroupIndices) {
    test::Rows rows = draw_counts_with_outliers(10);
    for (auto& row : rows) row[7] = 0;
    Dataset data = test::to_dataset(rows);
    test::add_column(data, "group", "ababababab");
    try {
        analyse(data, make_design(data.samples, {{"group"}}),
                {.method = Method::classic, .normalization = Normalization::tmm});
        FAIL();
    } catch (const DataError& error) {
        EXPECT_EQ(error.problem, Problem::empty_sample);
        EXPECT_EQ(error.sample, 7U);
        EXPECT_EQ(error.group, 1U);
    }
}

}  // namespace
}  // namespace iloo
