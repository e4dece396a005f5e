#include <gtest/gtest.h>

#include <numbers>
#include <ranges>

#include "iloo/findings.hpp"
#include "iloo/matrices.hpp"
#include "support.hpp"

namespace iloo {
namespace {

/// Imports `values` as a column-major matrix, as R stores it.
template <class Value>
ImportedCounts import_columns(const std::vector<Value>& values, std::size_t sample_count,
                              const ImportOptions& options = {}) {
    using Matrix = std::mdspan<const Value, std::dextents<std::size_t, 2>, std::layout_left>;
    return import_counts<Value>(Matrix(values.data(), values.size() / sample_count, sample_count), options);
}

std::optional<DataError> catch_import_error(const std::vector<double>& values, std::size_t sample_count,
                                            const ImportOptions& options = {}) {
    try {
        import_columns(values, sample_count, options);
    } catch (const DataError& error) {
        return error;
    }
    return std::nullopt;
}

std::optional<Problem> catch_import_problem(const std::vector<double>& values, std::size_t sample_count,
                                            const ImportOptions& options = {}) {
    return catch_import_error(values, sample_count, options).transform([](const auto& error) { return error.problem; });
}

/// Returns 4 columns of 3,000 counts each.
std::vector<double> draw_count_columns() {
    test::RandomGenerator random(5);
    const test::Rows rows = random.draw_clean_counts(3000, {0.7, 1, 1.2, 1.5});
    std::vector<double> values;
    for (std::size_t j = 0; j < 4; ++j) {
        for (const auto& row : rows) values.push_back(row[j]);
    }
    return values;
}

TEST(ImportCounts, ReadsEitherLayoutAndEachMissingValue) {
    const test::Rows expected = {{1, 40, missing_count}, {2, 5, 6}};
    EXPECT_EQ(test::to_rows(import_columns<double>({1, 2, 40, 5, NAN, 6}, 3).data.counts), expected);
    EXPECT_EQ(test::to_rows(import_columns<std::int32_t>({1, 2, 40, 5, INT32_MIN, 6}, 3).data.counts), expected);
    const std::array<float, 6> row_major = {1, 40, NAN, 2, 5, 6};
    EXPECT_EQ(test::to_rows(import_counts<float>(std::mdspan(row_major.data(), 2, 3)).data.counts), expected);
}

TEST(ImportCounts, RoundsHalfToEvenWithANote) {
    const ImportedCounts imported = import_columns<double>({0.5, 1.5, 2.5, 3, 7, 4.6}, 3);
    EXPECT_EQ(test::to_rows(imported.data.counts), (test::Rows{{0, 2, 7}, {2, 3, 5}}));
    EXPECT_EQ(imported.notes.size(), 1U);
}

TEST(ImportCounts, RejectsNegativeAndTooLargeValuesWithTheirPosition) {
    for (const double value : {-0.25, -3.0, 4294967295.0, std::numeric_limits<double>::infinity()}) {
        const DataError error = catch_import_error({1, 2, 3, value}, 2).value_or(DataError(Problem::no_reads, ""));
        EXPECT_EQ(error.problem, Problem::invalid_count);
        EXPECT_EQ(error.sample, 1U);
        EXPECT_TRUE(std::string_view(error.what()).contains("'feature2'"));
    }
    EXPECT_THROW(import_columns<std::int64_t>({1, INT32_MIN}, 2), DataError);
}

TEST(ImportCounts, RejectsCountsPerMillionUnlessRoundIsSet) {
    std::vector<double> values = draw_count_columns();
    EXPECT_EQ(catch_import_problem(values, 4), std::nullopt);
    for (const auto column : values | std::views::chunk(3000)) {
        const double sum = std::ranges::fold_left(column, 0.0, std::plus());
        for (double& value : column) value *= 1e6 / sum;
    }
    EXPECT_EQ(catch_import_problem(values, 4, {.threads = 2}), Problem::normalized_values);
    EXPECT_EQ(catch_import_problem(values, 4, {.round = true}), std::nullopt);
}

TEST(ImportCounts, NamesAFractionalColumnAmongCounts) {
    std::vector<double> values = draw_count_columns();
    for (double& value : std::span(values).last(3000)) value /= std::numbers::pi;
    const DataError error = catch_import_error(values, 4, {.sample_names = {"a", "b", "c", "tpm"}})
                                .value_or(DataError(Problem::no_reads, ""));
    EXPECT_EQ(format_message(explain_error(error)),
              "sample 'tpm' has almost no whole number, unlike the samples beside it; if it holds TPM, FPKM or a "
              "statistic, leave it out with exclude, or else give round");
}

TEST(ImportCounts, ChecksNamesAndDropsTotals) {
    const std::vector<double> values = {1, 2, 9, 4, 5, 6, 8, 3};
    EXPECT_EQ(catch_import_problem(values, 2, {.sample_names = {"a", "a"}}), Problem::invalid_sample_name);
    EXPECT_EQ(catch_import_problem(values, 2, {.sample_names = {"a", ""}}), Problem::invalid_sample_name);
    EXPECT_THROW(import_columns(values, 2, {.sample_names = {"a"}}), ArgumentError);
    const ImportedCounts imported =
        import_columns(values, 2, {.feature_ids = {"TP53", "2-Sep", "__no_feature", "TP53"}});
    EXPECT_EQ(imported.rows, (std::vector<std::size_t>{0, 1, 3}));
    EXPECT_EQ(imported.warnings.size(), 2U);
}

TEST(MakeDesign, ChecksLabelsAsASheetDoes) {
    const auto make_groups = [](const std::vector<std::string>& labels) {
        SampleTable samples{{"s1", "s2", "s3"}, {{"group", {}}}};
        for (const std::string& label : labels) samples.columns[0].values.push_back(label);
        return make_design(samples, {{"group"}}).group_indices;
    };
    EXPECT_EQ(make_groups({"control", "treated", " control "}), (std::vector<std::size_t>{0, 1, 0}));
    for (const char* label : {"Control", "control.", " ", "NA"})
        EXPECT_THROW(make_groups({"control", "treated", label}), DataError) << label;
    EXPECT_THROW(make_groups({"control"}), ArgumentError);
}

TEST(Dataset, RejectsAColumnOfTheWrongLength) {
    for (const bool is_sum : {false, true}) {
        Dataset data = test::to_dataset({{1, 2}});
        test::add_column(data, "group", "a");
        EXPECT_THROW(is_sum ? data.sum_samples({{"x", "x"}}) : data.select_samples({{1}}), ArgumentError);
    }
}

}  // namespace
}  // namespace iloo
