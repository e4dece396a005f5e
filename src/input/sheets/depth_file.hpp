#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "iloo/normalize.hpp"

namespace iloo::input {

/// The normalisation that `iloo depth` computed from a whole matrix, which is used to test a subset of its rows.
class DepthFile {
public:
    static constexpr std::array<std::string_view, 6> columns = {"sample", "group", "library_size",
                                                                "factor", "depth", "normalize"};

    /// This column follows `columns`. It is absent from version 1 of the format.
    static constexpr std::string_view size_factor_column = "scale";

    explicit DepthFile(std::string path);

    Normalization get_method() const { return method_; }
    /// Returns the stored scaling of `group`. Throws Error unless exactly its samples form one group in the file.
    Scaling get_scaling(const SampleTable& table, const Group& group) const;

private:
    struct Entry {
        std::string group;
        std::uint64_t library_size;
        double factor;
        double depth;
        std::optional<double> size_factor;
    };
    std::string path_;
    Normalization method_ = Normalization::none;
    std::map<std::string, Entry> entries_;
    std::map<std::string, std::size_t> group_sizes_;
};

}  // namespace iloo::input
