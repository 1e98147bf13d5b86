#include "cli/stub_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "image/fdt/device_tree.h"
#include "image/hook.h"

namespace piggy::cli {
namespace {

image::SerialPort parse_serial_port(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string kind = lower_case(text.substr(0, colon));
  const size_t comma = text.find(',');
  const bool has_shift = comma != std::string_view::npos;
  if (colon == std::string_view::npos || (kind != "8250" && (kind != "pl011" || has_shift))) {
    throw UsageError(fmt::format("\"{}\" is not a serial port", text),
                     "write pl011:ADDRESS, 8250:ADDRESS or 8250:ADDRESS,SHIFT");
  }
  const uint64_t address = parse_address(text.substr(colon + 1, comma - colon - 1));
  const uint64_t shift = has_shift ? parse_decimal(text.substr(comma + 1)) : 0;
  if (shift > 4) {
    throw UsageError(fmt::format("a shift of {} is too large", shift),
                     "give the port's reg-shift from the device tree, most often 2");
  }
  const uint64_t width = kind == "pl011" ? 4 : std::min(1U << shift, 4U);
  if (address % width != 0) {
    throw UsageError(fmt::format("{:#x} is not aligned for the port's registers", address),
                     "give the address of its first register");
  }
  return {kind == "pl011" ? abi::Uart::pl011 : abi::Uart::ns8250, address,
          static_cast<uint8_t>(shift)};
}

// Empty if the option is not given.
ByteView content_of(const Arguments& arguments, const std::string& name,
                    void (*check)(ByteView) = nullptr) {
  if (!arguments.has(name)) return {};
  const ByteView content = arguments.file(name);
  within(arguments.text(name), [&] {
    if (content.empty()) throw Error("the file is empty", fmt::format("leave out {}", name));
    if (check != nullptr) check(content);
  });
  return content;
}

}  // namespace

Options stub_options() {
  return {
      {.name = "--dtb", .takes = Takes::input_file, .help = "Append a device tree"},
      {.name = "--appended-dtb", .help = "Use a device tree that is appended later, with cat"},
      {.name = "--atags-cmdline",
       .takes = Takes::choice,
       .help = "ATAGs replace (default) or extend an appended tree's command line; or ignore them",
       .choices = {"replace", "extend", "ignore"}},
      {.name = "--initrd", .takes = Takes::input_file, .help = "Carry an initrd in the image"},
      {.name = "--zreladdr",
       .takes = Takes::address,
       .help = "Unpack to this fixed address; needed to run from flash",
       .maximum = UINT32_MAX},
      {.name = "--report",
       .takes = Takes::text,
       .help = "Print progress, caches and time on pl011:ADDRESS or 8250:ADDRESS[,SHIFT]",
       .placeholder = "PORT"},
      {.name = "--hook",
       .takes = Takes::input_file,
       .help =
           "Code, bare or in an object file, to run before unpacking and at intervals during it"},
  };
}

image::StubOptions read_stub_options(const Arguments& arguments, image::Cpu cpu) {
  image::StubOptions options = {
      .appended_dtb = arguments.has("--appended-dtb"),
      .dtb = content_of(arguments, "--dtb", [](ByteView tree) { image::checked_tree(tree); }),
      .initrd = content_of(arguments, "--initrd"),
      .kernel_address = arguments.number("--zreladdr")};
  for (const image::Atags atags : {image::Atags::extend, image::Atags::ignore}) {
    if (arguments.text("--atags-cmdline") == name_of(atags)) options.atags = atags;
  }
  if (const ByteView hook = content_of(arguments, "--hook"); !hook.empty()) {
    const std::string name = arguments.text("--hook");
    options.hook = within(name, [&] { return image::hook_code(hook, name, cpu); });
  }
  if (arguments.has("--report")) {
    options.report =
        within("--report", [&] { return parse_serial_port(arguments.text("--report")); });
  }
  return options;
}

}  // namespace piggy::cli
