#include "decode/machines.h"

#include <gmock/gmock.h>

namespace piggy::test {
namespace {

using testing::ContainsRegex;

// What the machines say of device/faulty.h on this stream.
std::string verdict_on(std::string_view stream, bool at_end = true) {
  const Decoder faulty = {.portable = [](const decode::Job&) { return decode::Result{}; },
                          .runner = "faulty"};
  try {
    run_everywhere(faulty, {{"harmless", {0}, 4}, {"bad", ByteView(stream).copy(), 4, at_end}});
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

TEST(Machines, PassAHarmlessDecoder) { EXPECT_EQ(verdict_on("-"), ""); }

TEST(Machines, SeeEachBrokenRule) {
  EXPECT_THAT(verdict_on(">"), ContainsRegex("^armv5: bad .* crashed"));
  EXPECT_THAT(verdict_on("<", false), ContainsRegex("^armv5: bad .* crashed"));
  EXPECT_THAT(verdict_on("o"), ContainsRegex("bad .* wrote outside"));
  EXPECT_THAT(verdict_on("w", false), ContainsRegex("bad .* wrote outside"));
  EXPECT_THAT(verdict_on("i"), ContainsRegex("bad .* changed its input"));
  EXPECT_THAT(verdict_on("s"), ContainsRegex("bad .* 2 KiB of stack"));
  EXPECT_THAT(verdict_on("z"), ContainsRegex("bad .* past the capacity"));
  EXPECT_THAT(verdict_on("u1234"), ContainsRegex("^armv5 with alignment faults: bad .* exception"));
}

}  // namespace
}  // namespace piggy::test
