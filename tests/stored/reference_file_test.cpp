#include <gtest/gtest.h>

#include <cmath>

#include "iloo/error.hpp"
#include "stored/wrap_payload.hpp"
#include "support.hpp"

namespace iloo {
namespace {

Reference make_small_reference() {
    test::RandomGenerator random(1);
    const Dataset data = test::to_dataset(random.draw_clean_counts(60, random.draw_size_factors(8, 2)));
    return fit_reference(data, make_design(data.samples)).reference;
}

std::string get_decode_error(std::string_view bytes) {
    try {
        decode_reference(bytes);
    } catch (const Error& error) {
        return error.what();
    }
    return "accepted";
}

TEST(ReferenceFile, ChecksumIsCrc32) {
    EXPECT_EQ(compression::compute_crc32("123456789"), 0xCBF43926);
    EXPECT_EQ(compute_portable_crc32("123456789"), 0xCBF43926);
}

TEST(ReferenceFile, RoundTripsLosslessly) {
    const Reference reference = make_small_reference(), decoded = decode_reference(encode_reference(reference));
    EXPECT_EQ(decoded.ids, reference.ids);
    EXPECT_EQ(decoded.regressors, reference.regressors);
    EXPECT_EQ(encode_reference(decoded), encode_reference(reference));
}

TEST(ReferenceFile, RejectsAnyCorruptedByteOrTruncation) {
    std::string bytes = encode_reference(make_small_reference());
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        ASSERT_NE(get_decode_error(bytes.substr(0, i)).find("damaged"), std::string::npos) << i;
        bytes[i] = static_cast<char>(bytes[i] ^ (1 << i % 8));
        ASSERT_NE(get_decode_error(bytes), "accepted") << i;
        bytes[i] = static_cast<char>(bytes[i] ^ (1 << i % 8));
    }
    EXPECT_NE(get_decode_error(bytes + '\0'), "accepted");
}

TEST(ReferenceFile, RejectsInvalidPayloadWithValidChecksum) {
    EXPECT_NE(get_decode_error(test::wrap_payload("anything", 2)).find("format version 2"), std::string::npos);
    for (const std::string& payload :
         {std::string("\x80"), std::string("\xDD\x7F\xFF\xFF\xFF"), std::string(100'000, '\x91')})
        EXPECT_NE(get_decode_error(test::wrap_payload(payload)).find("damaged"), std::string::npos);
    Reference reference = make_small_reference();
    reference.biological_variances[3] = std::nanf("");
    EXPECT_NE(get_decode_error(encode_reference(reference)), "accepted");
    reference = make_small_reference();
    reference.mean_log_counts.pop_back();
    EXPECT_NE(get_decode_error(encode_reference(reference)), "accepted");
}

}  // namespace
}  // namespace iloo
