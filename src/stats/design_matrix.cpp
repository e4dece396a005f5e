#include "stats/design_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>

namespace iloo::stats {

std::size_t count_replicated_samples(const Labeling& labeling) {
    return labeling.level_indices.size() - static_cast<std::size_t>(std::ranges::count(labeling.sizes, 1U));
}

Labeling make_labeling(const std::vector<std::size_t>& keys) {
    Labeling labeling;
    std::map<std::size_t, std::uint32_t> levels;
    for (const std::size_t key : keys) {
        const std::uint32_t level = levels.emplace(key, static_cast<std::uint32_t>(levels.size())).first->second;
        labeling.level_indices.push_back(level);
        labeling.sizes.resize(levels.size());
        ++labeling.sizes[level];
    }
    return labeling;
}

Labeling encode_groups(const Design& design, std::span<const std::size_t> samples) {
    const auto get_group = [&](std::size_t sample) { return design.group_indices[sample]; };
    return make_labeling({std::from_range, samples | std::views::transform(get_group)});
}

Labeling encode_labels(const Covariate& covariate, std::span<const std::size_t> samples) {
    const auto get_key = [&](std::size_t sample) { return covariate.labels[sample].value_or(SIZE_MAX - sample); };
    return make_labeling({std::from_range, samples | std::views::transform(get_key)});
}

std::vector<float> make_indicator(const Labeling& labeling, std::size_t level) {
    const auto to_indicator = [&](std::size_t sample_level) { return sample_level == level ? 1.0F : 0.0F; };
    return {std::from_range, labeling.level_indices | std::views::transform(to_indicator)};
}

std::vector<std::vector<float>> encode_numbers(const Covariate& covariate, std::span<const std::size_t> samples) {
    constexpr std::array weights = {1.2, 0.6, 0.35};
    const std::vector<double>& numbers = covariate.numbers;
    std::vector<double> sorted;
    for (const std::size_t sample : samples) {
        if (!numbers.empty() && !std::isnan(numbers[sample])) sorted.push_back(numbers[sample]);
    }
    std::ranges::sort(sorted);
    if (sorted.empty() || *std::ranges::upper_bound(sorted.begin(), sorted.end() - 1, sorted.front()) == sorted.back())
        return {};
    std::vector<std::vector<float>> columns(weights.size());
    for (const std::size_t sample : samples) {
        const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), numbers[sample]);
        const auto twice_rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
        for (std::size_t k = 0; k < weights.size(); ++k) {
            const double angle =
                std::numbers::pi * static_cast<double>(k + 1) * twice_rank / static_cast<double>(2 * sorted.size());
            columns[k].push_back(std::isnan(numbers[sample]) ? 0 : static_cast<float>(weights[k] * std::cos(angle)));
        }
    }
    return columns;
}

}  // namespace iloo::stats
