#include "stub/running_check.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "stub/inputs.h"

namespace piggy::stub {
namespace {

constexpr size_t kSummedSize = 200 * kKiB;

Range range_of(const Bytes& bytes) { return Range::sized(address_of(bytes.data()), bytes.size()); }

// The sanitizers see a sum that runs past the end.
TEST(RunningCheck, SumsWhatIsReadBeforeItIsCoveredWhereverTheMilestonesAre) {
  const std::vector<size_t> walks[] = {{},
                                       {0, 0, 1, 63, 64, 65, 5000},
                                       {150'001},
                                       {100, 90'000, 90'001, kSummedSize - 1, kSummedSize},
                                       {70'000, 10, kSummedSize + 9, SIZE_MAX}};
  for (const std::vector<size_t>& walk : walks) {
    Bytes data = test::noise(kSummedSize, 1);
    const uint32_t expected = abi::checksum(data.data(), data.size());
    RunningCheck check(range_of(data));
    for (const size_t read : walk) {
      check.pass(read, 0);
      std::fill_n(data.begin(), std::min(read, data.size()), 0);
    }
    EXPECT_EQ(check.finish(), expected) << testing::PrintToString(walk);
  }
}

// A byte has been summed if a change to it goes unseen.
TEST(RunningCheck, StaysOneStepAheadButWithinACache) {
  const auto has_summed = [](size_t step, size_t offset) {
    Bytes data = test::noise(kSummedSize, 1);
    const uint32_t expected = abi::checksum(data.data(), data.size());
    RunningCheck check(range_of(data));
    check.pass(step, 0);
    check.pass(2 * step, 0);
    data[offset] ^= 1;
    return check.finish() == expected;
  };
  EXPECT_TRUE(has_summed(4 * kKiB, 12 * kKiB - 1));
  EXPECT_FALSE(has_summed(4 * kKiB, 12 * kKiB));
  EXPECT_FALSE(has_summed(64 * kKiB, 160 * kKiB));
}

}  // namespace
}  // namespace piggy::stub
