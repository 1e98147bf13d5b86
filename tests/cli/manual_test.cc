// Runs the commands that the manual shows, a page at a time and in its order.
#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/file.h"
#include "cli/shell.h"

namespace piggy::test {
namespace {

// Not those that build, test or measure the whole project.
constexpr std::string_view kStarts[] = {"piggy ",
                                        "piggy-",
                                        "build/piggy ",
                                        "tools/count-decoder ",
                                        "tools/qemu-boot ",
                                        "make -C ",
                                        "arm-none-eabi-",
                                        "openssl ",
                                        "mkdir "};

struct Shown {
  std::string command;
  bool fails = false;
};

// A command is an indented line, perhaps after "$ " and with its output below it.
std::vector<Shown> commands_in(std::string_view page) {
  std::vector<Shown> commands;
  std::istringstream lines{std::string(page)};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("    ")) continue;
    line.erase(0, line.starts_with("    $ ") ? 6 : 4);
    for (std::string more; line.ends_with('\\') && std::getline(lines, more);) line += '\n' + more;
    if (line.starts_with("error: ") && !commands.empty()) commands.back().fails = true;
    const auto starts_line = [&](std::string_view start) { return line.starts_with(start); };
    if (std::ranges::any_of(kStarts, starts_line)) commands.push_back({line});
  }
  return commands;
}

std::vector<std::string> pages_with_commands() {
  std::vector<std::string> pages = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source_path("docs"))) {
    if (commands_in(read_file(entry.path()).bytes().text()).empty()) continue;
    pages.push_back("docs" / entry.path().filename());
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

class Manual : public Shell, public testing::WithParamInterface<std::string> {};

TEST_P(Manual, ShowsCommandsThatWork) {
  must("cp " + kernel_path("debian/armhf.vmlinuz") + " vmlinuz && cp " +
       kernel_path("initrd.cpio") + " rootfs.cpio");
  write("board.dts", R"(/dts-v1/; / { #address-cells = <1>; #size-cells = <1>; compatible = "a,b";
    memory@80000000 { device_type = "memory"; reg = <0x80000000 0x20000000>; }; };)");
  write("start.c", "int f(void); void _start(void) { f(); }");
  write("f.c", "int helper(void) { return 0; } int f(void) { return helper(); }");
  write("main.c", "int f(void) { return 0; } int main(void) { return f(); }");
  write("board.ld", "ENTRY(_start) SECTIONS { .text 0 : { *(.text*) } }");
  // No link to a reference kernel stays, since the manual's commands write files of those names.
  must(R"sh(set -e
    for file in vmlinux Image; do cp --remove-destination "$(realpath $file)" $file; done
    cp -r "$SOURCE/examples" .
    ln -s "$SOURCE/tools" "$SOURCE/include" .
    mkdir build; ln -s "$BUILD"/{piggy,libexec,tests,device} build
    piggy build vmlinux -o out --codec lz4 --load 0x40008000
    cp out/{zImage,uImage} .
    dtc -q -o board.dtb board.dts
    for copy in a b u-boot; do cp board.dtb $copy.dtb; done
    openssl genpkey -quiet -algorithm RSA -out dev.key
    arm-none-eabi-gcc -mcpu=cortex-m3 -ffunction-sections -c start.c f.c main.c
    cp rootfs.cpio initrd.img
    gzip <rootfs.cpio >initrd.cpio.gz
    echo boot >boot.cmd)sh");
  const std::vector<Shown> commands =
      commands_in(read_file(source_path(GetParam())).bytes().text());
  EXPECT_FALSE(commands.empty());
  for (const Shown& shown : commands) said(shown.fails ? 1 : 0, shown.command);
}

INSTANTIATE_TEST_SUITE_P(Page, Manual, testing::ValuesIn(pages_with_commands()),
                         [](const auto& info) {
                           std::string name = std::filesystem::path(info.param).stem();
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace
}  // namespace piggy::test
