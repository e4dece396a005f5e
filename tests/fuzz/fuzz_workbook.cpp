// This libFuzzer target checks that any workbook, archive or compressed file yields tables or an Error.

#include <minizip/zip.h>

#include <algorithm>
#include <cstdint>

#include "compression/zip_in_memory.hpp"
#include "iloo/error.hpp"
#include "input/counts/steps.hpp"

namespace {

/// Builds a ZIP archive from the null-terminated `parts`. Mutations of a real workbook would fail its checksums.
std::string build_workbook(std::string_view parts) {
    std::string bytes;
    iloo::compression::ZipInMemory memory{&bytes};
    zlib_filefunc64_def functions = memory.make_callbacks();
    zipFile archive = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
    for (const char* name : {"xl/sheet.xml", "xl/strings.xml", "xl/styles.xml", "xl/workbook.xml",
                             "xl/_rels/workbook.xml.rels", "_rels/.rels", "[Content_Types].xml"}) {
        const std::string_view part = parts.substr(0, parts.find('\0'));
        parts.remove_prefix(std::min(part.size() + 1, parts.size()));
        zipOpenNewFileInZip(archive, name, nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0);
        zipWriteInFileInZip(archive, part.data(), static_cast<unsigned>(part.size()));
    }
    zipClose(archive, nullptr);
    return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace iloo::input;
    const std::string_view input_bytes(reinterpret_cast<const char*>(data), size);
    std::string bytes = input_bytes.starts_with('<') ? build_workbook(input_bytes) : std::string(input_bytes);
    try {
        OpenFile file{std::make_unique<MemorySource>(std::move(bytes)), std::make_shared<ExpansionLimit>("file", size)};
        read_count_tables(list_tables(std::move(file), "file", 1), "file", {});
    } catch (const iloo::Error&) {
        return 0;
    }
    return 0;
}
