#include "boot/check.h"

#include <fmt/core.h>

#include "image/kernel/kernel.h"

namespace piggy::boot {
namespace {

Layout layout_of(const Subject& subject, const Scenario& scenario, Layout layout) {
  // A tree that reaches the kernel as it is may name the initrd itself.
  if (layout.initrd.empty() && (!scenario.edits_tree || !subject.appended_tree.empty())) {
    layout.initrd = scenario.board.initrd;
  }
  if (!subject.container) return layout;
  const auto fill = [](Range& range, const Companion& part) {
    if (range.empty() && part.load) range = Range::sized(*part.load, part.bytes.size());
  };
  layout.load = subject.container->load;
  fill(layout.tree, subject.container->tree);
  // U-Boot takes a ramdisk's load address of 0 for none.
  if (subject.container->ramdisk.load != 0) fill(layout.initrd, subject.container->ramdisk);
  return layout;
}

// False if the user asked only about the file.
bool can_rehearse(const Banks& ram, const Setup& setup, const Layout& layout,
                  Diagnostics& diagnostics) {
  const bool has_address = layout.file || layout.load;
  if (has_address && !ram.empty()) return true;
  const std::string help = has_address   ? "give --ram BASE:SIZE, or a --dtb with a memory node"
                           : ram.empty() ? "give --ram BASE:SIZE and --at ADDRESS"
                                         : "give --at with the address that it is loaded to";
  if (layout.file || !setup.ram.empty() || !setup.tree.empty() || !setup.layout.initrd.empty()) {
    throw UsageError(
        has_address ? "the board's RAM is not known" : "the file's address is not known", help);
  }
  diagnostics.note("only the file was checked, not its addresses", help);
  return false;
}

// Empty if the core can run the kernel, as far as that shows.
std::string why_core_cannot_run(const Subject& subject, const Core& core) {
  if (core.architecture < subject.oldest_cpu) {
    return fmt::format("this image needs {}, and {} is {}", image::name_of(subject.oldest_cpu),
                       core.name, image::name_of(core.architecture));
  }
  if (subject.page_size == 16 * kKiB && (core.features & Core::has_16k_pages) == 0) {
    return fmt::format("this kernel uses 16 KiB pages, which {} does not have", core.name);
  }
  if (!subject.is_arm64 && (core.features & Core::runs_arm32_kernels) == 0) {
    return fmt::format("this is a 32-bit kernel, and {} runs 32-bit code only in user space",
                       core.name);
  }
  if (!subject.processors) return "";
  if (subject.processors->needs_lpae && (core.features & Core::has_lpae) == 0) {
    return fmt::format("this kernel needs LPAE, which {} does not have", core.name);
  }
  if (!subject.processors->supports(core.midr)) {
    return fmt::format("{} is not among the processors that this kernel was built for", core.name);
  }
  return "";
}

// False if the core cannot run the kernel at all.
bool check_core(const Subject& subject, const Core& core, Diagnostics& diagnostics) {
  const std::string reason = why_core_cannot_run(subject, core);
  if (reason.empty()) return true;
  diagnostics.add({Severity::error, reason, {}, "take the kernel that was built for this board"});
  return false;
}

std::vector<Omission> omissions_in(const Subject& subject, const Setup& setup, const Layout& layout,
                                   bool has_rehearsed) {
  std::vector<Omission> omissions;
  const auto add_if = [&](bool is_open, const char* what, const char* option) {
    if (is_open) omissions.push_back({what, option});
  };
  add_if(!has_rehearsed, "any address", "--ram and --at");
  if (has_rehearsed) {
    const Loader& loader = setup.loader;
    const std::optional<Container>& container = subject.container;
    const bool carries_tree =
        !subject.appended_tree.empty() || (container && !container->tree.bytes.empty());
    add_if(!layout.file, "the file's own place", "--at");
    add_if(layout.tree.empty() && !carries_tree &&
               (subject.is_arm64 || !setup.tree.empty() || loader.kind == Loader::Kind::unknown),
           "the DTB's place", "--dtb FILE@ADDRESS");
    add_if(container && container->has_overlays, "the DTB's overlays", "");
    if (loader.kind != Loader::Kind::plain) {
      add_if(!loader.environment, "where U-Boot moves a DTB and an initrd", "--env");
      add_if(!loader.environment && subject.is_compressed, "where U-Boot unpacks the Image",
             "--env");
      add_if(loader.own_memory.empty(), "the loader's own memory", "--loader-ram");
    }
    add_if(!subject.bss_size, "the kernel's bss", "--bss-size");
    add_if(!subject.text_offset && !subject.fixed_address, "the text offset", "--text-offset");
    add_if(subject.stub && !subject.stub->descriptor && !subject.stub->finds_own_address &&
               !subject.fixed_address,
           "how the stub finds RAM", "--zreladdr");
  }
  add_if(setup.core == nullptr, "the core", "--core");
  add_if(setup.core != nullptr && !subject.is_arm64 && !subject.processors,
         "the kernel's list of processors", "");
  return omissions;
}

// What the kernel's own stub leaves to chance on this core. Piggy's sees to all but the clock.
void list_slow_causes(const Core& core, Diagnostics& diagnostics) {
  constexpr const char* kRepack = "piggy repack --codec CODEC puts in a stub that ";
  if (core.trap == Core::Trap::needs_smp_bit) {
    diagnostics.warn(
        fmt::format("slow: {} caches no data until ACTLR.SMP is set, which this stub never does; "
                    "unless the loader has, unpacking takes about 20 times as long",
                    core.name),
        fmt::format("set bit 6 of ACTLR in the loader; {}does", kRepack));
  }
  if (core.trap == Core::Trap::needs_write_back) {
    diagnostics.note(
        fmt::format("slow, if the kernel has CONFIG_CPU_DCACHE_WRITETHROUGH or its vendor maps RAM "
                    "as shareable: {} then caches nothing",
                    core.name),
        fmt::format("{}does neither", kRepack));
  }
  if (core.architecture < abi::Cpu::armv7) {
    diagnostics.note(
        "slow, if the kernel has CONFIG_DEBUG_UNCOMPRESS or does not know the core's ID: before "
        "ARMv7 the stub then leaves the MMU off",
        fmt::format("{}always turns it on", kRepack));
  }
  diagnostics.note("slow, if the loader leaves the clock low",
                   "raise it in the loader, or with piggy zimage --hook");
}

std::optional<Estimate> judge_speed(const Subject& subject, const Setup& setup,
                                    Diagnostics& diagnostics) {
  if (setup.core != nullptr && !check_core(subject, *setup.core, diagnostics)) return std::nullopt;
  if (setup.core == nullptr || !subject.stub) return std::nullopt;
  if (!subject.stub->descriptor) {
    list_slow_causes(*setup.core, diagnostics);
    return std::nullopt;
  }
  return estimate(count_work(subject.payload, *setup.core->model), *setup.core, setup.mhz);
}

}  // namespace

Verdict check(const Subject& subject, const Setup& setup, Diagnostics& diagnostics) {
  const std::vector<Scenario> scenarios =
      scenarios_of(subject, setup.loader, setup.ram, setup.tree);
  const Banks& ram = scenarios.front().ram;
  const Layout layout = layout_of(subject, scenarios.front(), setup.layout);
  Verdict verdict = {{ram.begin(), ram.end()}};
  const bool rehearses = can_rehearse(ram, setup, layout, diagnostics);
  verdict.not_judged = omissions_in(subject, setup, layout, rehearses);
  if (rehearses) {
    if (!subject.text_offset && !subject.fixed_address) {
      diagnostics.note("the file does not give its text offset; assuming 0x8000",
                       "if the kernel has another, give it with --text-offset");
    }
    Trace trace = rehearse(subject, scenarios, layout);
    verdict.stages = std::move(trace.stages);
    verdict.remedies = find_remedies(subject, scenarios, layout);
    for (Finding& finding : trace.findings) {
      finding.diagnostic.help = help_for(finding, subject, scenarios, layout, verdict.remedies);
      diagnostics.add(std::move(finding.diagnostic));
    }
  }
  verdict.unpacking = judge_speed(subject, setup, diagnostics);
  return verdict;
}

}  // namespace piggy::boot
