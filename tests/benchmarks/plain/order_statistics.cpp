#include "stats/order_statistics.hpp"

#include <algorithm>

namespace iloo::stats {

template <class Real>
Real RankSelector<Real>::at(std::span<const Real> values, std::size_t rank) {
    scratch_.assign_range(values);
    std::ranges::nth_element(scratch_, scratch_.begin() + static_cast<std::ptrdiff_t>(rank));
    return scratch_[rank];
}

template <class Real>
std::pair<Real, Real> RankSelector<Real>::select_pair(std::span<const Real> values, std::size_t rank) {
    const Real first = at(values, rank);
    return {first, rank + 1 == values.size() ? first : std::ranges::min(std::span(scratch_).subspan(rank + 1))};
}

template class RankSelector<float>;
template class RankSelector<double>;

}  // namespace iloo::stats
