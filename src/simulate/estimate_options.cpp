#include "core/indices.hpp"
#include "iloo/model.hpp"
#include "iloo/simulate_counts.hpp"

namespace iloo {

SimulationOptions estimate_options(const Dataset& data, const Design& design, SimulationOptions options) {
    const Model model = fit_model(data, design, diagnose(data, design, options.threads),
                                  {.method = Method::moderated, .factors = false, .threads = options.threads});
    const auto estimates =
        estimate_dispersions(model, data, make_indices(data.counts.feature_count()), options.threads);
    options.means.clear();
    options.dispersions.clear();
    for (const FeatureEstimate& estimate : estimates) {
        options.means.push_back(estimate.mean);
        options.dispersions.push_back(estimate.dispersion);
    }
    const auto& parameters = std::get<ModeratedModel>(model.parameters);
    options.size_factors.clear();
    for (const std::size_t sample : parameters.fitted_samples)
        options.size_factors.push_back(parameters.size_factors[sample]);
    options.features = estimates.size();
    options.dispersion_per = DispersionPer::feature;
    return options;
}

}  // namespace iloo
