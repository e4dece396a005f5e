#pragma once

#include <cstddef>
#include <vector>

#include "core/indices.hpp"

namespace iloo {

/// A union-find structure, which tracks the connected components of a graph as edges are added.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t size) : parents_(make_indices(size)) {}

    /// Returns the representative element of the set that contains `item`.
    std::size_t find_root(std::size_t item) {
        while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
        return item;
    }
    void link(std::size_t first, std::size_t second) { parents_[find_root(first)] = find_root(second); }

private:
    std::vector<std::size_t> parents_;
};

}  // namespace iloo
