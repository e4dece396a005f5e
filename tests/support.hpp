#pragma once

#include <algorithm>
#include <ostream>
#include <random>
#include <vector>

#include "iloo/describe.hpp"

namespace iloo {

/// Formats `outlier` in GoogleTest's failure messages.
inline std::ostream& operator<<(std::ostream& stream, Outlier outlier) {
    return stream << "feature " << outlier.feature << " in sample " << outlier.sample;
}

}  // namespace iloo

namespace iloo::test {

using Rows = std::vector<std::vector<Count>>;

inline Dataset to_dataset(const Rows& rows) { return make_dataset(CountMatrix(rows)); }

/// Adds the sample column `name`. Character j of `labels` is the value of sample j.
inline void add_column(Dataset& data, const std::string& name, std::string_view labels) {
    Names& values = data.samples.columns.emplace_back(TextColumn{name, {}}).values;
    for (const char& label : labels) values.push_back({&label, 1});
}

inline Analysis analyse_as_one_group(const Dataset& data, const Options& options) {
    return analyse(data, make_design(data.samples), options);
}

inline Rows to_rows(const CountMatrix& counts) {
    Rows rows;
    for (std::size_t i = 0; i < counts.feature_count(); ++i)
        rows.emplace_back(counts.row(i).begin(), counts.row(i).end());
    return rows;
}

/// Draws random values with the standard library, so that the tests are independent of iloo's simulator.
class RandomGenerator {
public:
    explicit RandomGenerator(std::uint64_t seed) : engine_(seed) {}

    double draw_uniform(double low = 0, double high = 1) { return std::uniform_real_distribution(low, high)(engine_); }
    double draw_log_uniform(double low, double high) { return std::exp(draw_uniform(std::log(low), std::log(high))); }
    double draw_normal(double mean = 0, double standard_deviation = 1) {
        return std::normal_distribution(mean, standard_deviation)(engine_);
    }
    std::size_t draw_index(std::size_t limit) {
        return std::uniform_int_distribution<std::size_t>(0, limit - 1)(engine_);
    }
    bool draw_bernoulli(double probability) { return draw_uniform() < probability; }

    /// Draws a negative binomial count with the variance `mean` + `dispersion` * `mean`^2.
    Count draw_count(double mean, double dispersion) {
        const double rate =
            dispersion == 0 ? mean : std::gamma_distribution(1 / dispersion, mean * dispersion)(engine_);
        const double count = rate > 1e6    ? std::round(draw_normal(rate, std::sqrt(rate)))
                             : rate > 1e-9 ? std::poisson_distribution<int>(rate)(engine_)
                                           : 0;
        return static_cast<Count>(std::min<double>(count, max_count));
    }

    /// Draws negative binomial counts without outliers. The median dispersion of a feature is 0.04 + 1 / mean.
    Rows draw_clean_counts(std::size_t feature_count, const std::vector<double>& size_factors) {
        Rows rows(feature_count);
        for (auto& row : rows) {
            const double mean = std::exp(draw_normal(4, 2));
            const double dispersion = (0.04 + 1 / mean) * std::exp(draw_normal(0, 0.6));
            for (const double size_factor : size_factors) row.push_back(draw_count(mean * size_factor, dispersion));
        }
        return rows;
    }

    std::vector<double> draw_size_factors(std::size_t sample_count, double max_ratio) {
        std::vector<double> factors(sample_count);
        for (double& size_factor : factors)
            size_factor = draw_log_uniform(1 / std::sqrt(max_ratio), std::sqrt(max_ratio));
        return factors;
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace iloo::test
