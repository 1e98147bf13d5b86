// Follows each page of the manual in a folder of its own, and compares the output that it shows.
// manual_page.h has the conventions of a page.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "cli/manual_page.h"
#include "support/kernels.h"

namespace piggy::test::manual {
namespace {

// What the pages take the reader to have. A file is made only for a page whose commands name it.
struct Given {
  std::string_view name;
  std::string_view recipe;
};

// Kernels are copied, since the manual's commands write files of those names.
constexpr Given kGiven[] = {
    {"examples/", R"(cp -r "$SOURCE/examples" .)"},
    {"vmlinux", R"(cp "$KERNELS/small/vmlinux" .)"},
    {"vmlinuz", R"(cp "$KERNELS/stock/small.gzip.zImage" vmlinuz)"},
    {"vmlinuz-armmp", R"(cp "$KERNELS/debian/armhf.vmlinuz" vmlinuz-armmp)"},
    {"db.key", "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=db -keyout db.key -out db.pem"},
    {" Image", R"(cp "$KERNELS/small.Image" Image)"},
    {" zImage", R"(piggy zimage "$KERNELS/small/vmlinux" -o zImage --codec lz4)"},
    {"out/uImage", R"(piggy build "$KERNELS/small/vmlinux" -o out --codec lz4 --load 0x40008000)"},
    {".dtb", R"(dtc -q -o board.dtb - <<<'/dts-v1/; / {
                  #address-cells = <1>; #size-cells = <1>; compatible = "a,b";
                  memory@80000000 { device_type = "memory"; reg = <0x80000000 0x20000000>; }; };'
                for copy in a b u-boot; do cp board.dtb $copy.dtb; done)"},
    {"vendor.uImage",
     R"(dtc -q - <<<'/dts-v1/; / { model = "Test board"; compatible = "test,board"; };' -O dtb |
          cat "$KERNELS/stock/small.lz4.zImage" - >joined
        SOURCE_DATE_EPOCH=1798233211 piggy uimage joined -o vendor.uImage -a 0x40008000 -n vendor)"},
    {"flash.bin",
     R"(head -c 4M /dev/zero | tr '\0' '\377' >flash.bin
        dtc -q - <<<'/dts-v1/; / { model = "Test board"; compatible = "test,board"; };' -O dtb |
          dd of=flash.bin bs=256K seek=1 conv=notrunc
        dd if=vendor.uImage of=flash.bin bs=1M seek=1 conv=notrunc)"},
    {"boot.img",
     R"(mkbootimg --kernel "$KERNELS/stock/small.lz4.zImage" --ramdisk "$KERNELS/initrd.cpio" -o boot.img)"},
    {"rootfs.cpio", R"(cp "$KERNELS/initrd.cpio" rootfs.cpio)"},
    {"initrd.img", R"(cp "$KERNELS/initrd.cpio" initrd.img && truncate -s 2M initrd.img)"},
    {"initrd.cpio.gz", R"(gzip -1 <"$KERNELS/initrd.cpio" >initrd.cpio.gz)"},
    {"boot.cmd", "echo boot >boot.cmd"},
    {"start.o main.o",
     R"(echo 'int f(void); void _start(void) { f(); }' >start.c
        echo 'int helper(void) { return 0; } int f(void) { return helper(); }' >f.c
        echo 'int f(void) { return 0; } int main(void) { return f(); }' >main.c
        echo 'ENTRY(_start) SECTIONS { .text 0 : { *(.text*) } }' >board.ld
        arm-none-eabi-gcc -mcpu=cortex-m3 -ffunction-sections -c start.c f.c main.c)"},
};

std::vector<Step> steps_of(const std::string& page) {
  return PageReader(read_file(source_path(page)).bytes().text()).steps();
}

std::vector<std::string> pages_with_commands() {
  std::vector<std::string> pages = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source_path("docs"))) {
    // The pages in folders are about other build systems, and have tests of their own.
    if (entry.is_directory()) continue;
    const std::string page = "docs" / entry.path().filename();
    if (!steps_of(page).empty()) pages.push_back(page);
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

void provide_files(const Scratch& folder, const std::vector<Step>& steps) {
  folder.must(R"(ln -s "$SOURCE/tools" . && mkdir build && ln -s "$BUILD"/{piggy,libexec} build)");
  const std::string kernels = std::filesystem::path(kernel_path("small.Image")).parent_path();
  for (const Given& given : kGiven) {
    const auto names_it = [&](const Step& step) {
      return step.command.find(given.name) != std::string::npos;
    };
    if (std::ranges::none_of(steps, names_it)) continue;
    folder.must("set -e; KERNELS=" + shell_quoted(kernels) + "\n" + std::string(given.recipe));
  }
}

class Manual : public testing::TestWithParam<std::string> {};

TEST_P(Manual, ShowsCommandsThatWork) {
  const Scratch folder;
  const std::vector<Step> steps = steps_of(GetParam());
  EXPECT_FALSE(steps.empty());
  provide_files(folder, steps);
  // Each step has a shell of its own, so what the reader's shell would remember is run again.
  std::string shell = "exec 2>&1\n";
  for (const Step& step : steps) {
    const Outcome outcome = folder.run(shell + step.command);
    const bool fails = std::ranges::any_of(
        step.output, [](const std::string& line) { return line.starts_with("error: "); });
    EXPECT_EQ(outcome.status, fails ? 1 : 0) << step.command << "\n" << outcome.out;
    EXPECT_TRUE(!step.shows_output || matches(step.output, lines_of(outcome.out), step.varying))
        << GetParam() << " does not show what this prints:\n$ " << step.command << "\n"
        << outcome.out;
    if (step.command.starts_with("cd ") || step.command.starts_with("export ")) {
      shell += step.command + "\n";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Page, Manual, testing::ValuesIn(pages_with_commands()),
                         [](const auto& info) {
                           std::string name = std::filesystem::path(info.param).stem();
                           std::erase(name, '-');
                           return name;
                         });

TEST(ManualPage, LetsOnlyTheListedValuesDiffer) {
  const std::vector<Step> steps = PageReader(R"(<!-- varies: 6.1.195
  3,042,368 ##.. -->

    $ piggy info Image
    Linux 6.1.195,  3,042,368 bytes at 0x8000 ##..
    ...
      text offset 0x8000

Prose ends the list.

    $ piggy --version
    6.1.195
)")
                                      .steps();
  ASSERT_EQ(steps.size(), 2U);
  const auto accepts = [&](const std::string& first, const std::string& rest) {
    return matches(steps[0].output, lines_of(first + "\n" + rest), steps[0].varying);
  };
  const std::string first = "Linux 6.1.200, 999 bytes at 0x8000 .###";
  const std::string last = "  text offset 0x8000\n";
  EXPECT_TRUE(accepts(first, last));
  EXPECT_TRUE(accepts(first, "left\nout\n" + last));
  EXPECT_FALSE(accepts("Linux 6.1.200, 999 words at 0x8000 .###", last));
  EXPECT_FALSE(accepts("Linux 6.1.200, 999 bytes at 0x9000 .###", last));
  EXPECT_FALSE(accepts("Linux 6.1.200, bytes at 0x8000 .###", last));
  EXPECT_FALSE(accepts(first, "text offset 0x8000\n"));
  EXPECT_FALSE(accepts(first, last + "warning: more\n"));
  EXPECT_FALSE(accepts(first, ""));
  EXPECT_FALSE(matches(steps[1].output, lines_of("6.1.200"), steps[1].varying));
}

}  // namespace
}  // namespace piggy::test::manual
