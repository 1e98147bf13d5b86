// TrustZone: a secure and a non-secure image that call each other on QEMU's mps2-an505.
#include "link/workshop.h"

namespace piggy::test {
namespace {

class Secure : public Workshop {
 protected:
  Secure() {
    use_script(".gnu.sgstubs 0x10010000 : { *(.gnu.sgstubs*) }");
    write("open.ld", "SECTIONS { .text 0x200000 : { LONG(start | 1) *(.text*) } }");
  }

  void use_script(const std::string& gateways) const {
    write("secure.ld", fmt::format(R"(ENTRY(reset) SECTIONS {{
        .text 0x10000000 : {{ KEEP(*(.vectors)) *(.text* .rodata*) }}
        OVERLAY 0x38000000 : AT(0x10008000) {{ .one {{ *(.one) }} .two {{ *(.two) }} }}
        .bss 0x38001000 : AT(0x38001000) {{ *(.bss*) LONG(0) }}
        {} }})",
                                   gateways));
  }

  Outcome build_secure(const std::string& flags) const {
    return run(std::string(kGcc) +
               " -mcmse -T secure.ld $SOURCE/tests/link/firmware/secure.c -lgcc "
               "-Wl,--gc-sections,--cmse-implib -o secure.elf " +
               flags);
  }

  // The secure world calls back twice, and each time is called again.
  void build_open(const std::string& call = "with_secret") const {
    write("open.c",
          "int twice(int (*)(int), int), with_secret(int); void finish(int);\n"
          "int back(int value) { return 2 * " +
              call +
              "(value); }\n"
              "void start(void) { finish(twice(back, 9)); }\n");
    must(std::string(kGcc) + " -T open.ld open.c gateways.o -o open.elf");
  }

  int boot() const {
    return run("timeout 20 qemu-system-arm -M mps2-an505 -display none -semihosting -kernel "
               "secure.elf -device loader,file=open.elf")
        .status;
  }

  static constexpr const char* kGcc =
      "arm-none-eabi-gcc -mcpu=cortex-m33 -O2 -nostdlib -ffunction-sections -B$BUILD/libexec/piggy "
      "-Wl,--no-hand-over,--fatal-warnings";
};

TEST_F(Secure, TheImagesCallEachOtherOnlyThroughGateways) {
  ASSERT_EQ(build_secure("-Wl,--out-implib=gateways.o").err, "");
  EXPECT_THAT(
      must("arm-none-eabi-nm -n gateways.o"),
      testing::MatchesRegex("10010000 A [a-z_]+\n10010008 A [a-z_]+\n10010010 A [a-z_]+\n"));
  build_open();
  EXPECT_EQ(boot(), 42);
  const std::string behind =
      must("arm-none-eabi-nm secure.elf | awk '/se_with_secret/ { print $1 }'");
  build_open(fmt::format("((int (*)(int))0x{:x})", std::stoul(behind, nullptr, 16) | 1));
  EXPECT_EQ(boot(), 99);
}

TEST_F(Secure, AnOldNonSecureImageRunsWithTheNextRelease) {
  ASSERT_EQ(build_secure("-Wl,--out-implib=gateways.o").err, "");
  build_open();
  const std::string before = must("arm-none-eabi-nm -n gateways.o");
  EXPECT_THAT(build_secure("-DNEXT_RELEASE -Wl,--in-implib=gateways.o").err,
              HasSubstr("there are new entry functions"));
  ASSERT_EQ(build_secure("-DNEXT_RELEASE -Wl,--in-implib=gateways.o,--out-implib=gateways.o").err,
            "");
  EXPECT_THAT(must("arm-none-eabi-nm -n gateways.o"),
              AllOf(testing::StartsWith(before), HasSubstr("A newer")));
  EXPECT_EQ(boot(), 42);

  const std::string again = "-Wl,--in-implib=gateways.o,--out-implib=next.o";
  EXPECT_THAT(build_secure(again).err, HasSubstr("is no longer an entry function"));
  use_script(".gnu.sgstubs 0x10010020 : { *(.gnu.sgstubs*) }");
  EXPECT_THAT(build_secure("-DNEXT_RELEASE " + again).err,
              HasSubstr("would start at 0x10010020, and --in-implib has them at 0x10010000"));
  EXPECT_THAT(build_secure("-Wl,--in-implib=open.elf").err, HasSubstr("this is no import library"));
}

// The callback's call evicts the overlay that is waiting for it.
TEST_F(Secure, TheOverlayManagerWorksBehindTheGateways) {
  ASSERT_EQ(build_secure("-DOVERLAYS -Wl,--out-implib=gateways.o,--overlay-manager").err, "");
  build_open();
  EXPECT_EQ(boot(), 42);
}

TEST_F(Secure, GatewaysSurviveOptimisationAndFolding) {
  EXPECT_EQ(build_secure("-flto -Wl,--out-implib=gateways.o,--icf=all").status, 0);
  build_open();
  EXPECT_EQ(boot(), 42);
}

TEST_F(Secure, GatewaysNeedAPlaceOfTheirOwn) {
  for (const char* place : {"", ".all 0x10010000 : { *(.gnu*) }"}) {
    use_script(place);
    EXPECT_THAT(build_secure("").err, HasSubstr("the secure gateways have no address"));
  }
  EXPECT_EQ(build_secure("-Wl,--section-start=.gnu.sgstubs=0x10010000").err, "");

  assemble("half", ".thumb; function __acle_se_f; bx lr", "-mcpu=cortex-m33");
  EXPECT_THAT(refusal("half.o"),
              HasSubstr("f and __acle_se_f must both be global Thumb functions"));
  assemble(
      "paged",
      R"(.thumb; function reset; .section .one, "ax"; function f; function __acle_se_f; bxns lr; .section .two, "ax"; nop)",
      "-mcpu=cortex-m33");
  EXPECT_THAT(refusal("paged.o -T secure.ld --section-start=.gnu.sgstubs=0x10010000"),
              HasSubstr("the entry function f is in an overlay"));
}

}  // namespace
}  // namespace piggy::test
