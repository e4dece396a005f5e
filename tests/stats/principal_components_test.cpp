#include "stats/principal_components.hpp"

#include <gtest/gtest.h>

#include <random>

namespace iloo::stats {
namespace {

TEST(PrincipalComponents, MatchEigenInR) {
    const Eigen::MatrixXf values{{2, 0, 1, -4}, {-1, 3, 1, 1}, {-1, -3, -2, 3}};
    const auto [eigenvalues, vectors] = compute_principal_components(values, 2, 1);
    EXPECT_TRUE(eigenvalues.isApprox(Eigen::Vector2f(38.148892F, 17.851108F), 1e-5F));
    EXPECT_NEAR(std::abs(vectors.col(0).dot(Eigen::Vector3f(0.669543F, 0.069930F, -0.739474F))), 1, 1e-5);
}

TEST(PrincipalComponents, SubspaceIterationFindsAStrongFactorOnAnyThreadCount) {
    std::mt19937 random(1);
    const auto draw_matrix = [&](Eigen::Index rows, Eigen::Index columns) -> Eigen::MatrixXf {
        return Eigen::MatrixXf::NullaryExpr(rows, columns, [&] { return std::normal_distribution<float>()(random); });
    };
    const Eigen::MatrixXf scores = draw_matrix(150, 1), loadings = draw_matrix(1, 400);
    const Eigen::MatrixXf values = scores * loadings + 0.1F * draw_matrix(150, 400);
    const PrincipalComponents components = compute_principal_components(values, 3, 1);
    EXPECT_NEAR(components.eigenvalues[0] / (scores.squaredNorm() * loadings.squaredNorm()), 1, 0.01);
    EXPECT_NEAR(std::abs(components.vectors.col(0).dot(scores.col(0).normalized())), 1, 1e-3);
    EXPECT_EQ(compute_principal_components(values, 3, 3).vectors, components.vectors);
}

}  // namespace
}  // namespace iloo::stats
