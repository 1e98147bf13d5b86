#include "overlay/firmware.h"

#include <fmt/core.h>

#include <algorithm>

#include "elf/reader.h"

namespace piggy::test {
namespace {

const std::vector<Core>& cores() {
  const std::string sram = "ORIGIN = 0x20000000, LENGTH = 1M";
  const std::string secure_sram = "ORIGIN = 0x38000000, LENGTH = 1M";
  const std::string dram = "ORIGIN = 0x04000000, LENGTH = 1M";  // out of a branch's reach
  const std::string a8 = "integratorcp -cpu cortex-a8", r5 = "integratorcp -cpu cortex-r5";
  static const std::vector<Core> kCores = {
      {"m0", "-mcpu=cortex-m0", "microbit", "ORIGIN = 0x20000000, LENGTH = 16K"},
      {"m3", "-mcpu=cortex-m3", "mps2-an385", sram},
      {"m4f", "-mcpu=cortex-m4 -mfloat-abi=hard", "mps2-an386", sram},
      {"m7", "-mcpu=cortex-m7 -mfloat-abi=hard", "mps2-an500", sram},
      {"m23", "-mcpu=cortex-m23", "mps2-an505", secure_sram, 0x10000000},
      {"m33", "-mcpu=cortex-m33 -mfloat-abi=hard", "mps2-an505", secure_sram, 0x10000000},
      {"m55_integer", "-mcpu=cortex-m55+nofp -mfloat-abi=hard", "mps3-an547",
       "ORIGIN = 0x20000000, LENGTH = 512K"},
      {"a_arm", "-mcpu=cortex-a8 -marm -mfloat-abi=hard", a8, dram},
      {"a_thumb", "-mcpu=cortex-a8 -mthumb", a8, dram},
      {"r_arm", "-mcpu=cortex-r5 -marm", r5, dram},
      {"r_thumb", "-mcpu=cortex-r5 -mthumb -mfloat-abi=hard", r5 + "f", dram}};
  return kCores;
}

}  // namespace

const Core& core_named(std::string_view name) {
  return *std::ranges::find(cores(), name, &Core::name);
}

std::vector<std::string> core_names() {
  std::vector<std::string> names;
  for (const Core& core : cores()) names.push_back(core.name);
  return names;
}

Firmware::Firmware() {
  use_core("m3");
  use_windows({{"a", "b", "c"}, {"d", "e"}});
}

void Firmware::use_core(std::string_view name) {
  core_ = &core_named(name);
  write("memory.ld",
        fmt::format("MEMORY {{ FLASH (rx) : ORIGIN = {}, LENGTH = 256K\n RAM : {} }}\n",
                    core_->flash, core_->ram));
}

void Firmware::use_windows(const std::vector<std::vector<std::string>>& windows,
                           std::string_view load_region) const {
  std::string text = "window_1 = ORIGIN(RAM);\n";
  for (const auto& members : windows) {
    text += "OVERLAY : {\n";
    for (const std::string& name : members) {
      text += fmt::format("  .ov.{0} {{ *(.ov.{0} .ov.{0}.* .bss.ov.{0}) . = ALIGN(8); }}\n", name);
    }
    text += fmt::format("}} >RAM AT>{}\n", load_region);
  }
  write("overlays.ld", text);
}

void Firmware::use_paged(std::string_view inputs, bool is_copied) const {
  write("overlays.ld",
        fmt::format(".start : {{ board.o(.text*) }} >FLASH\n"
                    ".paged : ALIGN(4) {{ {} {} {} }} >RAM AT>FLASH\n{}",
                    is_copied ? "paged_start = .;" : "", inputs, is_copied ? "paged_end = .;" : "",
                    is_copied ? "paged_image = LOADADDR(.paged);\n" : ""));
}

std::string Firmware::gcc() const {
  return fmt::format("arm-none-eabi-gcc {} {} -g", core_->flags, libc_);
}

void Firmware::compile(const std::string& source, const std::string& flags) {
  const bool is_text = source.find('\n') != std::string::npos;
  if (is_text) {
    write("program.c",
          "#define IN(name) __attribute__((section(\".ov.\" #name), noinline))\n"
          "#define RESIDENT __attribute__((noinline))\n#line 1\n" +
              source);
  }
  must(
      fmt::format("{0} -O1 -c $SOURCE/tests/overlay/programs/board.c {1} && "
                  "{0} -I$SOURCE/include {2} -c {3} -o program.o",
                  gcc(), flags.find("-DUNPACK_DATA") != std::string::npos ? "-DUNPACK_DATA" : "",
                  flags, is_text ? "program.c" : "$SOURCE/tests/overlay/programs/" + source));
}

constexpr std::string_view kLinkWords =
    "--specs=nosys.specs -nostartfiles -T $SOURCE/tests/overlay/programs/board.ld board.o "
    "program.o";

std::string Firmware::link(const std::string& flags, int status) const {
  const Outcome outcome = run(
      fmt::format("{} -B$BUILD/libexec/piggy {} {} -lm -o firmware.elf", gcc(), kLinkWords, flags));
  EXPECT_EQ(outcome.status, status) << outcome.err;
  return outcome.err;
}

std::string Firmware::qemu() const {
  return fmt::format(
      "QEMU_AUDIO_DRV=none timeout 20 qemu-system-arm -M {} -display none -monitor none "
      "-serial none",
      core_->machine);
}

std::string Firmware::boot(int status, const std::string& image) const {
  const Outcome outcome =
      run(fmt::format("{} -chardev stdio,id=out -semihosting-config "
                      "enable=on,userspace=on,chardev=out {} </dev/null",
                      qemu(), image));
  EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
  return outcome.out;
}

std::string Firmware::boot_flat() const {
  must(
      fmt::format("mkdir -p flat && cd flat && cp ../*.o ../memory.ld . && "
                  "echo '.flat : {{ *(.ov.*) }} >FLASH' >overlays.ld && {} {} -lm -o flat.elf",
                  gcc(), kLinkWords));
  return boot(0, "-kernel flat/flat.elf");
}

std::string Firmware::debug(const std::string& arguments, const std::string& filter) const {
  // QEMU may be gone before it answers `kill`, and the last command gives the status.
  return must(
      fmt::format("timeout 40 gdb-multiarch -batch -nx firmware.elf "
                  "-ex 'target remote | {} -semihosting-config enable=on,target=native -S "
                  "-gdb stdio -kernel firmware.elf' {} -ex kill -ex echo 2>&1 {}",
                  qemu(), arguments, filter));
}

uint32_t Firmware::ram_of_paged() const {
  const Bytes file = read("firmware.elf");
  uint64_t start = UINT64_MAX, end = 0;
  for (const elf::Section& section : elf::read_elf(file).sections) {
    if (!section.name.starts_with(".paged") || section.name.ends_with(".packed")) continue;
    start = std::min(start, section.address);
    end = std::max(end, section.address + section.size);
  }
  return end - start;
}

uint32_t Firmware::size_of_flat_image() const {
  must("arm-none-eabi-objcopy -O binary firmware.elf firmware.bin");
  return read("firmware.bin").size();
}

}  // namespace piggy::test
