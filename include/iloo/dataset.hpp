#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iloo/count_matrix.hpp"
#include "iloo/names.hpp"

namespace iloo {

enum class CellType { label, number };

/// Whether a cell holds no value: it is empty, NA, N/A, NaN, <NA> or a spreadsheet's error, in any letter case. The
/// words null, Na and Nan can name a genotype, a treatment or a person, so they are missing only in a numeric cell.
bool is_missing(std::string_view cell, CellType type = CellType::label);

/// A column of a feature table or a sample sheet, as unparsed text.
struct TextColumn {
    std::string name;
    Names values;
};

struct FeatureTable {
    std::string id_name = "feature";  ///< The heading of the ids.
    Names ids;
    std::vector<TextColumn> annotations;
    std::optional<std::size_t> name_column;  ///< The annotation that holds gene names.

    std::size_t size() const { return ids.size(); }
    /// Empty if no column holds gene names.
    std::string_view get_name(std::size_t feature) const {
        return name_column ? annotations[*name_column].values[feature] : std::string_view();
    }
};

struct SampleTable {
    std::vector<std::string> names;
    std::vector<TextColumn> columns;

    std::size_t size() const { return names.size(); }
    /// Returns the column with exactly this name. Throws ArgumentError if there is none.
    const Names& get_column(const std::string& name) const;
    std::vector<std::string> select_names(std::span<const std::size_t> samples) const;
};

/// A study in input order. The library identifies a feature by its row index and a sample by its column index.
struct Dataset {
    CountMatrix counts;
    FeatureTable features;
    SampleTable samples;

    /// Keeps the distinct indices in `kept`, in that order.
    void select_features(std::span<const std::size_t> kept);
    void select_samples(std::span<const std::size_t> kept, unsigned threads = 1);
    /// Sums the samples with equal `sum_names`, such as the lanes of a library. A sum is missing if any term is, and a
    /// cell of the sample table is empty if the terms differ in it. Throws DataError if a sum exceeds `max_count`.
    void sum_samples(std::span<const std::string> sum_names, unsigned threads = 1);
};

/// Names the rows feature1, feature2... and the columns sample1, sample2...
Dataset make_dataset(CountMatrix counts);

}  // namespace iloo
