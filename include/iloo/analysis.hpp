#pragma once

#include "iloo/results.hpp"

namespace iloo {

/// The complete result for a study. A function that takes it also takes the Dataset that was analysed.
struct Analysis {
    Diagnosis diagnosis;  ///< It has no samples if `Options::diagnoses` skipped it.
    Model model;
    Results results;

    Method get_method() const { return model.get_method(); }
    const Design& get_design() const { return model.design; }
    const Options& get_options() const { return results.options; }
    bool is_suspect(std::size_t sample) const {
        return !diagnosis.samples.empty() && diagnosis.samples[sample].is_suspect();
    }
};

/// Runs `diagnose`, `fit_model` and `find_outliers`.
Analysis analyse(const Dataset& data, const Design& design, const Options& options = {});

/// Matches the features of `data` to those of `reference`, and gives `data` the reference's gene names if it has none.
/// Throws DataError if too few features match.
ReferenceModel match_reference(const std::shared_ptr<const Reference>& reference, Dataset& data);

/// Tests each sample separately against a cohort; `model` is from `match_reference`. Of the options, only `features`,
/// `false_discovery_rate` and `threads` apply.
Analysis analyse(const Dataset& data, const Design& design, ReferenceModel model, const Options& options);

}  // namespace iloo
