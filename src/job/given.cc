// Each function takes its struct apart with a structured binding. So a new field does not compile
// until it is named here, and no stamp can miss it.
#include "job/given.h"

#include <fmt/core.h>

#include "base/text.h"

namespace piggy::job {
namespace {

class Lister {
 public:
  void word(const char* option, std::string_view word) {
    if (!word.empty()) list.push_back({option, std::string(word)});
  }
  void flag(const char* option, bool is_set) { word(option, is_set ? "on" : ""); }
  void number(const char* option, std::optional<uint64_t> value) {
    if (value) word(option, std::to_string(*value));
  }
  void address(const char* option, std::optional<uint64_t> value) {
    if (value) word(option, fmt::format("{:#x}", *value));
  }
  void text(const char* option, const std::optional<std::string>& value) {
    if (value) word(option, in_quotes(*value));
  }
  void files(const char* option, const std::vector<InputFile>& files) {
    if (!files.empty()) list.push_back({option, "", files});
  }
  void file(const char* option, const InputFile& file) {
    if (file) files(option, {file});
  }

  Given list;
};

void list_stub(const StubSettings& settings, Lister& lister) {
  const auto& [kconfig, dtb, appended_dtb, atags, initrd, kernel_address, report, timer, hook,
               hook_failures] = settings;
  lister.file("--kconfig", kconfig);
  lister.file("--dtb", dtb);
  lister.flag("--appended-dtb", appended_dtb);
  if (atags) lister.word("--atags-cmdline", image::name_of(*atags));
  lister.file("--initrd", initrd);
  lister.address("--zreladdr", kernel_address);
  if (report) lister.text("--report", report->text);
  if (timer) lister.text("--timer", timer->text);
  lister.file("--hook", hook);
  lister.flag("--hook-failures", hook_failures);
}

void list_platform(const PlatformSettings& settings, Lister& lister) {
  const auto& [storage_rate, core, mhz, measured] = settings;
  if (storage_rate) lister.text("--storage", storage_rate->text);
  if (core != nullptr) lister.word("--core", core->name);
  lister.number("--mhz", mhz);
  if (measured) lister.text("--measured", measured->text);
}

}  // namespace

Given given(const ZImageSettings& settings) {
  const auto& [codec, picks_codec, filter, skips_check, best, efi, cpu, text_offset, bss_size,
               configuration, stub, platform, max_size] = settings;
  Lister lister;
  if (codec || picks_codec) lister.word("--codec", codec_name(settings));
  lister.flag("--filter", filter == true);
  lister.flag("--no-filter", filter == false);
  lister.flag("--no-check", skips_check);
  lister.flag("--best", best);
  lister.flag("--efi", efi == true);
  lister.flag("--no-efi", efi == false);
  if (cpu) lister.word("--cpu", image::name_of(*cpu));
  lister.address("--text-offset", text_offset);
  lister.number("--bss-size", bss_size);
  lister.text("--config", configuration);
  list_stub(stub, lister);
  list_platform(platform, lister);
  lister.number("--max-size", max_size);
  return lister.list;
}

Given given(const PlatformSettings& settings) {
  Lister lister;
  list_platform(settings, lister);
  return lister.list;
}

Given given(const HeaderSettings& settings) {
  const auto& [load, entry, name] = settings;
  Lister lister;
  lister.address("--load", load);
  lister.address("--entry", entry);
  lister.text("--name", name);
  return lister.list;
}

Given given(const FitSettings& settings) {
  const auto& [dtbs, initrd, hash, key, name, external_alignment] = settings;
  Lister lister;
  lister.files("--fit-dtb", dtbs);
  lister.file("--fit-initrd", initrd);
  if (hash) lister.word("--fit-hash", *hash);
  lister.file("--fit-key", key);
  lister.text("--fit-key-name", name);
  lister.number("--fit-external", external_alignment);
  return lister.list;
}

std::string in_quotes(std::string_view value) {
  std::string escaped;
  for (const char letter : value) {
    if (letter == '\\' || letter == '"') escaped += '\\';
    escaped += letter;
  }
  return '"' + printable(escaped) + '"';
}

}  // namespace piggy::job
