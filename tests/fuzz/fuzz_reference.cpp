// This libFuzzer target checks that any input yields an Error or a reference that gives a sample finite z-scores.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "iloo/describe.hpp"
#include "iloo/error.hpp"
#include "stored/wrap_payload.hpp"

namespace {

void check_reference(std::string_view bytes) {
    using namespace iloo;
    try {
        const auto reference = std::make_shared<const Reference>(decode_reference(bytes));
        Dataset data = make_dataset(CountMatrix(reference->size(), 1));
        data.features.ids = reference->ids;
        for (std::size_t i = 0; i < reference->size(); ++i)
            data.counts.row(i)[0] = static_cast<Count>(i * i * i % 5000);
        const Analysis analysis =
            analyse(data, make_design(data.samples), {reference, match_features(*reference, reference->ids)}, {});
        std::vector<CountStatistics> row_statistics;
        for (std::size_t i = 0; i < reference->size(); ++i) {
            describe_feature(data, analysis, i, Scope::all_counts, row_statistics);
            if (row_statistics[0].tested && !std::isfinite(row_statistics[0].compute_z_score())) std::abort();
        }
    } catch (const Error&) {
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    check_reference(bytes);
    // Almost every mutation invalidates the checksum, so the payload is also tested with a valid header and checksum.
    constexpr std::size_t header_size = 20, trailer_size = 5;
    if (size > header_size + trailer_size)
        check_reference(iloo::test::wrap_payload(bytes.substr(header_size, size - header_size - trailer_size)));
    return 0;
}
