#include "iloo/reference_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <map>
#include <msgpack.hpp>

#include "core/pages.hpp"
#include "iloo/error.hpp"

namespace iloo {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr auto corrupt_message = "the reference is damaged or incomplete; copy it again, or rerun `iloo learn`";
constexpr auto wrong_format_message = "this is not a reference; `iloo learn` makes one from a cohort's counts";

using Bytes = msgpack::type::raw_ref;
using Envelope = std::tuple<std::string, std::uint64_t, Bytes, std::uint32_t>;

/// The stream that msgpack writes to.
struct StringWriter {
    std::string bytes;
    void write(const char* data, std::size_t size) { bytes.append(data, size); }
};

/// Packs `values` as one binary field of little-endian 32-bit floats.
void pack_floats(const char* key, std::span<const float> values, StringWriter& writer) {
    msgpack::packer(writer).pack(key).pack_bin(static_cast<std::uint32_t>(values.size_bytes()));
    writer.bytes.resize(writer.bytes.size() + values.size_bytes());
    auto* data = reinterpret_cast<unsigned char*>(std::span(writer.bytes).last(values.size_bytes()).data());
    for (std::size_t i = 0; i < values.size(); ++i)
        boost::endian::store_little_u32(data + sizeof(float) * i, std::bit_cast<std::uint32_t>(values[i]));
}

std::vector<float> unpack_floats(const msgpack::object& object) {
    const auto bytes = object.as<Bytes>();
    if (bytes.size % sizeof(float) != 0) throw Error(corrupt_message);
    std::vector<float> values;
    reserve_huge_pages(values, bytes.size / sizeof(float));
    values.resize(bytes.size / sizeof(float));
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.ptr);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = std::bit_cast<float>(boost::endian::load_little_u32(data + sizeof(float) * i));
    return values;
}

Names unpack_names(const msgpack::object& object) {
    Names names;
    if (object.type != msgpack::type::ARRAY) throw Error(corrupt_message);
    const std::span items(object.via.array.ptr, object.via.array.size);
    std::size_t byte_count = 0;
    for (const msgpack::object& item : items) byte_count += item.as<std::string_view>().size();
    names.reserve(items.size(), byte_count);
    for (const msgpack::object& item : items) names.push_back(item.as<std::string_view>());
    return names;
}

/// The result points into `bytes` and `zone`. The limits prevent a corrupt length from allocating more memory than
/// `bytes` could fill.
msgpack::object unpack_object(std::string_view bytes, msgpack::zone& zone) {
    constexpr std::size_t max_keys = 64;
    constexpr std::size_t max_depth = 4;
    const msgpack::unpack_limit limits(std::min(bytes.size(), max_features), max_keys, bytes.size(), bytes.size(), 0,
                                       max_depth);
    const auto is_referenced = [](msgpack::type::object_type, std::size_t, void*) { return true; };
    std::size_t offset = 0;
    const msgpack::object object =
        msgpack::unpack(zone, bytes.data(), bytes.size(), offset, is_referenced, nullptr, limits);
    if (offset != bytes.size()) throw Error(corrupt_message);
    return object;
}

constexpr std::array float_fields = {
    std::pair("levels", &Reference::mean_log_counts), std::pair("means", &Reference::mean_counts),
    std::pair("variances", &Reference::biological_variances), std::pair("dispersions", &Reference::dispersions),
    std::pair("regressors", &Reference::regressors)};
constexpr std::array name_fields = {std::pair("ids", &Reference::ids), std::pair("names", &Reference::names)};

std::string pack_contents(const Reference& reference) {
    // The capacity covers the whole file, so that appending never copies it.
    StringWriter writer;
    reserve_huge_pages(writer.bytes, reference.ids.bytes() + reference.names.bytes() + 1024 +
                                         reference.size() * sizeof(float) * (reference.regressor_count + 8));
    msgpack::packer packer(writer);
    packer.pack_map(4 + name_fields.size() + float_fields.size());
    packer.pack("samples").pack(reference.sample_count).pack("width").pack(reference.regressor_count);
    packer.pack("rounded").pack(reference.is_rounded);
    std::vector<float> strata;
    for (const auto [degrees_of_freedom, box_cox_lambda] : reference.strata)
        strata.insert(strata.end(), {degrees_of_freedom, box_cox_lambda});
    pack_floats("strata", strata, writer);
    for (const auto& [key, field] : name_fields) {
        const Names& names = reference.*field;
        packer.pack(key).pack_array(static_cast<std::uint32_t>(names.size()));
        for (std::size_t i = 0; i < names.size(); ++i) packer.pack(names[i]);
    }
    for (const auto& [key, field] : float_fields) pack_floats(key, reference.*field, writer);
    return std::move(writer.bytes);
}

Reference unpack_contents(std::string_view bytes) {
    msgpack::zone zone;
    // An absent key yields nil, whose conversion throws msgpack::type_error.
    auto fields = unpack_object(bytes, zone).as<std::map<std::string, msgpack::object>>();
    Reference reference;
    reference.sample_count = fields["samples"].as<std::uint64_t>();
    reference.regressor_count = fields["width"].as<std::size_t>();
    reference.is_rounded = fields.contains("rounded") && fields["rounded"].as<bool>();
    const std::vector<float> strata = unpack_floats(fields["strata"]);
    for (std::size_t i = 1; i < strata.size(); i += 2) reference.strata.push_back({strata[i - 1], strata[i]});
    for (const auto& [key, field] : name_fields) reference.*field = unpack_names(fields[key]);
    for (const auto& [key, field] : float_fields) reference.*field = unpack_floats(fields[key]);
    if (!reference.is_valid()) throw Error(corrupt_message);
    return reference;
}

}  // namespace

std::uint32_t compute_portable_crc32(std::string_view bytes) {
    boost::crc_32_type crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return crc.checksum();
}

std::string encode_reference(const Reference& reference, Crc32Function compute_crc32) {
    StringWriter header, contents{pack_contents(reference)};
    if (contents.bytes.size() > max_reference_bytes)
        throw Error("the reference would be over the limit of 2 GB; leave out some features");
    msgpack::packer(header)
        .pack_array(std::tuple_size_v<Envelope>)
        .pack(reference_magic.substr(2))
        .pack(format_version)
        .pack_bin(static_cast<std::uint32_t>(contents.bytes.size()));
    msgpack::pack(contents, compute_crc32(contents.bytes));
    return std::move(contents.bytes.insert(0, header.bytes));
}

Reference decode_reference(std::string_view bytes, Crc32Function compute_crc32) {
    if (!bytes.starts_with(reference_magic))
        throw Error(reference_magic.starts_with(bytes) ? corrupt_message : wrong_format_message);
    try {
        msgpack::zone zone;
        const auto [magic, version, contents, checksum] = unpack_object(bytes, zone).as<Envelope>();
        if (version > format_version) {
            throw Error(
                fmt::format("the reference has format version {}, and this iloo reads up to {}; install a newer one",
                            version, format_version));
        }
        const std::string_view payload(contents.ptr, contents.size);
        if (version == 0 || compute_crc32(payload) != checksum) throw Error(corrupt_message);
        return unpack_contents(payload);
    } catch (const msgpack::unpack_error&) {
        throw Error(corrupt_message);
    } catch (const msgpack::type_error&) {
        throw Error(corrupt_message);
    }
}

}  // namespace iloo
