#pragma once

#include <span>
#include <vector>

#include "iloo/design.hpp"
#include "iloo/moderated_model.hpp"

namespace iloo::stats {

using moderated::Labeling;

/// Returns the number of samples whose level has at least 2 samples.
std::size_t count_replicated_samples(const Labeling& labeling);

/// Numbers the distinct keys from 0, in the order of their first appearance.
Labeling make_labeling(const std::vector<std::size_t>& keys);

/// Labels `samples` by their groups.
Labeling encode_groups(const Design& design, std::span<const std::size_t> samples);

/// Labels `samples` by `covariate`. A missing label could have any value, so each one is a separate level.
Labeling encode_labels(const Covariate& covariate, std::span<const std::size_t> samples);

/// Returns the column that is 1 for the samples of `level`, and 0 for the others.
std::vector<float> make_indicator(const Labeling& labeling, std::size_t level);

/// Returns the columns weights[k - 1] cos(π k rank / n) for k = 1, 2, 3, with mid-ranks. They model a smooth effect
/// that is independent of the covariate's unit and skewness. A missing value gets 0, the column mean. The result is
/// empty unless the covariate has at least 3 distinct numbers.
std::vector<std::vector<float>> encode_numbers(const Covariate& covariate, std::span<const std::size_t> samples);

}  // namespace iloo::stats
