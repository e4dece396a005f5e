#pragma once

#include <mdspan>

#include "iloo/analysis.hpp"
#include "iloo/message.hpp"

// Whole matrices in the caller's memory, with features in rows and any strides: R's are column-major, and NumPy's are
// either.

namespace iloo {

template <class Value>
using MatrixView = std::mdspan<Value, std::dextents<std::size_t, 2>, std::layout_stride>;

struct ImportOptions {
    std::vector<std::string> feature_ids = {};   ///< By default feature1, feature2...
    std::vector<std::string> sample_names = {};  ///< By default sample1, sample2...
    bool round = false;                          ///< Whether to accept values that are almost never whole numbers.
    unsigned threads = 1;
};

struct ImportedCounts {
    Dataset data;
    std::vector<std::size_t> rows = {};  ///< For each feature, its row in the matrix. Rows of totals are not features.
    std::vector<Message> notes = {};
    std::vector<Message> warnings = {};
};

/// Copies `values`, rounds them half to even, and checks them as the counts of a file are checked. NaN is a missing
/// count, and so is the minimum of `std::int32_t`, which is R's NA. Throws DataError for a negative or too large value,
/// for normalised values such as TPM, and for an empty or repeated sample name. `Value` is double, float,
/// `std::int32_t` or `std::int64_t`.
template <class Value>
ImportedCounts import_counts(MatrixView<const Value> values, const ImportOptions& options = {});

/// The members of `CountStatistics` that make a matrix, and the weights of `compute_row_weights`.
enum class Statistic { is_outlier, expected, log2_fold_change, dispersion, p_value, q_value, z_score, weight };

struct MatrixRequest {
    Statistic statistic;
    MatrixView<double> values;
};

/// Fills each matrix, in one pass over the features. A value is NaN where the command line writes NA, and in the
/// features that were not tested, whose weights are 1. Under the classic method, `p_value` is the probability of the
/// count, and `q_value` and `z_score` are NaN. If `rows` is `ImportedCounts::rows`, the matrices have the shape of the
/// imported one, and its rows of totals are not written.
void fill_matrices(const Dataset& data, const Analysis& analysis, std::span<const MatrixRequest> requests,
                   unsigned threads = 1, std::span<const std::size_t> rows = {});

/// Returns one such matrix in row-major order.
std::vector<double> compute_matrix(const Dataset& data, const Analysis& analysis, Statistic statistic,
                                   unsigned threads = 1);

}  // namespace iloo
