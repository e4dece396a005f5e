#pragma once

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/seed_seq.hpp>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <vector>

#include "iloo/count_matrix.hpp"

namespace iloo {

/// Uses Boost's distributions, since those of the standard library differ between platforms.
class RandomGenerator {
public:
    /// Each value of `stream` gives an independent sequence, so that threads need not share a generator.
    RandomGenerator(std::uint64_t seed, std::uint64_t stream) {
        boost::random::seed_seq sequence{seed & 0xFFFFFFFF, seed >> 32, stream & 0xFFFFFFFF, stream >> 32};
        engine_.seed(sequence);
    }

    double draw_uniform(double low, double high) { return low + (high - low) * boost::random::uniform_01<>()(engine_); }
    std::size_t draw_index(std::size_t size) {
        return boost::random::uniform_int_distribution<std::uint64_t>(0, size - 1)(engine_);
    }
    double draw_normal(double mean, double sd) { return boost::random::normal_distribution<>(mean, sd)(engine_); }
    /// Uses Marsaglia and Tsang (2000). Boost's sampler calls tan() per proposal, which takes half of a simulation.
    double draw_gamma(double shape, double scale) {
        if (shape < 1) scale *= std::pow(draw_uniform(0, 1), 1 / shape);
        const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
        while (true) {
            const double x = draw_normal(0, 1);
            const double cube_root = 1 + x / std::sqrt(9 * d);
            if (cube_root <= 0) continue;
            const double v = cube_root * cube_root * cube_root;
            const double u = draw_uniform(0, 1);
            if (u < 1 - 0.0331 * x * x * x * x || std::log(u) < x * x / 2 + d * (1 - v + std::log(v)))
                return d * v * scale;
        }
    }

    double draw_negative_binomial(double mean, double dispersion) {
        constexpr double min_dispersion = 1e-10;  // A smaller dispersion is treated as Poisson.
        const double rate = dispersion < min_dispersion ? mean : mean * draw_gamma(1 / dispersion, dispersion);
        if (rate <= 0 || rate > max_count) return rate;
        return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(engine_));
    }

    /// Draws from Binomial(count, fraction). A missing count stays missing.
    Count thin_count(Count count, double fraction) {
        if (count == missing_count || count == 0 || fraction >= 1) return count;
        return static_cast<Count>(boost::random::binomial_distribution<std::int64_t>(count, fraction)(engine_));
    }

    /// Removes a uniformly chosen element from `items`, and returns it.
    std::size_t take_item(std::vector<std::size_t>& items) {
        std::swap(items[draw_index(items.size())], items.back());
        const std::size_t item = items.back();
        items.pop_back();
        return item;
    }

private:
    boost::random::mt19937_64 engine_;
};

}  // namespace iloo
