#include "job/zimage/inherit.h"

#include <fmt/core.h>

#include "base/text.h"
#include "image/nest/nest.h"

namespace piggy::job {
namespace {

using image::Heritage;
using Lines = std::vector<std::string>;

std::optional<abi::Descriptor> descriptor_of(const Heritage& heritage) {
  return heritage.stub ? heritage.stub->descriptor : std::nullopt;
}

bool has_option(const Heritage& heritage, abi::StubOption option) {
  const std::optional<abi::Descriptor> descriptor = descriptor_of(heritage);
  return descriptor && (descriptor->options & option) != 0;
}

bool takes_appended_dtb(const Heritage& heritage) {
  return heritage.stub && (heritage.stub->reads_appended_dtb || !heritage.dtb.empty());
}

// The kernel's own stub folds ATAGs only with CONFIG_ARM_ATAG_DTB_COMPAT.
image::Atags atags_of(const Heritage& heritage) {
  if (const std::optional<abi::Descriptor> own = descriptor_of(heritage))
    return image::atags_of(*own);
  const bool ignores =
      heritage.stub && heritage.stub->reads_appended_dtb && !heritage.stub->folds_atags;
  return ignores ? image::Atags::ignore : image::Atags::replace;
}

image::Timer timer_of(const abi::Descriptor& old) {
  return {old.timer_address, old.timer_frequency};
}

bool keeps_timer(const abi::Descriptor& old, const ZImageSettings& settings) {
  return old.timer_frequency != 0 && !settings.stub.timer &&
         !(settings.stub.report && settings.platform.mhz);
}

// Each as the option that would give it.
Lines carried_settings(const image::Kernel& kernel, const ZImageSettings& settings) {
  const Heritage& old = kernel.heritage;
  const std::optional<abi::Descriptor> descriptor = descriptor_of(old);
  const StubSettings& stub = settings.stub;
  Lines lines;
  const auto add = [&](bool is_carried, const std::string& option, const std::string& value) {
    if (is_carried) lines.push_back(option + (value.empty() ? "" : " ") + value);
  };
  const auto sized = [](const Bytes& bytes) {
    return fmt::format("({} bytes)", with_commas(bytes.size()));
  };
  add(!settings.text_offset && old.text_offset == kernel.text_offset, "--text-offset",
      fmt::format("{:#x}", kernel.text_offset));
  add(!settings.cpu && old.cpu == kernel.cpu, "--cpu", std::string(image::name_of(kernel.cpu)));
  add(!settings.bss_size && old.bss_size == kernel.bss_size, "--bss-size",
      fmt::format("{:#x}", kernel.bss_size));
  add(!stub.kernel_address && old.kernel_address.has_value(), "--zreladdr",
      fmt::format("{:#x}", old.kernel_address.value_or(0)));
  add(!stub.appended_dtb && takes_appended_dtb(old), "--appended-dtb", "");
  add(!stub.dtb && !old.dtb.empty(), "--dtb", sized(old.dtb));
  add(!stub.atags && atags_of(old) != image::Atags::replace, "--atags-cmdline",
      std::string(name_of(atags_of(old))));
  add(!settings.efi && kernel.supports_efi && !kernel.had_efi_entry, "--no-efi", "");
  if (!descriptor) return lines;
  add(!settings.skips_check && !has_option(old, abi::kCheckPayload), "--no-check", "");
  add(!stub.report && descriptor->uart != abi::Uart::none, "--report",
      to_string(image::serial_port_of(*descriptor)));
  add(keeps_timer(*descriptor, settings), option_for(timer_of(*descriptor)), "");
  add(!stub.initrd && !old.initrd.empty(), "--initrd", sized(old.initrd));
  add(!stub.hook && !old.hook.empty(), "--hook", sized(old.hook));
  add(!stub.hook && !stub.hook_failures && has_option(old, abi::kHookFailures), "--hook-failures",
      "");
  return lines;
}

void add_unknown_address(const image::Kernel& kernel, const ZImageSettings& settings,
                         Lines& lines) {
  if (settings.stub.kernel_address) return;
  // A kernel whose entry code works out where RAM is runs wherever the new stub puts it.
  if (!settings.text_offset && !image::text_offset_in_code(kernel.image)) {
    throw UsageError(
        "the old stub does not show whether it unpacks to a fixed address, and the boot depends on "
        "it",
        fmt::format(
            "give --zreladdr with the start of RAM plus {0:#x}; or --text-offset {0:#x}, if "
            "RAM starts at a multiple of 128 MiB",
            kernel.text_offset));
  }
  lines.emplace_back("whether it unpacks to a fixed address; the new stub finds RAM (--zreladdr)");
}

void add_unknown_command_line(const Heritage& old, const ZImageSettings& settings, Lines& lines) {
  if (settings.stub.atags) return;
  // Replacing and extending differ only if the tree has a command line.
  const image::Part tree =
      image::open_nest(settings.stub.dtb ? settings.stub.dtb.bytes() : old.dtb);
  const auto* facts = tree.as<image::DeviceTreeFacts>();
  if (facts != nullptr && !facts->command_line.empty()) {
    throw UsageError(
        "the old stub does not show whether a command line in ATAGs replaces the appended device "
        "tree's or extends it, and the boot depends on it",
        "give --atags-cmdline replace, which is the kernel's default, or --atags-cmdline extend");
  }
  lines.emplace_back(
      "whether a command line in ATAGs extends an appended tree's; it now replaces it "
      "(--atags-cmdline)");
}

Lines unknown_settings(const image::Kernel& kernel, const ZImageSettings& settings) {
  const Heritage& old = kernel.heritage;
  Lines lines;
  if (!old.stub || old.stub->descriptor || settings.stub.kconfig) return lines;
  const bool is_read = old.stub->finds_own_address.has_value();
  if (!is_read) add_unknown_address(kernel, settings, lines);
  if (old.stub->folds_atags || (!is_read && !old.dtb.empty())) {
    add_unknown_command_line(old, settings, lines);
  } else if (!is_read && !settings.stub.appended_dtb && !settings.stub.dtb) {
    lines.emplace_back(
        "whether it looks for an appended tree; the new stub does not (--appended-dtb)");
  }
  return lines;
}

void warn_of_differences(const image::Kernel& kernel, Diagnostics& diagnostics) {
  const Heritage& old = kernel.heritage;
  if (old.was_signed) warn_of_lost_signature(diagnostics);
  if (!old.stub || old.stub->descriptor) return;
  if (old.stub->start != 0) {
    diagnostics.warn(
        fmt::format("the old zImage is linked to run at {:#x}, as from flash", old.stub->start),
        "piggy's runs at any address, and from flash it needs --zreladdr");
  }
}

}  // namespace

image::ZImageOptions with_inherited(image::ZImageOptions options, const image::Kernel& kernel,
                                    const ZImageSettings& settings) {
  const Heritage& old = kernel.heritage;
  image::StubOptions& stub = options.stub;
  stub.appended_dtb |= takes_appended_dtb(old);
  if (stub.dtb.empty()) stub.dtb = old.dtb;
  if (stub.initrd.empty()) stub.initrd = old.initrd;
  if (stub.hook.empty()) stub.hook = old.hook;
  if (!stub.kernel_address) stub.kernel_address = old.kernel_address;
  if (!settings.stub.atags) stub.atags = atags_of(old);
  if (const std::optional<abi::Descriptor> descriptor = descriptor_of(old)) {
    options.check &= has_option(old, abi::kCheckPayload);
    if (!settings.stub.report) stub.report = image::serial_port_of(*descriptor);
    if (keeps_timer(*descriptor, settings)) stub.timer = timer_of(*descriptor);
    // A new hook may be one that was written for two events.
    if (!settings.stub.hook) stub.hook_knows_failure |= has_option(old, abi::kHookFailures);
    if (!options.filter && settings.codec == descriptor->codec) {
      options.filter = descriptor->filter != abi::Filter::none;
    }
  }
  if (settings.stub.atags && !stub.appended_dtb && stub.dtb.empty()) {
    throw UsageError("--atags-cmdline concerns an appended device tree, and there is none",
                     "add --dtb or --appended-dtb");
  }
  return options;
}

void explain_inheritance(const image::Kernel& kernel, const ZImageSettings& settings,
                         Diagnostics& diagnostics) {
  const Lines unknown = unknown_settings(kernel, settings);
  const Lines carried = carried_settings(kernel, settings);
  const bool had_settings = kernel.heritage.stub || kernel.heritage.load_address;
  if (had_settings && !carried.empty()) {
    diagnostics.add({Severity::note, "carried over from the old image", carried});
  }
  if (!unknown.empty())
    diagnostics.add({Severity::note, "could not tell from the old stub", unknown});
  warn_of_differences(kernel, diagnostics);
}

void warn_of_lost_signature(Diagnostics& diagnostics) {
  diagnostics.warn("the old image is signed for UEFI Secure Boot, and that signature is lost",
                   "sign the new image again with sbsign");
}

}  // namespace piggy::job
