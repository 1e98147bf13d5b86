#include "job/zimage/kconfig.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <sstream>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"
#include "elf/reader.h"
#include "image/nest/nest.h"

namespace piggy::job {
namespace {

constexpr size_t kLargestKconfig = 16 * kMiB;

struct Kconfig {
  bool is_arm64 = false;
  bool appended_dtb = false;
  image::Atags atags = image::Atags::replace;
  bool finds_ram = true;
  std::optional<uint64_t> start_of_ram;
};

// By name without CONFIG_, all in lower case. A later line overrides an earlier one, also with
// "# CONFIG_NAME is not set".
std::map<std::string, std::string> kconfig_values(std::string_view text) {
  text = without_byte_order_mark(text);
  std::map<std::string, std::string> values;
  std::istringstream lines(lower_case(text));
  for (std::string line; std::getline(lines, line);) {
    std::erase_if(line,
                  [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; });
    constexpr std::string_view kSet = "config_";
    constexpr std::string_view kUnset = "#config_";
    constexpr std::string_view kUnsetEnd = "isnotset";
    if (line.starts_with(kUnset) && line.ends_with(kUnsetEnd)) {
      values.erase(line.substr(kUnset.size(), line.size() - kUnset.size() - kUnsetEnd.size()));
    } else if (const size_t sign = line.find('='); line.starts_with(kSet) && sign != line.npos) {
      values[line.substr(kSet.size(), sign - kSet.size())] =
          line.substr(sign + 1, line.find('#', sign) - sign - 1);
    }
  }
  return values;
}

// The file may be compressed, as /proc/config.gz is.
Kconfig read_kconfig(ByteView file) {
  if (file.size() > kLargestKconfig) {
    throw OverLimit(fmt::format("the file has {}, and the limit for a .config is {}",
                                human_size(file.size()), human_size(kLargestKconfig)));
  }
  const image::Part root = image::open_nest(file, kLargestKconfig);
  image::require_sound(root);
  auto values = kconfig_values(image::innermost(root).bytes.text());
  const auto has = [&](const char* name) { return values[name] == "y"; };
  if (!has("arm") && !has("arm64")) {
    throw Error("this is not the .config of an ARM kernel: it has no CONFIG_ARM or CONFIG_ARM64",
                "a defconfig leaves out the defaults; give the .config in the build folder");
  }
  Kconfig config = {.is_arm64 = has("arm64")};
  if (config.is_arm64) return config;
  config.appended_dtb = has("arm_appended_dtb");
  config.atags = !has("arm_atag_dtb_compat")                 ? image::Atags::ignore
                 : has("arm_atag_dtb_compat_cmdline_extend") ? image::Atags::extend
                                                             : image::Atags::replace;
  config.finds_ram = has("auto_zreladdr");
  if (const std::string& hex = values["phys_offset"]; !config.finds_ram && !hex.empty()) {
    config.start_of_ram = within("CONFIG_PHYS_OFFSET", [&] {
      return parse_address(hex.starts_with("0x") ? hex : "0x" + hex);
    });
  }
  return config;
}

std::optional<uint32_t> fixed_address(const Kconfig& config, const image::Kernel& kernel) {
  if (!config.start_of_ram) return std::nullopt;
  if (*config.start_of_ram > UINT32_MAX - kernel.text_offset) {
    throw Error(fmt::format("CONFIG_PHYS_OFFSET is {:#x}, past a 32-bit stub's reach",
                            *config.start_of_ram));
  }
  return *config.start_of_ram + kernel.text_offset;
}

// Each as the option that gives it.
std::vector<std::string> take_from(const Kconfig& config, const image::Kernel& kernel,
                                   StubSettings& stub) {
  if (config.is_arm64 != (kernel.cpu == image::Cpu::arm64)) {
    throw Error(fmt::format("this .config is for {}, and the kernel is not",
                            config.is_arm64 ? "arm64" : "32-bit ARM"),
                "give the one that the kernel was built with");
  }
  std::vector<std::string> taken;
  if (config.appended_dtb && !std::exchange(stub.appended_dtb, true)) {
    taken.emplace_back("--appended-dtb");
  }
  if (config.appended_dtb && !stub.atags) {
    stub.atags = config.atags;
    taken.push_back(fmt::format("--atags-cmdline {}", name_of(config.atags)));
  }
  if (config.finds_ram || stub.kernel_address) return taken;
  stub.kernel_address = fixed_address(config, kernel);
  if (stub.kernel_address) {
    taken.push_back(fmt::format("--zreladdr {:#x}", *stub.kernel_address));
  } else if (!kernel.heritage.kernel_address) {
    throw UsageError(
        "this kernel unpacks to a fixed address, which its .config does not give",
        "add --zreladdr with zreladdr-y from the board's arch/arm/mach-*/Makefile.boot");
  }
  return taken;
}

std::vector<std::string> lacking(const Kconfig& config, const StubSettings& given,
                                 const image::StubOptions& stub) {
  std::vector<std::string> lines;
  const bool takes_tree = stub.appended_dtb || !stub.dtb.empty();
  if (config.appended_dtb && !takes_tree) {
    lines.emplace_back("CONFIG_ARM_APPENDED_DTB: a tree that is appended will not be used");
  }
  if (config.appended_dtb && takes_tree && !given.atags && config.atags != stub.atags) {
    lines.emplace_back(config.atags == image::Atags::extend
                           ? "CONFIG_ARM_ATAG_DTB_COMPAT_CMDLINE_EXTEND: the ATAGs' command line "
                             "will replace the tree's"
                           : "no CONFIG_ARM_ATAG_DTB_COMPAT: ATAGs will change the appended tree");
  }
  if (!config.finds_ram && !stub.kernel_address) {
    lines.emplace_back(
        "no CONFIG_AUTO_ZRELADDR: the stub will look for RAM, not use a fixed address");
  }
  return lines;
}

}  // namespace

ZImageSettings with_kconfig(ZImageSettings settings, const image::Kernel& kernel,
                            Diagnostics& diagnostics) {
  const InputFile file = settings.stub.kconfig;
  if (!file) return settings;
  const ByteView bytes = file.bytes();
  const auto taken =
      within(file.path(), [&] { return take_from(read_kconfig(bytes), kernel, settings.stub); });
  if (!taken.empty()) diagnostics.add({Severity::note, "taken from " + file.path(), taken});
  return settings;
}

void compare_with_config_beside(const InputFile& vmlinux, const image::Kernel& kernel,
                                const ZImageSettings& settings, const image::StubOptions& stub,
                                Diagnostics& diagnostics) {
  if (settings.stub.kconfig || kernel.cpu == image::Cpu::arm64) return;
  const std::string path = std::filesystem::path(vmlinux.path()).replace_filename(".config");
  std::error_code missing;
  if (vmlinux.path() == "-" || !std::filesystem::is_regular_file(path, missing)) return;
  if (!elf::is_elf(vmlinux.bytes())) return;
  try {
    const auto lines = lacking(read_kconfig(read_file(path).bytes()), settings.stub, stub);
    if (lines.empty()) return;
    diagnostics.add({Severity::warning, fmt::format("{} asks for what this zImage lacks", path),
                     lines, fmt::format("add --kconfig {}", path)});
  } catch (const Error&) {
    // Nobody named this file, and it may be another program's.
  }
}

}  // namespace piggy::job
