#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace iloo {

/// The cells of one sample in selected columns of a sample sheet.
using Combination = std::vector<std::string_view>;

/// Joins the cells of each combination with colons, as in fat:3. If two different combinations would get the same name,
/// as (a:b, c) and (a, b:c) do, every cell that contains a colon is quoted.
std::vector<std::string> name_combinations(std::span<const Combination> combinations);

}  // namespace iloo
