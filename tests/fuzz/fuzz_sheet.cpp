// This libFuzzer target checks that any sample sheet, feature list or depth file is parsed or rejected with an Error.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "iloo/error.hpp"
#include "input/counts/steps.hpp"
#include "input/sheets/depth_file.hpp"
#include "input/sheets/read_lists.hpp"
#include "input/sheets/sample_sheet.hpp"
#include "input/sheets/sheet_file.hpp"

namespace {

using namespace iloo::input;

void read_sheet_file(const std::string& path, std::uint8_t option_bits) {
    MemorySource counts("id\tGC\ta\tb\tX1\tc.d\tbam/e.bam\ng1\t40\t1\t2\t3\t4\t5\ng2\t41\t1\t2\t3\t4\t5\n");
    CountTable table = read_text_table(counts, "counts", {});
    if (option_bits % 8 == 0) {
        if (read_feature_list(path, table.data.features, table.messages).empty()) std::abort();
    } else if (option_bits % 8 == 1) {
        DepthFile(path).get_scaling(table.data.samples, {"all", {0, 1}});
    } else {
        SheetOptions options{.path = path, .subset = (option_bits & 0x20) != 0};
        if ((option_bits & 0x10) != 0) options.sum_by = {"x", "z"};
        if ((option_bits & 0x40) != 0) options.group_columns = {"x", "y"};
        if ((option_bits & 0x80) != 0) options.covariates = {"y"};
        const iloo::Terms terms = apply_sheet(SheetFile(path).get_tables(), options, table, 1).terms;
        if (iloo::make_design(table.data.samples, terms).groups.empty()) std::abort();
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const int descriptor = memfd_create("sheet", 0);
    if (size == 0) return 0;
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size - 1, 0) < 0) std::abort();
    try {
        read_sheet_file("/proc/self/fd/" + std::to_string(descriptor), data[size - 1]);
    } catch (const iloo::ArgumentError&) {
        std::abort();  // The reader accepted input that violates a precondition of the library.
    } catch (const iloo::Error&) {
        return 0;
    }
    return 0;
}
