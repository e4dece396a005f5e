#include "stats/principal_components.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace iloo::stats {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;

constexpr Index max_exact_rows = 128;
constexpr Index oversampling_dimensions = 12;
constexpr int subspace_iterations = 2;

/// The iteration starts from the first columns, not from random vectors, so it is independent of the row order.
MatrixXf find_leading_subspace(const Eigen::Ref<const MatrixXf>& values, Index subspace_size, unsigned threads) {
    MatrixXf basis = values.leftCols(subspace_size);
    for (int iteration = 0; iteration < subspace_iterations; ++iteration) {
        const MatrixXf product = sum_over_columns(
            values, threads, [&](const auto& part) -> MatrixXf { return part * (part.transpose() * basis); });
        basis = product.householderQr().householderQ() * MatrixXf::Identity(values.rows(), subspace_size);
    }
    return basis;
}

}  // namespace

PrincipalComponents compute_principal_components(const Eigen::Ref<const MatrixXf>& values, Index max_size,
                                                 unsigned threads) {
    const Index subspace_size = max_size + oversampling_dimensions;
    const bool is_exact = values.rows() <= std::max(max_exact_rows, subspace_size);
    const MatrixXf basis = is_exact ? MatrixXf() : find_leading_subspace(values, subspace_size, threads);
    const Eigen::SelfAdjointEigenSolver<MatrixXf> solver(sum_over_columns(values, threads, [&](const auto& part) {
        return is_exact ? compute_gram(part) : compute_gram(basis.transpose() * part);
    }));
    const Index size = std::min(max_size, values.rows()), last = solver.eigenvalues().size() - 1;
    PrincipalComponents components{solver.eigenvalues().reverse().head(size), MatrixXf(values.rows(), size)};
    for (Index k = 0; k < size; ++k) {
        const auto vector = solver.eigenvectors().col(last - k);
        components.vectors.col(k) = is_exact ? Eigen::VectorXf(vector) : Eigen::VectorXf(basis * vector);
    }
    return components;
}

}  // namespace iloo::stats
