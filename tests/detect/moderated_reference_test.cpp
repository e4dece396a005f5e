#include <gtest/gtest.h>

#include "detect/moderated/feature_p_values.hpp"
#include "detect/moderated/learn/training_pass.hpp"
#include "reference/count_tail.hpp"
#include "reference/normal_model.hpp"
#include "stats/variance_shrinkage.hpp"
#include "stats/variance_trend.hpp"
#include "support.hpp"

namespace iloo::moderated {
namespace {

/// A model with random parameters, in the library's representation (`optimized`) and as dense matrices (`dense`).
struct RandomModel {
    RandomModel(test::RandomGenerator& random, const std::string& groups, const std::string& donors, int factor_count) {
        const auto sample_count = std::ssize(groups);
        Dataset data = test::to_dataset({std::vector<Count>(groups.size())});
        test::add_column(data, "group", groups);
        test::add_column(data, "donor", donors);
        std::vector<float> noise_variances;
        std::vector<std::vector<float>> loadings(factor_count);
        for (std::size_t j = 0; j < groups.size(); ++j) {
            optimized.fitted_samples.push_back(j);
            optimized.size_factors.push_back(static_cast<float>(random.draw_log_uniform(0.5, 2)));
            optimized.box_cox_offsets.push_back(static_cast<float>(random.draw_uniform(0, 0.1)));
            noise_variances.push_back(static_cast<float>(random.draw_log_uniform(0.5, 3)));
            for (auto& factor : loadings) factor.push_back(static_cast<float>(random.draw_normal()));
        }
        optimized.trend.fill(std::vector<float>(groups.size()));
        optimized.inverse_df_offsets.fill(std::vector<float>(groups.size()));
        optimized.low_count_inflation_factors.assign(groups.size(), 1);
        std::vector<Warning> warnings;
        const DesignTerms terms = make_terms(make_design(data.samples, {{"group"}, {"donor"}}), optimized, warnings);
        set_columns(optimized, terms, loadings);
        optimized.strata.assign(stratum_count, make_default_stratum());
        optimized.outlier_fraction = 0.05F;
        optimized.variance_trend.assign(trend_point_count, 0.05F);
        Stratum& stratum = optimized.strata.front();
        stratum.precision = invert_covariances(optimized, terms, noise_variances, 1);
        dense = {{}, stratum.degrees_of_freedom, 0.05};
        for (std::size_t c = 0; c < component_count; ++c) {
            stratum.log_weights[c] = static_cast<float>(random.draw_uniform(-5, 0));
            stratum.prior_variances[c] = static_cast<float>(random.draw_log_uniform(0.7, 1.4));
            const Component component = optimized.components[c];
            const Eigen::MatrixXd covariance =
                Eigen::MatrixXd::NullaryExpr(sample_count, sample_count, [&](Eigen::Index i, Eigen::Index j) {
                    double sum = (i == j ? noise_variances[i] : 0.0) + (groups[i] == groups[j] ? component.groups : 0) +
                                 (donors[i] == donors[j] ? component.covariates : 0);
                    for (const auto& factor : loadings) sum += double{component.factors} * factor[i] * factor[j];
                    return sum;
                });
            dense.components.push_back({covariance, stratum.log_weights[c], stratum.prior_variances[c]});
        }
        optimized.strata.assign(stratum_count, Stratum(stratum));
    }

    /// Returns the normalized log counts of `row` minus the first of them, since the model has a free intercept.
    Eigen::VectorXd compute_log_ratios(const std::vector<Count>& row) const {
        Eigen::VectorXd values = Eigen::VectorXd::NullaryExpr(std::ssize(row), [&](Eigen::Index j) {
            return std::log(row[j] / double{optimized.size_factors[j]} + 1.5);
        });
        return values.array() - values[0];
    }

    ModeratedModel optimized;
    reference::NormalModel dense;
};

std::vector<Count> draw_row(test::RandomGenerator& random, const ModeratedModel& model, const std::string& groups) {
    const double mean = random.draw_log_uniform(3e3, 1e5),
                 effect = random.draw_bernoulli(0.5) ? 1 : random.draw_log_uniform(0.1, 10);
    std::vector<Count> row;
    row.reserve(groups.size());
    for (std::size_t j = 0; j < groups.size(); ++j)
        row.push_back(random.draw_count(mean * model.size_factors[j] * (groups[j] == 'a' ? effect : 1), 0.05));
    return row;
}

TEST(FeatureFit, MatchesDenseReferenceImplementation) {
    test::RandomGenerator random(9);
    const std::vector<std::tuple<std::string, std::string, int>> designs = {
        {"aaa", "xxx", 1},
        {"abab", "xxxx", 0},
        {"aaabbb", "xyzxyz", 2},
        {"abcabcabcabcc", "xxxxyyyyzzzzz", 5},
        {std::string(20, 'a') + std::string(20, 'b'), "abcdefghijklmnopqrstabcdefghijklmnopqrst", 9}};
    int significant_count = 0;
    for (const auto& [groups, donors, factor_count] : designs) {
        RandomModel model(random, groups, donors, factor_count);
        // Keep only the labeling by block. It leaves one test for shared effects, which seldom applies.
        model.optimized.labelings.resize(model.optimized.has_blocks ? 1 : 0);
        FeatureFit fit;
        for (int trial = 0; trial < 40; ++trial) {
            std::vector<Count> row = draw_row(random, model.optimized, groups);
            const auto target_index = static_cast<int>(random.draw_index(row.size()));
            row[target_index] = static_cast<Count>(row[target_index] * random.draw_log_uniform(0.05, 20));
            ASSERT_TRUE(fit.load(model.optimized, row, model.optimized.fitted_samples));
            CountTest actual{static_cast<std::uint32_t>(target_index)};
            CountTester().test_counts(fit, {&actual, 1});
            const auto conditionals =
                reference::compute_conditionals(model.dense, model.compute_log_ratios(row), target_index,
                                                reference::make_indices_except(std::ssize(row), {target_index}));
            const double box_cox_lambda =
                model.optimized.strata[0].box_cox_lambda + model.optimized.box_cox_offsets[target_index];
            const double expected = std::log(reference::compute_normal_p_value(
                conditionals, box_cox_lambda, static_cast<double>(row.size()) - 2 + model.dense.degrees_of_freedom));
            SCOPED_TRACE(testing::Message()
                         << groups << ", sample " << target_index << " of " << testing::PrintToString(row));
            ASSERT_NEAR(actual.residual, reference::compute_mean_residual(conditionals), 2e-3);
            ASSERT_NEAR(actual.log_p, expected, 0.05 - 0.01 * expected);
            significant_count += expected < -7 ? 1 : 0;
        }
    }
    EXPECT_GT(significant_count, 30);
}

TEST(FeatureFit, PredictionIgnoresRemovedAndMissingCounts) {
    test::RandomGenerator random(10);
    const std::string groups = "aaaaaabbbbbb";
    const RandomModel model(random, groups, "xyzxyzxyzxyz", 2);
    FeatureTester tester;
    TestedFeature result;
    for (int trial = 0; trial < 40; ++trial) {
        std::vector<Count> row = draw_row(random, model.optimized, groups);
        row[3] *= 300;
        const auto conditionals = reference::compute_conditionals(model.dense, model.compute_log_ratios(row), 3,
                                                                  reference::make_indices_except(12, {3, 8}));
        row[8] = missing_count;
        ASSERT_TRUE(tester.test_feature(model.optimized, row, model.optimized.fitted_samples, result));
        ASSERT_TRUE(result.fit.is_removed(3));
        EXPECT_NEAR(std::ranges::find(result.tests, 3U, &CountTest::index)->residual,
                    reference::compute_mean_residual(conditionals), 0.1);
    }
}

TEST(CountBound, MatchesReferenceImplementation) {
    test::RandomGenerator random(8);
    const PerDispersion prior = make_default_dispersion_prior();
    int significant_count = 0;
    for (const std::size_t sample_count : {3, 4, 6, 12, 40, 150}) {
        const RandomModel model(random, std::string(sample_count, 'a'), std::string(sample_count, 'x'), 0);
        const auto& size_factors = model.optimized.size_factors;
        FeatureFit fit;
        CountBound bound;
        for (int trial = 0; trial < 25; ++trial) {
            const double mean = random.draw_log_uniform(0.05, 1.5), dispersion = random.draw_log_uniform(0.02, 3);
            std::vector<Count> row{static_cast<Count>(random.draw_log_uniform(5, 60))};
            std::vector<reference::Observation> other_counts;
            for (std::size_t j = 1; j < sample_count; ++j) {
                row.push_back(random.draw_count(mean * size_factors[j], dispersion));
                other_counts.push_back({static_cast<double>(row[j]), size_factors[j]});
            }
            ASSERT_TRUE(fit.load(model.optimized, row, model.optimized.fitted_samples));
            // Index 1 is also a candidate, so `apply` must restore its count to the counts that predict index 0.
            std::array tests = {CountTest{.index = 0, .residual = 2, .log_p = -1e4},
                                CountTest{.index = 1, .residual = 1, .log_p = -1e4}};
            bound.apply(fit, prior, tests);
            const double expected = std::log(reference::compute_count_p_value(
                {static_cast<double>(row[0]), size_factors[0]}, other_counts, true, dispersion_grid, prior));
            EXPECT_NEAR(tests[0].log_p, expected, 0.15 - 0.05 * expected) << testing::PrintToString(row);
            significant_count += expected < -7 ? 1 : 0;
        }
    }
    EXPECT_GT(significant_count, 30);
}

}  // namespace
}  // namespace iloo::moderated
