#include "input/spool/row_spool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/wording.hpp"
#include "iloo/error.hpp"

namespace iloo::input {

void ColumnFile::throw_io_error() const {
    throw Error(
        fmt::format("cannot use a temporary file in {}: {}; set TMPDIR to a directory with 4 bytes free per count",
                    quote_text(directory_), get_errno_message()));
}

void ColumnFile::create_file() {
    const char* tmpdir = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    directory_ = tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
    std::string path = directory_ + "/iloo.XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) throw_io_error();
    unlink(path.c_str());
    std::FILE* file = fdopen(descriptor, "w+");
    if (file == nullptr) throw_io_error();
    file_.reset(file, std::fclose);
}

void ColumnFile::append(CountView block, unsigned threads) {
    if (block.feature_count() == 0) return;
    if (!file_) create_file();
    column_count_ = block.sample_count();
    const CountMatrix columns = transpose(block, threads);  // A new matrix is contiguous in memory.
    const std::size_t size = column_count_ * block.feature_count();
    if (std::fwrite(columns.row(0).data(), sizeof(Count), size, file_.get()) != size || std::fflush(file_.get()) != 0)
        throw_io_error();
    block_starts_.push_back(row_count() + block.feature_count());
}

void ColumnFile::read(std::size_t column, std::size_t first_row, std::span<Count> counts) const {
    for (auto end = std::ranges::upper_bound(block_starts_, first_row); !counts.empty(); ++end) {
        const std::size_t start = *(end - 1);
        const std::size_t offset = start * column_count_ + column * (*end - start) + (first_row - start);
        const std::span segment = counts.first(std::min(counts.size(), *end - first_row));
        const auto size = static_cast<ssize_t>(segment.size_bytes());
        if (pread(fileno(file_.get()), segment.data(), size, static_cast<off_t>(offset * sizeof(Count))) != size)
            throw_io_error();
        counts = counts.subspan(segment.size());
        first_row = *end;
    }
}

}  // namespace iloo::input
