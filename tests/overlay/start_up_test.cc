// --compress-data with start-up code that makes its own copies.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

class OwnStartUp : public Firmware {
 protected:
  OwnStartUp() { must("cp $SOURCE/tests/overlay/programs/start_up.ld ."); }

  // Returns what the linker says.
  std::string build(const std::string& flags, int status = 0) const {
    const Outcome outcome = run(fmt::format(
        "{} -B$BUILD/libexec/piggy -nostartfiles -O2 -Wl,--compress-data -T start_up.ld "
        "$SOURCE/tests/overlay/programs/start_up.[Sc] {} -o firmware.elf",
        gcc(), flags));
    EXPECT_EQ(outcome.status, status) << flags << outcome.err;
    return outcome.err;
  }

  std::string packed() const {
    return must("arm-none-eabi-readelf -SW firmware.elf | grep -o '[.a-z]*packed' | xargs");
  }

  void expect_to_run(const std::string& flags, int result = 12) const {
    SCOPED_TRACE(flags);
    EXPECT_EQ(build(flags), "");
    EXPECT_EQ(packed(), ".data.packed .paged.packed\n");
    EXPECT_LT(size_of_flat_image(), 3000U);
    boot(result);
  }

  std::string refusal(const std::string& body) const {
    return build(fmt::format("'-DBODY={}'", body), 1);
  }
};

TEST_F(OwnStartUp, UnpacksWhereAssemblyCodeCopies) {
  use_core("m0");
  expect_to_run("-DTWO_LOOPS");
  expect_to_run("-DONE_LOOP");
  expect_to_run("-DSUBROUTINE", 13);
  expect_to_run("-DTABLE -Wl,--gc-sections,--compress-data=deflate,--overlay-checksum");
}

TEST_F(OwnStartUp, UnpacksWhereCCodeCopies) {
  for (const std::string flags : {"-O0", "-O2", "-Os -mpure-code -ffunction-sections"}) {
    expect_to_run("-DIN_C " + flags);
    expect_to_run("-DIN_C -DTABLE " + flags);
  }
}

TEST_F(OwnStartUp, TheNextCallMayEnterAnOverlay) {
  expect_to_run("-DTWO_LOOPS -DRUN_IN_OVERLAY -Wl,--overlay-manager");
  expect_to_run("-DONE_LOOP -DRUN_IN_OVERLAY -Wl,--overlay-manager");
}

TEST_F(OwnStartUp, LeavesASectionThatTheProgramDoesNotCopy) {
  build("'-DBODY=copy_up data_image, data_start, data_end; bl run'");
  EXPECT_EQ(packed(), ".data.packed\n");
  EXPECT_THAT(refusal("bl run"), HasSubstr("no code is seen to copy .data"));
}

TEST_F(OwnStartUp, WarnsIfTheScriptLeavesRoomForTheWholeImage) {
  must(
      "sed -i 's/.paged : {/.paged : AT(data_image_end) {/; /paged_end = /s/AT>FLASH//; /OVERLAY/d'"
      " start_up.ld");
  EXPECT_THAT(build("-DTWO_LOOPS"),
              HasSubstr("warning: packing .data frees no flash: the script stores .paged as if"));
  boot(12);
}

TEST_F(OwnStartUp, RefusesWhatItCannotFollow) {
  const std::string copy = "copy_up data_image, data_start, data_end; ";
  EXPECT_THAT(refusal(copy + "bx lr"),
              testing::ContainsRegex(
                  "error: --compress-data cannot tell when to unpack .data\n"
                  "  .*:\\(.text.reset\\+0x10\\) returns after the copy, and calls nothing first\n"
                  "help: call piggy_unpack_data in the start-up code, in place of its copies\n"));
  const std::pair<std::string, std::string> cases[] = {
      {copy + "blx r7", "a branch that piggy cannot follow"},
      {"ldr r7, =run; " + copy + "ldr r0, =run; blx r0", "a branch that piggy cannot follow"},
      {copy + "ldr r0, =table; str r0, [r0]; bl run", "may use the data before the next call"},
      {copy + "3: bl run; b 3b", "may also run without the copy"},
      {"cbz r0, 3f; " + copy + "3: bl run", "may also run without the copy"},
      {"ldr r0, =data_image; ldr r1, =data_start; ldr r2, =data_end; bl run",
       "no copy and then a call follow"},
      {"copy_up data_image, data_start, 0x20001000; bl run", "and perhaps the sections after it"},
      {copy + "ldr r0, =data_image_end; bl run", "refers to data_image_end, the end of its image"},
      {copy + "ldr r5, =paged_start; bl run", "may fill .paged from the same source"},
      {copy + "bl run; .data; .word data_image, data_start, data_end", "use its load address"}};
  for (const auto& [body, reason] : cases) EXPECT_THAT(refusal(body), HasSubstr(reason)) << body;
}

}  // namespace
}  // namespace piggy::test
