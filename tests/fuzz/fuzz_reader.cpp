// This libFuzzer target checks that any text yields a consistent table or an Error, independently of `chunk_bytes`.

#include <cstdint>
#include <cstdlib>

#include "iloo/error.hpp"
#include "input/read_text.hpp"
#include "support.hpp"

namespace {

struct ReadResult {
    iloo::Names features;
    std::vector<std::string> samples;
    iloo::test::Rows rows;
    std::string error;

    bool operator==(const ReadResult&) const = default;
};

ReadResult try_read_text(std::string_view text, const iloo::input::ReadOptions& options) {
    try {
        const iloo::Dataset table = iloo::test::read_text(text, options);
        if (table.features.size() != table.counts.feature_count() ||
            table.samples.size() != table.counts.sample_count())
            std::abort();
        for (const iloo::TextColumn& column : table.features.annotations) {
            if (column.values.size() != table.features.size()) std::abort();
        }
        return {table.features.ids, table.samples.names, iloo::test::to_rows(table.counts), ""};
    } catch (const iloo::Error& error) {
        return {{}, {}, {}, error.what()};
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    // The last byte selects the options, so that any table is a valid corpus seed.
    const std::uint8_t option_bits = data[size - 1];
    const std::string_view text(reinterpret_cast<const char*>(data), size - 1);
    iloo::input::ReadOptions options{.round = (option_bits & 0x10) != 0};
    if ((option_bits & 0x20) != 0) options.header = (option_bits & 1) != 0;
    if ((option_bits & 0x40) != 0) options.transpose = true;
    if ((option_bits & 0x80) != 0) options.exclude = {"a"};
    const ReadResult expected = try_read_text(text, options);
    options.chunk_bytes = 1 + (option_bits & 0xFU);
    if (try_read_text(text, options) != expected) std::abort();
    return 0;
}
