#pragma once

#include "input/counts/steps.hpp"

namespace iloo::test {

inline Dataset read_text(std::string_view text, const input::ReadOptions& options = {}) {
    input::MemorySource source{std::string(text)};
    input::CountTable table = input::read_text_table(source, "text", options);
    input::check_counts(table, "text", options);
    return std::move(table.data);
}

}  // namespace iloo::test
