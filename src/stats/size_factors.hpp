#pragma once

#include <cmath>
#include <vector>

#include "stats/order_statistics.hpp"

namespace iloo::stats {

/// The median-of-ratios estimator of a size factor (Anders and Huber 2010). It reuses its buffers between samples.
template <class Real>
class MedianOfRatios {
public:
    /// Returns exp(median(log(get_ratio(i)))) over the features i < `feature_count`, where a ratio is the sample's
    /// count divided by a reference count. It skips ratios that are 0 or NaN, and returns `fallback` if all are.
    template <class Ratio>
    Real estimate(std::size_t feature_count, Ratio get_ratio, Real fallback = 1) {
        ratios_.resize(feature_count);
        std::size_t size = 0;
        for (std::size_t i = 0; i < feature_count; ++i) {
            const Real ratio = ratios_[size] = get_ratio(i);
            size += ratio > 0;
        }
        if (size == 0) return fallback;
        const auto [middle, next] = selector_.select_pair({ratios_.data(), size}, (size - 1) / 2);
        return size % 2 == 1 ? middle : std::sqrt(middle * next);
    }

private:
    std::vector<Real> ratios_;
    RankSelector<Real> selector_;
};

}  // namespace iloo::stats
