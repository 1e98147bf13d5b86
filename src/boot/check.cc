#include "boot/check.h"

#include <fmt/core.h>

#include "boot/time_model.h"
#include "image/device_tree.h"
#include "image/kernel.h"

namespace piggy::boot {
namespace {

stub::Board board_of(const Subject& subject, const Setup& setup) {
  Bytes tree = setup.tree;
  if (!subject.appended_tree.empty()) {
    tree = image::checked_tree(subject.appended_tree);
  } else if (tree.empty() && subject.container &&
             image::identify(subject.container->tree.bytes) == image::Kind::device_tree) {
    tree = image::checked_tree(subject.container->tree.bytes);
  }
  stub::Board board;
  if (!tree.empty() && stub::fdt::size_of_tree(tree.data()) != 0) {
    stub::read_board(stub::fdt::Tree(tree.data()), board);
  }
  // A loader writes the RAM that it has found into the tree.
  if (!setup.ram.empty()) board.banks.clear();
  for (const Range& bank : setup.ram)
    board.banks.add(bank, stub::Board::Banks::WhenFull::forget_highest);
  return board;
}

Layout layout_of(const Subject& subject, Layout layout) {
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
bool can_rehearse(const stub::Board& board, const Setup& setup, const Layout& layout,
                  Diagnostics& diagnostics) {
  const bool has_address = layout.file || layout.load;
  if (has_address && !board.banks.empty()) return true;
  const std::string help = has_address ? "give --ram BASE:SIZE, or a --dtb with a memory node"
                           : board.banks.empty()
                               ? "give --ram BASE:SIZE and --at ADDRESS"
                               : "give --at with the address that it is loaded to";
  if (layout.file || !setup.ram.empty() || !setup.tree.empty() || !setup.layout.initrd.empty()) {
    throw UsageError(
        has_address ? "the board's RAM is not known" : "the file's address is not known", help);
  }
  diagnostics.note("only the file was checked, not its addresses", help);
  return false;
}

// False if the core cannot run the kernel at all.
bool check_core(const Subject& subject, const Core& core, Diagnostics& diagnostics) {
  const abi::Cpu needed = subject.oldest_cpu;
  if (core.architecture >= needed) return true;
  diagnostics.add({Severity::error,
                   fmt::format("this image needs {}, and {} is {}", image::name_of(needed),
                               core.name, image::name_of(core.architecture)),
                   {},
                   "take the kernel that was built for this board"});
  return false;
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
  const Work work = count_work(subject.payload);
  return Estimate{estimate_instructions(work), estimate_seconds(work, *setup.core, setup.mhz)};
}

}  // namespace

Verdict check(const Subject& subject, const Setup& setup, Diagnostics& diagnostics) {
  const stub::Board board = board_of(subject, setup);
  const Layout layout = layout_of(subject, setup.layout);
  Verdict verdict = {{board.banks.begin(), board.banks.end()}};
  if (can_rehearse(board, setup, layout, diagnostics)) {
    if (!subject.text_offset && !subject.fixed_address) {
      diagnostics.note("the file does not give its text offset; assuming 0x8000",
                       "if the kernel has another, give it with --text-offset");
    }
    Trace trace = rehearse(subject, board, layout);
    verdict.stages = std::move(trace.stages);
    verdict.remedies = find_remedies(subject, board, layout);
    for (Finding& finding : trace.findings) {
      finding.diagnostic.help = help_for(finding, subject, board, layout, verdict.remedies);
      diagnostics.add(std::move(finding.diagnostic));
    }
  }
  verdict.unpacking = judge_speed(subject, setup, diagnostics);
  return verdict;
}

}  // namespace piggy::boot
