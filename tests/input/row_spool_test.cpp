#include "input/spool/row_spool.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "input/read_study.hpp"
#include "normalize/scale_groups.hpp"
#include "support.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t spooled_sample_count = 12;

/// Returns a table with a Length column, a sample named GC, a column of row sums, three __no_feature rows (at the
/// start, middle and end) and a row of column sums.
std::string make_edge_case_table(test::RandomGenerator& random, double missing_fraction, bool has_fractions) {
    test::Rows rows =
        random.draw_clean_counts(2000 + random.draw_index(1000), random.draw_size_factors(spooled_sample_count, 4));
    std::string text = "gene\tLength\tGC";
    for (std::size_t j = 1; j < spooled_sample_count; ++j) text += "\ts" + std::to_string(j);
    text += "\teverything\n";
    const auto add_row = [&](const std::string& id, const std::vector<Count>& row) {
        text += id + '\t' + std::to_string(200 + random.draw_index(5000));
        std::uint64_t sum = 0;
        for (const Count count : row) {
            text += '\t' + (count == missing_count ? "NA" : std::to_string(count));
            if (count != missing_count && has_fractions && random.draw_bernoulli(0.3)) text += ".25";
            sum += count == missing_count ? 0 : count;
        }
        text += '\t' + std::to_string(sum) + '\n';
    };
    std::vector<Count> column_sums(spooled_sample_count);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (i == 0 || i == rows.size() / 2 || i + 1 == rows.size())
            add_row("__no_feature", std::vector<Count>(spooled_sample_count, 900'000));
        for (std::size_t j = 0; j < spooled_sample_count; ++j) {
            if (random.draw_bernoulli(0.0005)) rows[i][j] = static_cast<Count>(random.draw_log_uniform(2e3, 2e5));
            if (random.draw_bernoulli(missing_fraction)) rows[i][j] = missing_count;
            column_sums[j] += rows[i][j] == missing_count ? 0 : rows[i][j];
        }
        add_row('g' + std::to_string(i), rows[i]);
    }
    add_row("column sums", column_sums);
    return text;
}

class SpooledStudy : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(directory_); }

    StudyOptions write_study_files(const std::string& counts) const {
        std::filesystem::create_directories(directory_);
        std::ofstream(directory_ / "counts.tsv") << counts;
        std::ofstream sheet(directory_ / "sheet.csv");
        sheet << "sample,group,library\nGC,a,0\n";
        for (std::size_t j = 1; j + 1 < spooled_sample_count; ++j)
            sheet << 's' << j << ',' << "ab"[j % 2] << ',' << j % 8 << '\n';
        return {{directory_ / "counts.tsv"},
                {.threads = 2, .chunk_bytes = 200},
                {.path = directory_ / "sheet.csv", .subset = true}};
    }

private:
    std::filesystem::path directory_ = testing::TempDir() + "iloo_spool_" + std::to_string(getpid());
};

TEST_F(SpooledStudy, NormalizationMatchesInMemoryStudy) {
    test::RandomGenerator random(3);
    for (int trial = 0; trial < 24; ++trial) {
        SCOPED_TRACE(trial);
        StudyOptions options = write_study_files(
            make_edge_case_table(random, random.draw_bernoulli(0.5) ? 0.01 : 0, random.draw_bernoulli(0.3)));
        if (random.draw_bernoulli(0.5)) options.sheet.sum_by = {"library"};
        const NormalizeOptions normalize_options{static_cast<Normalization>(trial % 3), 2};
        const Study in_memory = read_study(options);
        options.read.spool_fraction = get_negligible_fraction(normalize_options.method);
        const Study spooled = read_study(options);
        ASSERT_TRUE(spooled.spool);
        ASSERT_LT(spooled.data.features.size(), in_memory.data.features.size() / 2);
        EXPECT_EQ(spooled.data.samples.names, in_memory.data.samples.names);
        EXPECT_EQ(spooled.messages.notes, in_memory.messages.notes);

        const auto expected = normalize_groups(in_memory.data.counts.view(), in_memory.design, normalize_options);
        const auto actual =
            compute_group_scalings(spooled.spool->make_stored_counts(spooled.data), spooled.design, normalize_options);
        for (std::size_t group = 0; group < 2; ++group) {
            EXPECT_EQ(actual[group].library_sizes, expected[group].library_sizes);
            EXPECT_EQ(actual[group].factors, expected[group].factors);
            EXPECT_EQ(actual[group].depth, expected[group].depth);
            EXPECT_EQ(actual[group].corrected_size_factors, expected[group].corrected_size_factors);
        }
    }
}

/// Returns a table whose last column holds the row sums, except in the middle row if `is_sum` is false.
std::string make_table_with_sum_column(test::RandomGenerator& random, std::size_t zero_row_count, bool is_sum) {
    const test::Rows rows = random.draw_clean_counts(3000, random.draw_size_factors(spooled_sample_count - 1, 4));
    std::string text = "gene\tGC";
    for (std::size_t j = 1; j + 1 < spooled_sample_count; ++j) text += "\ts" + std::to_string(j);
    text += "\tlast\n";
    for (std::size_t i = 0; i < rows.size() + 2 * zero_row_count; ++i) {
        text += 'g' + std::to_string(i);
        const bool is_zero = i < zero_row_count || i >= zero_row_count + rows.size();
        const std::vector<Count> row =
            is_zero ? std::vector<Count>(spooled_sample_count - 1) : rows[i - zero_row_count];
        for (const Count count : row) text += '\t' + std::to_string(count);
        const Count sum = std::reduce(row.begin(), row.end());
        text += '\t' + std::to_string(!is_sum && i == zero_row_count + rows.size() / 2 ? sum + 7 : sum) + '\n';
    }
    return text;
}

TEST_F(SpooledStudy, DetectsSumColumnDespiteLeadingAndTrailingZeroRows) {
    test::RandomGenerator random(5);
    for (const std::size_t zero_row_count : {0U, 2000U}) {
        for (const bool is_sum : {true, false}) {
            StudyOptions options = write_study_files(make_table_with_sum_column(random, zero_row_count, is_sum));
            options.sheet = {};
            options.read.spool_fraction = 0;
            const Study spooled = read_study(options);
            ASSERT_TRUE(spooled.spool);
            const std::vector<std::string>& names = spooled.data.samples.names;
            EXPECT_EQ(names.front(), "GC") << zero_row_count;
            EXPECT_EQ(names.back(), is_sum ? "s10" : "last") << zero_row_count;
        }
    }
}

TEST_F(SpooledStudy, ReportsLineOfFirstInvalidCell) {
    test::RandomGenerator random(4);
    std::string text = make_edge_case_table(random, 0, false);
    for (const char* id : {"\ng1400\t", "\ng900\t"}) text.insert(text.find('\t', text.find(id) + 20) + 1, "x");
    StudyOptions options = write_study_files(text);
    options.read.spool_fraction = 0;
    try {
        read_study(options);
        FAIL() << "read_study did not throw";
    } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("line 903"), std::string::npos) << error.what();
    }
}

}  // namespace
}  // namespace iloo::input
