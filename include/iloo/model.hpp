#pragma once

#include <variant>
#include <vector>

#include "iloo/diagnosis.hpp"
#include "iloo/moderated_model.hpp"
#include "iloo/options.hpp"
#include "iloo/reference.hpp"

namespace iloo {

/// A part of the model that the data could not support.
struct Warning {
    enum class Kind {
        no_factors,   ///< Too few features are well expressed to estimate hidden factors.
        fixed_prior,  ///< Too few features have reads to estimate a prior.
        /// `index` is the only usable sample of its group, and none of its counts is called.
        singleton_group,
        // For the remaining kinds, `index` is a covariate. Only an incomplete covariate stays in the model.
        constant_covariate,
        confounded_covariate,  ///< It partitions the samples as the groups do.
        unique_covariate,      ///< No two samples share a label.
        incomplete_covariate,
    };
    Kind kind;
    std::size_t index = 0;
};

/// The classic method estimates only each group's depth and size factors.
struct ClassicModel {
    std::vector<Scaling> scalings;  ///< For each group.
};

/// The fitted parameters of a study. It holds no reference to the counts.
struct Model {
    Design design;
    Normalization normalization = Normalization::none;
    std::vector<std::uint64_t> library_sizes;
    bool has_missing = false;
    std::variant<ClassicModel, ModeratedModel, ReferenceModel> parameters;
    std::vector<Warning> warnings;

    Method get_method() const {
        return std::holds_alternative<ClassicModel>(parameters) ? Method::classic : Method::moderated;
    }
    bool has_reference() const { return std::holds_alternative<ReferenceModel>(parameters); }
    /// Returns each sample's variance divided by that of the median sample, or of the cohort; NaN for a sample that is
    /// not tested. The result is empty for a classic model.
    std::vector<double> compute_variance_ratios() const;
    /// Returns the names of the covariates that the fit kept.
    std::vector<std::string> list_used_covariates() const;
};

/// The moderated method keeps the suspects of the diagnosis from biasing the fit; the classic one does not read it.
/// Throws DataError if the method cannot be used on this study.
Model fit_model(const Dataset& data, const Design& design, const Diagnosis& diagnosis, const Options& options = {});

/// The estimates for one feature, with its clear outliers removed.
struct FeatureEstimate {
    double mean;              ///< The mean count at the mean library size.
    double dispersion;        ///< The residual dispersion, given the design and the hidden factors.
    double prior_dispersion;  ///< The dispersion trend at `mean`.
};

/// Requires a moderated model. It skips untestable features, and returns nothing for a reference model.
std::vector<FeatureEstimate> estimate_dispersions(const Model& model, const Dataset& data,
                                                  std::span<const std::size_t> features, unsigned threads = 1);

}  // namespace iloo
