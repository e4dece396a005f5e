#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "iloo/normalize.hpp"

namespace iloo {

enum class Method {
    classic,  ///< George, Bowyer, Crabtree and Chang (2015), PLoS ONE 10(6): e0125224; it tests each group separately.
    moderated,  ///< A p-value for each count, from one model of the whole study.
};

/// In the order of the enumerators.
inline constexpr std::array<std::string_view, 2> method_names = {"classic", "moderated"};

constexpr std::string_view name_of(Method method) { return method_names[std::to_underlying(method)]; }

struct Options {
    Method method = Method::moderated;
    /// By default none for the classic method, and TMM for the moderated one.
    std::optional<Normalization> normalization = {};
    /// The smallest group accepted. By default any for the moderated method, which needs 3 usable samples in all; and 5
    /// for the classic one, which needs 3 and flags up to half of all features with fewer than 5.
    std::optional<std::size_t> min_samples = {};
    /// The features to test, in ascending order; all by default. The model is always fitted to all features.
    std::optional<std::vector<std::size_t>> features = {};

    /// Moderated: the FDR over all the tested counts of the study, in (0, 0.5].
    double false_discovery_rate = 0.05;
    /// Moderated: whether to model hidden factors and sample-specific variances.
    bool factors = true;

    /// Classic: whether `analyse` diagnoses the samples. The flags do not depend on it.
    bool diagnoses = true;
    /// Classic, for a subset of the rows of a matrix: the depth of the whole matrix.
    std::optional<double> depth = {};
    /// Classic, for a subset of the rows of a matrix: the result of `normalize_groups` for the whole matrix.
    std::vector<Scaling> scalings = {};

    unsigned threads = 1;

    Normalization get_normalization() const {
        if (!scalings.empty()) return scalings.front().method;
        return normalization.value_or(method == Method::classic ? Normalization::none : Normalization::tmm);
    }
    std::size_t get_min_samples() const { return min_samples.value_or(method == Method::classic ? 5 : 1); }
};

}  // namespace iloo
