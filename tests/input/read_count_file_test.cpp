#include <gtest/gtest.h>

#include "iloo/error.hpp"
#include "input/read_text.hpp"
#include "input/text/cell.hpp"
#include "support.hpp"

namespace iloo::input {
namespace {

template <class Item>
Item choose_item(test::RandomGenerator& random, std::initializer_list<Item> items) {
    return items.begin()[random.draw_index(items.size())];
}

struct TableFormat {
    std::string separator;
    std::string line_end;
    double alternate_notation_fraction;  ///< Fraction of the cells with a decimal part, exponent, quotes or padding.
};

std::string format_cell(test::RandomGenerator& random, Count count, const TableFormat& format) {
    if (count == missing_count) return format.separator == " " ? "NA" : choose_item(random, {"NA", "NaN", ""});
    const std::string digits = std::to_string(count);
    if (!random.draw_bernoulli(format.alternate_notation_fraction)) return std::to_string(count);
    return choose_item<std::string>(
        random, {digits + ".0", digits + ".4999", digits + "e+00", '"' + digits + '"', " " + digits});
}

TEST(ReadCountFile, RoundTripsRandomTablesAtAnyChunkSize) {
    test::RandomGenerator random(7);
    for (int trial = 0; trial < 250; ++trial) {
        const TableFormat format{choose_item(random, {"\t", ",", ";", " "}), choose_item(random, {"\n", "\r\n", "\r"}),
                                 choose_item(random, {0.0, 0.01, 0.5})};
        const auto sample_count = static_cast<std::size_t>(random.draw_log_uniform(2, 900));
        const double missing_fraction = choose_item(random, {0.0, 0.02});
        test::Rows rows(20 + random.draw_index(20'000 / sample_count));
        std::vector<std::string> ids;
        std::string text = "gene";
        for (std::size_t j = 0; j < sample_count; ++j) text += format.separator + "s" + std::to_string(j);
        for (auto& row : rows) {
            const bool needs_quoting = random.draw_bernoulli(0.1);
            ids.push_back("g" + std::to_string(ids.size()) + (needs_quoting ? " \"x\"" + format.line_end + "y" : ""));
            text += format.line_end + (random.draw_bernoulli(0.05) ? format.line_end : "");
            text += needs_quoting ? "\"g" + std::to_string(ids.size() - 1) + " \"\"x\"\"" + format.line_end + "y\""
                                  : ids.back();
            const double max_value = choose_item(random, {1.1, 10.0, 1e4, 1e7, 4e9});
            for (std::size_t j = 0; j < sample_count; ++j) {
                row.push_back(random.draw_bernoulli(missing_fraction)
                                  ? missing_count
                                  : static_cast<Count>(random.draw_log_uniform(0.1, max_value)));
                text += format.separator + format_cell(random, row.back(), format);
            }
        }
        const Dataset table =
            test::read_text(text, {.round = true,
                                   .keep_totals = true,
                                   .threads = static_cast<unsigned>(1 + random.draw_index(3)),
                                   .chunk_bytes = static_cast<std::size_t>(random.draw_log_uniform(1, 1e5))});
        ASSERT_TRUE(test::to_rows(table.counts) == rows) << trial;
        for (std::size_t i = 0; i < ids.size(); ++i) ASSERT_EQ(table.features.ids[i], ids[i]) << trial;
    }
}

TEST(ReadCountFile, ReportsFirstInvalidLineAtAnyChunkSize) {
    for (const std::string line_end : {"\n", "\r\n", "\r"}) {
        for (const std::string invalid_cells : {"\t1\tx\t3", "\t1\t2", "\t1\t-2\t3"}) {
            std::string text = "# title";
            text.append(line_end).append("gene\ta\tb\tc").append(line_end);
            for (int line = 3; line < 3000; ++line) {
                text.append("g").append(line >= 2500 && line % 100 == 0 ? invalid_cells : "\t1\t2\t3").append(line_end);
            }
            for (const std::size_t chunk_bytes : {1, 10, 1000}) {
                try {
                    test::read_text(text, {.threads = 3, .chunk_bytes = chunk_bytes});
                    FAIL();
                } catch (const Error& error) {
                    EXPECT_TRUE(std::string_view(error.what()).starts_with("text, line 2500:")) << error.what();
                }
            }
        }
    }
}

TEST(ReadCountFile, KeepsEveryAnnotation) {
    const Dataset data =
        test::read_text("gene,Length,a,kind,b,symbol\ng1,900,1,x,2,\"A,1\"\ntotal,0,4,x,6,T\ng2,1200,3,x,4\n");
    EXPECT_EQ(data.samples.names, (std::vector<std::string>{"a", "b"}));
    std::string text;
    for (const auto& [name, values] : data.features.annotations) {
        ASSERT_EQ(values.size(), 2U);
        text.append(name).append("=").append(values[0]).append("|").append(values[1]).append(" ");
    }
    EXPECT_EQ(text, "Length=900|1200 kind=x|x symbol=A,1| ");
    EXPECT_EQ(data.features.get_name(0), "A,1");
}

TEST(ParseCell, RoundsHalfToEven) {
    const std::vector<std::pair<const char*, Count>> cases = {{"0.5", 0},
                                                              {"1.5", 2},
                                                              {"2.5", 2},
                                                              {"2.50", 2},
                                                              {"2.5001", 3},
                                                              {"12,7", 13},
                                                              {"1e+05", 100'000},
                                                              {"2.5E1", 25},
                                                              {".7", 1},
                                                              {"-0", 0},
                                                              {"1,234,567", 1'234'567},
                                                              {"1.234,5", 1234},
                                                              {"1 234", 1234},
                                                              {"4294967294", max_count},
                                                              {"n/a", missing_count}};
    for (const auto& [text, count] : cases) EXPECT_EQ(parse_cell(text, no_thousands_mark).count, count) << text;
}

TEST(ParseCell, ClassifiesInvalidCells) {
    const std::vector<std::pair<const char*, CellKind>> cases = {{"4294967295", CellKind::too_large},
                                                                 {"1e999", CellKind::too_large},
                                                                 {"-1", CellKind::negative},
                                                                 {"-0.2", CellKind::negative},
                                                                 {"12a", CellKind::text},
                                                                 {"1e", CellKind::text},
                                                                 {"0x10", CellKind::text},
                                                                 {"3.5.1.4", CellKind::text},
                                                                 {"Inf", CellKind::text}};
    for (const auto& [text, kind] : cases) EXPECT_EQ(parse_cell(text, no_thousands_mark).kind, kind) << text;
}

}  // namespace
}  // namespace iloo::input
