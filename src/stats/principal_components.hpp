#pragma once

#include <Eigen/Core>

#include "core/parallel.hpp"

namespace iloo::stats {

/// The number of parts is fixed, so that the rounding of a sum over them is independent of the thread count.
inline Blocks partition_columns(Eigen::Index column_count) {
    constexpr std::size_t part_count = 8;
    return {static_cast<std::size_t>(column_count),
            std::max<std::size_t>(1, (static_cast<std::size_t>(column_count) + part_count - 1) / part_count)};
}

/// Returns the sum of `term(first, size)` over the parts of `column_count` columns.
template <class Term>
auto sum_over_parts(Eigen::Index column_count, unsigned threads, Term term) {
    const Blocks blocks = partition_columns(column_count);
    std::vector<decltype(term(0, 0))> sums(blocks.count());
    parallel_for(blocks, threads, [&](Block part) {
        sums[part.index] = term(static_cast<Eigen::Index>(part.begin), static_cast<Eigen::Index>(part.size()));
    });
    for (std::size_t i = 1; i < sums.size(); ++i) sums.front() += sums[i];
    return sums.front();
}

template <class Term>
Eigen::MatrixXf sum_over_columns(const Eigen::Ref<const Eigen::MatrixXf>& values, unsigned threads, Term term) {
    return sum_over_parts(values.cols(), threads, [&](Eigen::Index first, Eigen::Index size) -> Eigen::MatrixXf {
        return term(values.middleCols(first, size));
    });
}

/// Returns values * valuesᵀ, with only the lower triangle filled.
inline Eigen::MatrixXf compute_gram(const Eigen::Ref<const Eigen::MatrixXf>& values) {
    Eigen::MatrixXf gram = Eigen::MatrixXf::Zero(values.rows(), values.rows());
    gram.selfadjointView<Eigen::Lower>().rankUpdate(values);
    return gram;
}

struct PrincipalComponents {
    Eigen::VectorXf eigenvalues;  ///< In descending order.
    Eigen::MatrixXf vectors;      ///< The unit eigenvector of each eigenvalue, as a column.
};

/// Returns the leading `max_size` eigenpairs of values * valuesᵀ, which is the PCA of a centered matrix. They are exact
/// for up to max(128, `max_size` + 12) rows, and otherwise approximated by subspace iteration (Halko et al. 2011).
PrincipalComponents compute_principal_components(const Eigen::Ref<const Eigen::MatrixXf>& values, Eigen::Index max_size,
                                                 unsigned threads);

}  // namespace iloo::stats
