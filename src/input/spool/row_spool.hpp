#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <string>

#include "core/stored_counts.hpp"
#include "iloo/count_matrix.hpp"
#include "iloo/dataset.hpp"
#include "input/table/parse_body.hpp"

namespace iloo::input {

/// A temporary file that is written in row blocks and read by column. It is unlinked at creation, so it cannot leak.
class ColumnFile {
public:
    std::size_t row_count() const { return block_starts_.back(); }
    void append(CountView block, unsigned threads);
    /// Fills `counts` from `column`, starting at `first_row`. It is thread-safe.
    void read(std::size_t column, std::size_t first_row, std::span<Count> counts) const;

private:
    void create_file();
    [[noreturn]] void throw_io_error() const;

    std::string directory_;
    std::shared_ptr<std::FILE> file_;
    std::size_t column_count_ = 0;
    /// The first row of each block, then the total row count. Each block is stored in column-major order.
    std::vector<std::size_t> block_starts_ = {0};
};

/// Stores the middle rows of a large table, whose head and tail stay in memory. A row with no missing count and no
/// count above `negligible_fraction` of its column's sum is only added to the totals; others go to a temporary file.
/// The samples are unknown until the sample sheet is read, so the spool stores every column that could be a sample.
class RowSpool {
public:
    struct Totals {
        std::uint64_t reads = 0;
        std::uint64_t positive_count = 0;  ///< The number of positive counts.
    };

    /// `head_feature_count` is the number of rows above the spooled ones, excluding totals rows.
    RowSpool(const MatrixLayout& layout, std::size_t head_feature_count, double negligible_fraction, unsigned threads);

    void add_rows(const ParsedBody& batch, std::span<const std::size_t> rows);
    /// Indexes the columns by name. Call it after the last `add_rows`.
    void index_columns(const MatrixLayout& layout);
    /// Renames the columns `names` to `new_names`. Columns with the same new name are summed.
    void rename_columns(std::span<const std::string> names, std::span<const std::string> new_names);

    std::size_t row_count() const { return row_count_; }
    /// Returns false if the column `name` is absent or has a cell that is not a count.
    bool has_column(const std::string& name) const { return column_map_.contains(name); }
    Totals get_totals(const std::string& name) const;
    /// Returns a view of the whole table. `kept` has the samples and the rows in memory; it and this spool must outlive
    /// the view.
    StoredCounts make_stored_counts(const Dataset& kept) const;

private:
    /// A column that is parsed as text but may be reclassified as a sample.
    struct Annotation {
        std::size_t column;
        std::size_t text_slot;
        bool has_only_counts = true;
    };

    CountMatrix build_count_matrix(const ParsedBody& batch, std::span<const std::size_t> rows);
    void read_sum(std::span<const std::size_t> columns, std::size_t sample, std::size_t first_row,
                  std::span<Count> counts) const;

    std::size_t slot_count_;
    std::vector<Annotation> annotations_;  ///< They are stored after the `slot_count_` count columns.
    std::size_t head_feature_count_;
    double negligible_fraction_;
    unsigned threads_;

    std::size_t row_count_ = 0;
    std::vector<Totals> totals_;
    /// Column sums over rows with no missing count: lower bounds on library sizes, also after columns are summed.
    std::vector<std::uint64_t> complete_row_sums_;
    std::vector<std::uint64_t> unstored_reads_;
    ColumnFile file_;
    std::map<std::string, std::vector<std::size_t>> column_map_;  ///< The stored columns summed under each name.
};

struct SpooledBody {
    ParsedBody body;  ///< The head, the tail and any totals rows between them, with the statistics of all rows.
    std::shared_ptr<RowSpool> spool;  ///< The other rows; null if the table is small.
};

SpooledBody parse_with_spool(BodyParser& parser, const MatrixLayout& layout, double negligible_fraction,
                             unsigned threads);

}  // namespace iloo::input
