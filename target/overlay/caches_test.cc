#include "overlay/caches.h"

#include <gtest/gtest.h>

#include <sstream>

namespace piggy::overlay {
namespace {

struct Recorder {
  uint32_t line;
  bool instruction_cache;
  std::ostringstream log{};

  uint32_t data_line_size() const { return line; }
  bool has_instruction_cache() const { return instruction_cache; }
  void data_barrier() { log << "dsb "; }
  void instruction_barrier() { log << "isb"; }
  void clean_line(uint32_t at) { log << "clean:" << std::hex << at << " "; }
  void invalidate_instructions() { log << "icache "; }
  void invalidate_predictor() { log << "predictor "; }
};

std::string operations(Recorder core, uint32_t start, uint32_t size) {
  sync_code(core, start, size);
  return core.log.str();
}

TEST(SyncCode, CleansEveryLineThatTheCodeTouchesAndThenInvalidates) {
  EXPECT_EQ(operations({32, true}, 0x101e, 0x23),
            "dsb clean:1000 clean:1020 clean:1040 dsb icache predictor dsb isb");
  EXPECT_EQ(operations({64, true}, 0x1000, 0x80),
            "dsb clean:1000 clean:1040 dsb icache predictor dsb isb");
}

TEST(SyncCode, ReachesTheTopOfMemory) {
  EXPECT_EQ(operations({32, false}, 0xffffffc4, 0x3c), "dsb clean:ffffffc0 clean:ffffffe0 dsb isb");
}

TEST(SyncCode, LeavesAloneTheCachesThatAreOff) {
  EXPECT_EQ(operations({0, true}, 0x1000, 0x80), "dsb icache predictor dsb isb");
  EXPECT_EQ(operations({0, false}, 0x1000, 0x80), "dsb isb");
}

}  // namespace
}  // namespace piggy::overlay
