#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <numeric>

#include "iloo/clean.hpp"
#include "support.hpp"

// These tests run the moderated method on studies with groups and covariates.

namespace iloo {
namespace {

struct Study {
    test::Rows rows;
    std::string groups;  ///< Character j is the label of sample j, here and in `donors`.
    std::string donors;
    bool has_donor_covariate = true;

    Dataset build_dataset() const {
        Dataset data = test::to_dataset(rows);
        test::add_column(data, "group", groups);
        test::add_column(data, "donor", donors);
        return data;
    }
    Analysis run_analysis() const {
        const Dataset data = build_dataset();
        return analyse(
            data,
            make_design(data.samples, {{"group"}, std::vector<std::string>(has_donor_covariate ? 1 : 0, "donor")}),
            {.threads = 2});
    }
};

/// Draws a study without outliers. 30% of the features have a group effect, with a standard deviation of up to 3 on the
/// log scale, and all have a donor effect.
Study draw_study(test::RandomGenerator& random, std::string groups, std::string donors, std::size_t feature_count,
                 double dispersion) {
    Study study{test::Rows(feature_count), std::move(groups), std::move(donors)};
    const std::vector<double> size_factors = random.draw_size_factors(study.groups.size(), 4);
    for (auto& row : study.rows) {
        const double mean = std::exp(random.draw_normal(4, 2)),
                     feature_dispersion = dispersion * std::exp(random.draw_normal(0, 0.5));
        const double group_effect_sd = random.draw_bernoulli(0.7) ? 0 : random.draw_log_uniform(0.2, 3);
        const double donor_effect_sd = random.draw_bernoulli(0.9) ? 0.3 : 1.5;
        std::map<char, double> effects;
        for (std::size_t j = 0; j < size_factors.size(); ++j) {
            const double log_ratio =
                effects.emplace(study.groups[j], random.draw_normal() * group_effect_sd).first->second +
                effects.emplace(study.donors[j], random.draw_normal() * donor_effect_sd).first->second;
            row.push_back(random.draw_count(mean * size_factors[j] * std::exp(log_ratio), feature_dispersion));
        }
    }
    return study;
}

void add_sample(Study& study, std::size_t source_sample, const std::function<Count(Count)>& transform_count) {
    for (auto& row : study.rows) row.push_back(transform_count(row[source_sample]));
    study.groups += study.groups[source_sample];
    study.donors += study.donors[source_sample];
}

Study draw_edge_case_study(test::RandomGenerator& random) {
    std::string groups, donors;
    const bool is_paired = random.draw_bernoulli(0.4);
    const std::size_t pair_count = 3 + random.draw_index(6);
    for (char group = 'a', last_group = static_cast<char>('b' + random.draw_index(3)); group <= last_group; ++group) {
        const std::size_t group_size =
            is_paired ? pair_count : (group == 'a' ? 2 : 1) + random.draw_index(random.draw_bernoulli(0.5) ? 2 : 12);
        for (std::size_t j = 0; j < group_size; ++j) {
            groups += group;
            donors += static_cast<char>('A' + (is_paired ? j : 0));
        }
    }
    Study study =
        draw_study(random, groups, donors, 1500,
                   random.draw_bernoulli(0.25) ? random.draw_uniform(1, 3) : random.draw_log_uniform(0.01, 0.3));
    study.has_donor_covariate = random.draw_bernoulli(0.6);
    if (random.draw_bernoulli(0.4))
        add_sample(study, 0, [&](Count count) { return random.draw_count(count * 1e-3, 0); });
    if (random.draw_bernoulli(0.4)) add_sample(study, 1, [](Count count) { return count; });
    const double missing_fraction = random.draw_bernoulli(0.3) ? random.draw_uniform(0, 0.1) : 0;
    for (auto& row : study.rows) {
        for (Count& count : row) count = random.draw_bernoulli(missing_fraction) ? missing_count : count;
    }
    return study;
}

TEST(StudyDesign, HasFewFalsePositivesOnEdgeCaseDesigns) {
    constexpr std::size_t study_count = 60;
    std::size_t total_call_count = 0;
    for (std::uint64_t seed = 0; seed < study_count; ++seed) {
        test::RandomGenerator random(seed);
        const Study study = draw_edge_case_study(random);
        const std::size_t call_count = study.run_analysis().results.outliers.size();
        EXPECT_LE(call_count, 8U) << "seed " << seed << ": " << study.groups << " " << study.donors << " "
                                  << study.has_donor_covariate;
        total_call_count += call_count;
    }
    EXPECT_LT(total_call_count, study_count);
}

std::vector<Outlier> find_calls_from(const Study& study, std::size_t first_feature) {
    std::vector<Outlier> outliers = study.run_analysis().results.outliers;
    std::erase_if(outliers, [&](Outlier outlier) { return outlier.feature < first_feature; });
    return outliers;
}

/// Adds a feature with mean `selected_mean` where `is_selected` is true and `other_mean` elsewhere, scaled by depth.
void add_feature(test::RandomGenerator& random, Study& study, double selected_mean, double other_mean,
                 const std::function<bool(std::size_t)>& is_selected) {
    std::vector<double> log_depths(study.groups.size());
    for (const auto& row : std::span(study.rows).first(1000)) {
        for (std::size_t j = 0; j < row.size(); ++j) log_depths[j] += std::log(row[j] + 1.0) / 1000;
    }
    auto& row = study.rows.emplace_back();
    for (std::size_t j = 0; j < log_depths.size(); ++j)
        row.push_back(random.draw_count(
            (is_selected(j) ? selected_mean : other_mean) * std::exp(log_depths[j] - log_depths[0]), 0.01));
}

TEST(StudyDesign, DoesNotCallGroupSpecificExpression) {
    test::RandomGenerator random(31);
    for (const std::size_t group_size : {1, 2, 3}) {
        std::string groups(group_size, 'a');
        for (char group = 'b'; group <= 't'; ++group) groups.append(3, group);
        Study study = draw_study(random, groups, std::string(groups.size(), 'A'), 1000, 0.03);
        for (const auto& [selected_mean, other_mean] :
             {std::pair(0.0, 900.0), {900.0, 0.0}, {3000.0, 500.0}, {100.0, 500.0}}) {
            add_feature(random, study, selected_mean, other_mean, [&](std::size_t j) { return j < group_size; });
        }
        EXPECT_EQ(find_calls_from(study, 1000), std::vector<Outlier>()) << group_size;
    }
}

TEST(StudyDesign, DoesNotCallDonorEffectsWithOrWithoutCovariate) {
    test::RandomGenerator random(32);
    for (const std::size_t pair_count : {4, 8, 25, 60}) {
        std::string donors(pair_count, ' ');
        std::iota(donors.begin(), donors.end(), '!');
        Study study = draw_study(random, std::string(pair_count, 'a') + std::string(pair_count, 'b'), donors + donors,
                                 2000, 0.03);
        for (const auto& [selected_mean, other_mean] : {std::pair(0.0, 900.0), {900.0, 0.0}, {900.0, 2.0}}) {
            add_feature(random, study, selected_mean, other_mean, [&](std::size_t j) { return j % pair_count == 1; });
        }
        add_feature(random, study, 30'000, 900, [](std::size_t j) { return j == 2; });
        for (const bool has_donor_covariate : {true, false}) {
            study.has_donor_covariate = has_donor_covariate;
            EXPECT_EQ(find_calls_from(study, 2000), (std::vector<Outlier>{{2003, 2, Direction::high}}))
                << pair_count << " " << has_donor_covariate;
        }
    }
}

TEST(StudyDesign, CallsOneOfTwoReplicatesOnlyIfIdentifiable) {
    test::RandomGenerator random(33);
    Study study = draw_study(random, "aabb", "AAAA", 3000, 0.02);
    add_feature(random, study, 20'000, 1000, [](std::size_t j) { return j == 1; });
    add_feature(random, study, 30, 1000, [](std::size_t j) { return j == 2; });
    add_feature(random, study, 10, 2000, [](std::size_t j) { return j < 2; });
    study.rows.back()[3] *= 30;
    const Analysis analysis = study.run_analysis();
    const test::Rows cleaned = test::to_rows(clean(study.build_dataset(), analysis));
    EXPECT_EQ(analysis.results.get_outliers(3000).front().sample, 1U);
    EXPECT_EQ(analysis.results.get_outliers(3001).front().sample, 2U);
    EXPECT_NEAR(cleaned[3000][1], study.rows[3000][1] / 20.0, study.rows[3000][1] / 50.0);
    EXPECT_NEAR(cleaned[3001][2], study.rows[3002][2] / 2.0, study.rows[3002][2] / 5.0);
    // In feature 3002, group a is far from both counts of group b, so the outlier is not identifiable.
    EXPECT_EQ(cleaned[3002], study.rows[3002]);
}

TEST(StudyDesign, IsInvariantToSampleAndFeatureOrder) {
    for (const std::size_t group_size : {3, 90}) {
        test::RandomGenerator random(34);
        Study study = draw_study(random, std::string(group_size, 'a') + std::string(group_size, 'b'),
                                 std::string(2 * group_size, 'A'), group_size == 3 ? 9000 : 1200, 0.05);
        for (auto& row : study.rows) row[random.draw_index(row.size())] *= random.draw_bernoulli(0.1) ? 8 : 1;
        const Analysis original = study.run_analysis();
        std::ranges::reverse(study.rows);
        for (auto& row : study.rows) std::ranges::reverse(row);
        std::ranges::reverse(study.groups);
        std::vector<Outlier> reversed_outliers = study.run_analysis().results.outliers;
        for (auto& [feature, sample, direction] : reversed_outliers) {
            feature = static_cast<std::uint32_t>(study.rows.size() - 1 - feature);
            sample = static_cast<std::uint32_t>(2 * group_size - 1 - sample);
        }
        std::ranges::sort(reversed_outliers);
        EXPECT_GT(reversed_outliers.size(), 50U);
        EXPECT_EQ(reversed_outliers, original.results.outliers);
    }
}

}  // namespace
}  // namespace iloo
