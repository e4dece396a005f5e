#include "core/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>

#include "core/indices.hpp"

namespace iloo {
namespace {

TEST(Parallel, CollectsEveryItemInOrder) {
    for (unsigned threads = 1; threads < 200; ++threads) {
        const auto items =
            parallel_collect<std::size_t>(Blocks{1000, 7}, threads % 9 + 1, [](Block block, auto& block_items) {
                for (std::size_t i = block.begin; i < block.end; ++i) block_items.push_back(i);
            });
        ASSERT_EQ(items, make_indices(1000));
    }
}

TEST(Parallel, RethrowsExceptionOfLowestBlockIndex) {
    for (int trial = 0; trial < 50; ++trial) {
        try {
            parallel_for(Blocks{100}, 4, [](Block block) {
                if (block.index >= 40) throw std::runtime_error(std::to_string(block.index));
            });
            FAIL();
        } catch (const std::runtime_error& error) {
            ASSERT_STREQ(error.what(), "40");
        }
    }
}

TEST(Parallel, SupportsNestedLoops) {
    std::atomic<int> call_count = 0;
    parallel_for(Blocks{20}, 3, [&](Block) { parallel_for(Blocks{20}, 3, [&](Block) { ++call_count; }); });
    EXPECT_EQ(call_count, 400);
}

}  // namespace
}  // namespace iloo
