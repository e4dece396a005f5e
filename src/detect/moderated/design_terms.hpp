#pragma once

#include <vector>

#include "iloo/model.hpp"

namespace iloo::moderated {

/// A column of the design matrix, with a value for each fitted sample. Its coefficient is a random effect.
struct DesignColumn {
    float Component::* variance;
    std::vector<float> values;
};

/// The groups and covariates as random-effect terms of the covariance.
struct DesignTerms {
    float Component::* block_variance = nullptr;  ///< Null if there are no blocks.
    std::vector<DesignColumn> columns;
};

/// Builds the terms, and sets the labelings and components of `model`. Appends a warning for each singleton group, and
/// for each covariate that is unusable or has missing values.
DesignTerms make_terms(const Design& design, ModeratedModel& model, std::vector<Warning>& warnings);

}  // namespace iloo::moderated
