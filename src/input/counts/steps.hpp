#pragma once

#include <functional>

#include "input/bytes/byte_source.hpp"
#include "input/containers/stored_tables.hpp"
#include "input/count_table.hpp"
#include "input/read_options.hpp"

namespace iloo::input {

/// Parses the delimited text in `source`. The caller then runs `check_counts`. `path` is used in error messages.
CountTable read_text_table(ByteSource& source, const std::string& path, const ReadOptions& options);

// The steps of `read_counts`, in the order in which they run.

struct SourcedTable {
    std::string path;
    CountTable table;
};

/// Reads the count table among the `tables` of the file at `path`, or several tables if each has one sample. Skips
/// notes, sample sheets and normalised values, and throws Error if more than one candidate remains.
std::vector<SourcedTable> read_count_tables(std::span<const StoredTable> tables, const std::string& path,
                                            const ReadOptions& options);

/// Runs the steps that are independent of the file format: rejects values that are not counts, drops total rows, puts
/// the samples in columns and orders the strand columns. `path` is used only in messages.
void check_counts(CountTable& table, const std::string& path, const ReadOptions& options);

/// A table with more numeric columns than this is never classified as a long-format table.
inline constexpr std::size_t max_value_columns = 5;

/// Throws ContentTypeError if `data` is in long format, with one row for each pair of a feature and a sample.
void reject_long_table(const Dataset& data, const std::string& path);

/// Decides by `options.transpose`, or else by which axis the sample sheet names. Otherwise returns false, or throws
/// ContentTypeError if the shape, values and names of the table at `path` suggest samples in rows.
bool has_samples_in_rows(CountTable& table, const std::string& path, const ReadOptions& options);

/// Swaps rows and columns. The annotations of the rows become those of the samples.
void transpose_table(CountTable& table, const std::string& path, unsigned threads);

/// Corrects the columns that their names misclassify. It restores a skipped column that correlates with the samples,
/// such as a sample named GC, and skips a column of ids or row sums with an unrecognised name.
void reclassify_columns(CountTable& table);

/// Restores the columns that were skipped by name in a table with samples in rows, since a gene can have any name.
void restore_features(CountTable& table);

/// Converts the skipped column `name` to a sample. Returns false if it does not exist or does not hold counts.
bool restore_sample(CountTable& table, const std::string& name);

/// Returns the ascending indices of the columns that hold numeric ids or coordinates. Their values are nearly all
/// distinct and correlate with no sample. In a panel of highly expressed genes a sample can have both properties, so
/// there the values must also be sorted or much larger than the counts.
std::vector<std::size_t> find_identifier_columns(CountView counts);

/// Returns false if `heading` contains a digit, as most sample names do. Such a column stays a sample, because a sample
/// resembles ids in a table that was filtered to the top genes of that sample.
bool can_be_id_heading(std::string_view heading);

/// STAR and the GDC count each sample without regard to strand, and on each strand. This keeps those three columns
/// of `table` in the order of `Strand`, and sets `table.strand_reads`.
void order_strand_columns(CountTable& table, const std::string& path);

struct SampleStrands {
    std::string name;
    StrandReads reads;
};

/// Returns the `requested` strand, or else infers one strand for all `samples` and reports it in `messages`.
Strand choose_strand(std::span<const SampleStrands> samples, std::optional<Strand> requested, LogMessages& messages);

/// Returns the table at `paths[index]`.
using TableReader = std::function<CountTable(std::size_t index, const ReadOptions& options)>;

/// Joins the samples of the tables at `paths` by feature id.
CountTable join_tables(std::span<const std::string> paths, const TableReader& read_table, const ReadOptions& options);

}  // namespace iloo::input
