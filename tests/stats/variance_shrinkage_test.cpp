#include "stats/variance_shrinkage.hpp"

#include <gtest/gtest.h>

#include <random>

#include "stats/variance_trend.hpp"

namespace iloo::stats {
namespace {

TEST(VarianceShrinkage, MatchesLimma) {
    // limma:::.squeezeVar(var = 0.5, df = 3, var.prior = 0.2, df.prior = 4)
    EXPECT_FLOAT_EQ(shrink_variance(3 * 0.5F, 3, 0.2F, 4), 0.32857143F);
}

TEST(VarianceShrinkage, RecoversASimulatedPrior) {
    constexpr float prior_df = 8, prior_variance = 0.3F, df = 20;
    std::mt19937 random(1);
    std::vector<NormalLikelihoods> features;
    for (const float limit : stratum_limits) {
        for (std::size_t i = 0; i < max_features_per_stratum; ++i) {
            const float variance = prior_variance * prior_df / std::chi_squared_distribution(prior_df)(random);
            LikelihoodTerms& terms = features.emplace_back(to_log_count(1.1F * limit, 1), df).terms;
            terms.squares[0].fill(variance * std::chi_squared_distribution(df)(random));
            terms.log_factors[1].fill(-1e30F);
        }
    }
    std::vector strata(stratum_count, make_default_stratum());
    fit_variance_priors(features, std::vector<float>(trend_point_count, 1), 21, 0.05F, strata, 2);
    EXPECT_NEAR(strata[4].degrees_of_freedom, prior_df, 0.8);
    EXPECT_NEAR(strata[4].prior_variances[0], prior_variance, 0.025);
}

TEST(VarianceTrend, RecoversAConstantDispersion) {
    std::vector<MeanAndVariance> features;
    for (int i = 0; i < 1000; ++i) {
        const float log_count = 1 + static_cast<float>(i) / 125, count = std::exp(log_count) - 1.5F;
        features.push_back({log_count, (0.2F * count * count + count) / std::exp(2 * log_count)});
    }
    const VarianceTrend trend = fit_variance_trend(features, 1);
    EXPECT_NEAR(trend.strata[4].dispersion, 0.2, 0.002);
    EXPECT_NEAR(interpolate_variance_trend(trend.variances, features[500].mean_log_count), features[500].variance,
                0.002);
}

}  // namespace
}  // namespace iloo::stats
