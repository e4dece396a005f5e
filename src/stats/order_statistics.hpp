#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace iloo::stats {

/// The ratio of a normal variable's standard deviation to its median absolute deviation.
inline constexpr float mad_to_deviation = 1.4826F;
/// The median of a chi-squared variable with one degree of freedom.
inline constexpr float median_of_squared_normal = 0.455F;

/// Selects order statistics several times faster than std::nth_element, whose branches are mispredicted. It does not
/// modify `values`, and reuses its scratch buffer between calls. `values` must be finite and not empty.
template <class Real>
class RankSelector {
public:
    /// Returns the element that would have the zero-based index `rank` after sorting.
    Real at(std::span<const Real> values, std::size_t rank);
    /// Returns the elements with the ranks `rank` and `rank` + 1, or the maximum twice if `rank` is the last.
    std::pair<Real, Real> select_pair(std::span<const Real> values, std::size_t rank);
    /// Returns R's quantile of type 7, which interpolates linearly at the rank (size - 1) * probability.
    Real quantile(std::span<const Real> values, double probability);
    Real median(std::span<const Real> values) { return quantile(values, 0.5); }

private:
    std::vector<Real> scratch_;
};

template <class Real>
Real RankSelector<Real>::quantile(std::span<const Real> values, double probability) {
    const double position = static_cast<double>(values.size() - 1) * probability;
    const auto rank = static_cast<std::size_t>(position);
    const auto fraction = static_cast<Real>(position - static_cast<double>(rank));
    if (fraction == 0) return at(values, rank);
    const auto [low, high] = select_pair(values, rank);
    return low == high ? low : (1 - fraction) * low + fraction * high;
}

extern template class RankSelector<float>;
extern template class RankSelector<double>;

inline double median(std::span<const double> values) { return RankSelector<double>().median(values); }

}  // namespace iloo::stats
