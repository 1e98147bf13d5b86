#include "job/nest/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "image/fdt/device_tree.h"
#include "job/nest/open.h"
#include "job/zimage/settings.h"

namespace piggy::job {
namespace {

// Empty without an address.
boot::Range range_of(const LoadedFile& loaded) {
  const size_t size = loaded.file.bytes().size();
  if (size == 0) throw Error(fmt::format("{}: the file is empty", loaded.file.path()));
  return loaded.address ? boot::Range::sized(*loaded.address, size) : boot::Range{};
}

boot::Loader loader_of(const CheckRequest& request) {
  boot::Loader loader = request.loader;
  if (!request.environment.empty() || request.bootm_length) {
    if (loader.kind == boot::Loader::Kind::plain) {
      throw UsageError(fmt::format("{} is U-Boot's, but --loader is plain",
                                   request.environment.empty() ? "--bootm-len" : "--env"),
                       "leave out one of them");
    }
    loader.kind = boot::Loader::Kind::u_boot;
  }
  boot::Environment environment;
  for (const Variables& variables : request.environment) {
    if (variables.file) {
      const std::string_view text = variables.file.bytes().text();
      within(variables.file.path(), [&] { environment.read(text); });
    } else {
      environment.set(variables.assignment);
    }
  }
  if (!request.environment.empty()) loader.environment = environment;
  if (request.loader_ram) loader.own_memory = *request.loader_ram;
  loader.bootm_length = request.bootm_length;
  return loader;
}

boot::Setup setup_of(const CheckRequest& request) {
  boot::Setup setup = {.ram = request.ram,
                       .layout = {.file = request.address, .is_in_flash = request.is_in_flash},
                       .core = request.core,
                       .loader = loader_of(request)};
  if (setup.core != nullptr) {
    setup.mhz = clock_of(*setup.core, request.mhz);
  } else if (request.mhz) {
    throw UsageError("--mhz is the clock of a core, and none is named", "add --core");
  }
  if (const InputFile& tree = request.dtb.file) {
    setup.layout.tree = range_of(request.dtb);
    setup.tree = within(tree.path(), [&] { return image::checked_tree(tree.bytes()); });
  }
  if (request.initrd.file) {
    setup.layout.initrd = range_of(request.initrd);
    if (setup.layout.initrd.empty()) {
      throw UsageError("--initrd has no address", "write FILE@ADDRESS");
    }
  }
  return setup;
}

bool is_warning(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::warning; }

// A warning that is not about speed alone.
bool is_doubt(const Diagnostic& diagnostic) {
  return is_warning(diagnostic) && !diagnostic.message.starts_with("slow");
}

Outlook outlook_of(const Diagnostics& diagnostics) {
  if (diagnostics.has_errors()) return Outlook::fails;
  if (std::ranges::any_of(diagnostics.all(), is_doubt)) return Outlook::doubtful;
  return std::ranges::any_of(diagnostics.all(), is_warning) ? Outlook::slow : Outlook::sound;
}

}  // namespace

CheckResult check(const CheckRequest& request, Diagnostics& diagnostics) {
  const boot::Setup setup = setup_of(request);
  const boot::Hints hints = {.configuration = request.configuration.value_or(""),
                             .file_address = setup.layout.file,
                             .bss_size = request.bss_size,
                             .text_offset = request.text_offset,
                             .fixed_address = request.kernel_address,
                             .loader_has_tree = !setup.layout.tree.empty()};
  // The loader is given the image, not the dump around it.
  const image::Part root = open_image(request.input, Origin::image);
  CheckResult result = {.mhz = setup.mhz};
  result.verdict = within(request.input.path(), [&] {
    return boot::check(boot::read_subject(root, hints, diagnostics), setup, diagnostics);
  });
  result.signatures = verify_signatures(root, request.key, diagnostics);
  result.outlook = outlook_of(diagnostics);
  if (request.is_strict && result.outlook != Outlook::fails &&
      (result.outlook == Outlook::doubtful || !result.verdict.not_judged.empty())) {
    diagnostics.add(
        {Severity::error, "--strict passes no boot that has a warning or is not wholly judged"});
  }
  return result;
}

}  // namespace piggy::job
