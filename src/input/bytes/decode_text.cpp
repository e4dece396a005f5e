#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <vector>

#include "iloo/reference_file.hpp"
#include "input/bytes/byte_source.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

using namespace std::string_view_literals;

class Utf16Source final : public ByteSource {
public:
    Utf16Source(std::unique_ptr<ByteSource> encoded, bool is_big_endian, std::string path)
        : encoded_(std::move(encoded)), is_big_endian_(is_big_endian), path_(std::move(path)) {}

private:
    std::size_t read_some(std::span<char> buffer) override {
        if (offset_ == decoded_.size()) decode_next_block();
        const std::size_t size = decoded_.copy(buffer.data(), buffer.size(), offset_);
        offset_ += size;
        return size;
    }

    void decode_next_block() {
        std::u16string units;
        append_units(std::size_t{1} << 15, units);
        if (!units.empty() && (units.back() & 0xFC00) == 0xD800) append_units(1, units);  // Completes a surrogate pair.
        decoded_ = boost::locale::conv::utf_to_utf<char>(units);
        offset_ = 0;
    }

    void append_units(std::size_t count, std::u16string& units) {
        std::vector<char> bytes(2 * count);
        const std::size_t size = encoded_->read(bytes);
        if (size % 2 != 0) reject_file(path_, "the UTF-16 text is truncated; save or copy it again");
        const auto load_unit = is_big_endian_ ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
        for (std::size_t i = 0; i < size; i += 2)
            units.push_back(load_unit(reinterpret_cast<unsigned char*>(&bytes[i])));
    }

    std::unique_ptr<ByteSource> encoded_;
    bool is_big_endian_;
    std::string path_;
    std::string decoded_;
    std::size_t offset_ = 0;
};

struct UnsupportedFormat {
    std::string_view magic;
    const char* description;
    std::size_t offset = 0;
};

constexpr UnsupportedFormat unsupported_formats[] = {
    {"\xD0\xCF\x11\xE0",
     "an Excel workbook in the old format, or one with a password; save it as .xlsx with none, or as CSV"},
    {"7z\xBC\xAF", "a 7-Zip archive; unpack it first"},
    {"Rar!\x1A", "a RAR archive; unpack it first"},
    {"\x04\x22\x4D\x18", "an lz4 archive; unpack it, as in: lz4cat FILE | iloo -"},
    {"\0ustar"sv, "a tar archive; unpack it with tar -xf, and give its files", 256},
    {"PAR1\x15", "a Parquet file; export a table, such as with to_csv in pandas"},
    {"%PDF-", "a PDF file; find the table as text or as a workbook"},
    {"\x89HDF", "an HDF5 file; export a table, such as with adata.to_df().T.to_csv('counts.csv')"},
    {"%%MatrixMarket", "a sparse Matrix Market file; export a table, such as with write.csv(as.matrix(counts)) in R"},
    {"X\n\0\0"sv, "an R data file; export a table with write.csv(counts, 'counts.csv')"},
    {"RDX3\n", "an R data file; export a table with write.csv(counts, 'counts.csv')"},
    {reference_magic, "a saved cohort; give it with --reference, beside the new counts"},
    {"BAM\x01", "a BAM file; count its reads first, such as with featureCounts"},
};

}  // namespace

std::unique_ptr<ByteSource> decode_text(std::unique_ptr<ByteSource> source, const std::string& path) {
    if (const auto bom = source->peek(2); bom == "\xFF\xFE" || bom == "\xFE\xFF")
        source = std::make_unique<Utf16Source>(std::move(source), bom == "\xFE\xFF", path);
    if (std::array<char, 3> bom{}; source->peek(bom.size()) == "\xEF\xBB\xBF") source->read(bom);

    const std::string_view prefix = source->peek(512);
    for (const auto& [magic, description, offset] : unsupported_formats) {
        if (offset < prefix.size() && prefix.substr(offset).starts_with(magic))
            reject_content(path, std::string("this is not a text table but ") + description);
    }
    if (prefix.substr(0, 64).contains('\0'))
        reject_content(path, "this is binary data, or UTF-16 with no byte-order mark; save the table as UTF-8 text");
    return source;
}

}  // namespace iloo::input
