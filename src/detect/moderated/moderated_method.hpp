#pragma once

#include <span>

#include "iloo/describe.hpp"
#include "stats/feature_survey.hpp"

// The moderated method: one model of the whole study, and a leave-one-out p-value for each count.

namespace iloo::moderated {

ModeratedModel fit_model(CountView counts, const FeatureSurvey& survey, Design design, const Diagnosis& diagnosis,
                         const Options& options, std::vector<Warning>& warnings);

/// Tests `results.features`, and sets the outliers, the q-values and each sample's number of tested counts.
void test_features(const ModeratedModel& model, CountView counts, const Options& options, Results& results);

/// Completes `statistics`, whose entries have their sample and count set and are sorted by sample.
void describe_feature(const ModeratedModel& model, const QValues& q_values, std::span<const Count> row,
                      std::span<CountStatistics> statistics);

std::optional<FeatureEstimate> estimate_dispersion(const ModeratedModel& model, std::span<const Count> row);

}  // namespace iloo::moderated
