#include "output/text/text_buffer.hpp"

#include <fmt/compile.h>

#include <algorithm>

namespace iloo::output {

char* format_counts(std::span<const Count> counts, char* cursor) {
    for (const Count count : counts) {
        *cursor++ = '\t';
        cursor =
            count == missing_count ? std::copy_n("NA", 2, cursor) : fmt::format_to(cursor, FMT_COMPILE("{}"), count);
    }
    return cursor;
}

}  // namespace iloo::output
