#include <cstdlib>

namespace iloo::cli {
namespace {

/// A waiting thread of libgomp spins for milliseconds by default, which stalls the thread that it waits for whenever
/// the two share a CPU. The library reads this variable in a constructor, which in a static link runs after this one.
__attribute__((constructor(101))) void shorten_openmp_spin() {
    setenv("GOMP_SPINCOUNT", "2000", 0);  // NOLINT(concurrency-mt-unsafe): no thread has started
}

}  // namespace
}  // namespace iloo::cli
