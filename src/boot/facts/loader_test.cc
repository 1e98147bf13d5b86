#include "boot/facts/loader.h"

#include <gtest/gtest.h>

#include "support/scratch.h"

namespace piggy::boot {
namespace {

TEST(Loader, IsNamedWithOrWithoutARelease) {
  EXPECT_EQ(loader_named("plain").kind, Loader::Kind::plain);
  EXPECT_EQ(loader_named("U-Boot").kind, Loader::Kind::u_boot);
  EXPECT_EQ(loader_named("u-boot").release, std::nullopt);
  for (const char* name : {"u-boot-2024.04", "U-Boot-v2024.04", "u-boot-2024.04-rc1"}) {
    EXPECT_EQ(loader_named(name).kind, Loader::Kind::u_boot) << name;
    EXPECT_EQ(to_string(loader_named(name).release.value_or(Release{})), "2024.04") << name;
  }
}

TEST(Loader, RefusesOtherNamesAndImpossibleReleases) {
  for (const std::string name : {"", "barebox", "u-boot-", "u-boot-2024", "u-boot-2024.4",
                                 "u-boot-2024.00", "u-boot-2024.13", "u-boot-2007.10"}) {
    EXPECT_EQ(test::error_of([&] { loader_named(name); }),
              "error: \"" + name +
                  "\" is not a loader\n"
                  "help: write u-boot, u-boot with its release such as u-boot-2024.04, or plain "
                  "for one that only loads files and jumps\n");
  }
}

TEST(UBootEnvironment, ReadsWhatPrintenvPrintsAndAnEditorSaves) {
  Environment environment;
  environment.read(
      "\xef\xbb\xbf"
      "bootargs=console=ttyS0 mem=64M\r\n  arch = arm \r\n\r\nEnvironment size: 42/8188 "
      "bytes\nlast=1");
  EXPECT_EQ(environment.text("bootargs"), "console=ttyS0 mem=64M");
  EXPECT_EQ(environment.text("arch"), "arm");
  EXPECT_EQ(environment.text("last"), "1");
  EXPECT_EQ(environment.text("Environment size: 42/8188 bytes"), std::nullopt);
}

TEST(UBootEnvironment, RefusesAFileThatIsNotSuchText) {
  for (const std::string_view text : {std::string_view("a=1\0b=2", 7), std::string_view("bootz")}) {
    EXPECT_EQ(test::error_of([&] { Environment().read(text); }),
              "error: this is not text with lines of NAME=VALUE\n"
              "help: save what printenv or fw_printenv prints, as UTF-8\n");
  }
}

TEST(UBootEnvironment, TheLastValueCountsAndAnEmptyOneUnsets) {
  Environment environment;
  environment.read("fdt_high=1\nfdt_high=2\n");
  EXPECT_EQ(environment.number("fdt_high"), 2U);
  environment.set("fdt_high=");
  EXPECT_EQ(environment.number("fdt_high"), std::nullopt);
}

TEST(UBootEnvironment, NumbersAreHexWithOrWithoutThePrefix) {
  Environment environment;
  environment.read("bare=10\nprefixed=0XfF\nwidest=ffffffffffffffff");
  EXPECT_EQ(environment.number("bare"), 16U);
  EXPECT_EQ(environment.number("prefixed"), 255U);
  EXPECT_EQ(environment.number("widest"), UINT64_MAX);
  for (const std::string value : {"16M", "0x", "${top}", "10000000000000000"}) {
    environment.set("bootm_size=" + value);
    EXPECT_EQ(test::error_of([&] { environment.number("bootm_size"); }),
              "error: U-Boot's bootm_size is \"" + value +
                  "\", which is not a hex number\n"
                  "help: give its value with --env bootm_size=NUMBER\n");
  }
}

}  // namespace
}  // namespace piggy::boot
