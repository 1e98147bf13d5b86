// What Linux asks of the memory that it wakes up in.
#include <fmt/core.h>

#include "base/text.h"
#include "boot/facts/command_line.h"
#include "boot/rehearsal/steps.h"

namespace piggy::boot {
namespace {

constexpr Address kAssumedBssSize = kMiB;
constexpr Address kUsualPageOffset = 0xc0000000;

Address size_of(const Banks& banks) {
  Address size = 0;
  for (const Range& bank : banks) size += bank.size();
  return size;
}

class Linux {
 public:
  Linux(const Subject& subject, const Entry& entry, Memory& memory)
      : subject_(subject),
        entry_(entry),
        memory_(memory),
        options_(memory_options(memory.scenario().command_line)),
        offset_(subject.text_offset.value_or(kUsualTextOffset)),
        base_(entry.address - stub::lower(entry.address, offset_)) {}

  Range start() {
    const Range image = Range::sized(entry_.address, subject_.image_size);
    const Range tables = {image.start - stub::lower(image.start, size_of_tables()), image.start};
    const Range bss = Range::sized(image.end, bss_size_of(subject_));
    const Region kernel = {"kernel", {tables.start, bss.end}, entry_.knob};
    if (entry_.is_in_flash) {
      memory_.report(Severity::error, Knob::none, "an Image cannot run from flash", {},
                     "have the loader copy it to RAM");
    }
    if (!memory_.is_ram(image)) return kernel.range;

    check_alignment();
    memory_.write({"kernel's first page tables", tables, entry_.knob});
    memory_.write(
        {subject_.bss_size ? "bss" : "bss (size assumed)", bss, entry_.knob, !subject_.bss_size});
    memory_.end_stage("bss");

    const Banks mapped = mapped_ram();
    const Region* tree = memory_.find(kTree);
    const Region* initrd = memory_.find(kInitrd);
    if (tree != nullptr) check_tree(*tree, mapped);
    if (!memory_.is_ram(kernel.range) || !check_ram(kernel, mapped)) return kernel.range;
    if (initrd != nullptr && memory_.is_ram(initrd->range)) {
      check_initrd(*initrd, kernel, tree, mapped);
    }
    check_free_ram(kernel, initrd != nullptr ? initrd->range.size() : 0, mapped);
    return kernel.range;
  }

 private:
  bool may_have_lpae() const { return !subject_.processors || subject_.processors->needs_lpae; }

  Address size_of_tables() const {
    if (subject_.is_arm64) return 0;
    return may_have_lpae() ? 20 * kKiB : 16 * kKiB;
  }

  // An Image's header or code says how far it runs from a boundary. Where the code does not, all
  // text offsets that Linux has had end alike.
  void check_alignment() {
    if (subject_.fixed_address) return;
    const Address unit = subject_.text_offset ? 2 * kMiB : 64 * kKiB;
    const Address excess = (entry_.address - offset_) % unit;
    if (excess != 0) {
      // A relocatable arm64 kernel puts up with this, and complains.
      const bool may_run = subject_.is_relocatable && excess % (64 * kKiB) == 0;
      memory_.report(may_run ? Severity::warning : Severity::error, entry_.knob,
                     fmt::format("the kernel is at {:#x}, but must be {:#x} past a multiple of {}",
                                 entry_.address, offset_, human_size(unit)));
    } else if (!subject_.is_arm64 && subject_.text_offset && subject_.is_older_than(5, 11) &&
               base_ % (16 * kMiB) != 0) {
      memory_.report(Severity::warning, entry_.knob,
                     fmt::format("before 5.11, Linux can take RAM to start at {:#x} only if it was "
                                 "built for that address; else it must be a multiple of 16 MiB",
                                 base_));
    }
  }

  // On ARM, mem= replaces the banks that the kernel is told of. On arm64 it only limits them.
  Banks told_ram() const {
    Banks banks = memory_.board().banks;
    if (options_.banks.empty()) return banks;
    if (!subject_.is_arm64) {
      banks.clear();
      for (const MemoryOptions::Bank& bank : options_.banks) {
        banks.add(Range::sized(bank.start.value_or(base_), bank.size));
      }
      return banks;
    }
    Address left = options_.banks.back().size;
    Banks kept;
    for (const Range& bank : banks) {
      const Address size = stub::lower(left, bank.size());
      kept.add(Range::sized(bank.start, size));
      left -= size;
    }
    return kept;
  }

  // A 32-bit kernel maps as much RAM as fits between its own start and its vmalloc area.
  Address end_of_low_memory() const {
    constexpr Address kGap = 8 * kMiB;
    const Address top = subject_.is_older_than(4, 4) ? 0xff000000 : 0xff800000;
    const Address page_offset =
        subject_.processors ? subject_.processors->link_address - offset_ : kUsualPageOffset;
    const Address room = top - stub::lower(top, stub::sum(page_offset, kGap));
    const Address vmalloc = std::max(options_.vmalloc.value_or(240 * kMiB), 16 * kMiB);
    return stub::sum(base_, std::max(room - stub::lower(room, vmalloc), 32 * kMiB));
  }

  // What the kernel can reach while it starts.
  Banks mapped_ram() const {
    Banks banks = told_ram();
    if (!subject_.runs_anywhere) banks.keep_only({base_, UINTPTR_MAX});
    if (!subject_.is_arm64 && !banks.empty()) {
      banks.keep_only({stub::round_up(banks.begin()->start, 2 * kMiB), end_of_low_memory()});
    }
    return banks;
  }

  // False if the kernel cannot live in the RAM that it is told of.
  bool check_ram(const Region& kernel, const Banks& mapped) {
    constexpr const char* kTold = "the kernel's RAM";
    constexpr const char* kHelp = "see to the DTB's memory node, and to mem= on the command line";
    const Banks told = told_ram();
    for (const Range& bank : told) {
      if (memory_.is_ram(bank)) continue;
      // Most loaders write the true size into the tree.
      const Scenario& scenario = memory_.scenario();
      const bool may_be_mended = scenario.loader.kind == Loader::Kind::unknown &&
                                 !scenario.edits_tree && options_.banks.empty();
      memory_.report(may_be_mended ? Severity::warning : Severity::error, Knob::none,
                     "the kernel is told of RAM that is not there",
                     with_banks({kTold, bank}, "RAM", memory_.ram()), kHelp);
    }
    // An arm64 kernel adds itself back to what mem= leaves.
    if (!holds(subject_.is_arm64 ? memory_.board().banks : mapped, kernel.range)) {
      memory_.report(Severity::error, kernel.knob,
                     "the kernel is not within the RAM that it can use",
                     with_banks(kernel, kTold, subject_.is_arm64 ? told : mapped),
                     holds(told, kernel.range) ? "" : kHelp);
      return false;
    }
    // A stub gives up less than 2 MiB to reach a boundary, and an unknown offset may be larger.
    const Address slack = subject_.text_offset ? 2 * kMiB : 4 * kMiB;
    const Range lost = {memory_.ram().begin()->start, base_};
    if (!subject_.runs_anywhere && !lost.empty() && lost.size() >= slack) {
      memory_.report(
          Severity::warning, kernel.knob,
          fmt::format("the kernel takes RAM to start at {:#x}, and loses what lies below", base_),
          {{"lost", lost}});
    }
    return true;
  }

  void check_tree(const Region& tree, const Banks& mapped) {
    const auto report = [&](Severity severity, std::string message) {
      memory_.report(severity, tree.knob, std::move(message), {tree});
    };
    if (tree.range.start % 8 != 0) {
      report(Severity::error,
             fmt::format("the DTB is at {:#x}, but must be at a multiple of 8", tree.range.start));
    } else if (tree.range.start == 0) {
      report(Severity::error, "the DTB is at address 0, which Linux takes for none");
    }
    // A 32-bit kernel maps the section that the tree starts in, and the next.
    const Address section =
        subject_.processors && subject_.processors->needs_lpae ? 2 * kMiB : kMiB;
    const Range window =
        subject_.is_arm64 ? Range::sized(tree.range.start, 2 * kMiB)
                          : Range::sized(stub::round_down(tree.range.start, section), 2 * section);
    if (tree.range.size() > window.size()) {
      memory_.report(
          Severity::error, Knob::none,
          fmt::format("the DTB is larger than the {} that Linux maps", human_size(window.size())),
          {tree}, "leave out its padding or its symbols");
    } else if (tree.range.end > window.end) {
      memory_.report(Severity::error, tree.knob,
                     "the DTB runs past the window that Linux maps it in",
                     {tree, {"mapped", window}});
    }
    if (subject_.is_arm64) return;
    if (tree.range.end > 4 * kGiB) {
      report(Severity::error, "a 32-bit kernel cannot be given a DTB above 4 GiB");
    } else if (subject_.is_older_than(5, 11) && !holds(mapped, tree.range)) {
      // Later releases of 5.4 and 5.10 have the remedy too.
      report(subject_.is_older_than(5, 4) ? Severity::error : Severity::warning,
             "before 5.11, Linux reads a DTB only in the RAM that it maps");
    }
  }

  // A 32-bit kernel reserves an initrd by whole pages, and drops it if one of them is taken.
  void check_initrd(const Region& initrd, const Region& kernel, const Region* tree,
                    const Banks& mapped) {
    const auto report = [&](Knob knob, std::string message, const std::vector<Region>& evidence) {
      memory_.report(Severity::error, knob, std::move(message), evidence);
    };
    const Range pages = initrd.range.widened_to(stub::kPageSize);
    for (const Region* other : {&kernel, subject_.is_arm64 ? nullptr : tree}) {
      if (other != nullptr && !initrd.range.overlaps(other->range) &&
          pages.overlaps(other->range)) {
        report(std::max(initrd.knob, other->knob),
               fmt::format("the initrd shares a page with the {}", other->name), {initrd, *other});
      }
    }
    const std::vector<Region> evidence = with_banks(initrd, "used", mapped);
    if (!mapped.empty() && pages.start < mapped.begin()->start) {
      report(initrd.knob, "the initrd is below the RAM that the kernel uses", evidence);
    } else if (subject_.is_arm64) {
      const Range window = {std::min(pages.start, kernel.range.start),
                            std::max(pages.end, kernel.range.end)};
      if (window.widened_to(kGiB).size() <= 32 * kGiB) return;
      memory_.report(Severity::warning, initrd.knob,
                     "the initrd and the kernel are not within 32 GiB, so it may be out of reach",
                     {initrd, kernel});
    } else if (pages.end > end_of_low_memory()) {
      report(initrd.knob,
             fmt::format("the initrd is past the first {}, which is all that this kernel maps",
                         human_size(end_of_low_memory() - base_)),
             evidence);
    } else if (!holds(mapped, pages)) {
      report(initrd.knob, "the initrd is outside the RAM that the kernel is told of", evidence);
    }
  }

  // A rough floor: the initrd is unpacked beside itself, and the kernel's first allocations grow
  // with its own size.
  void check_free_ram(const Region& kernel, Address initrd_size, const Banks& mapped) {
    const Address ram = size_of(mapped);
    const Address needed = kernel.range.size() * 3 / 2 + 2 * initrd_size + 2 * kMiB;
    if (ram >= needed) return;
    memory_.report(Severity::error, kernel.knob,
                   fmt::format("the kernel has {} of RAM to use, and needs about {} to start",
                               human_size(ram), human_size(needed)),
                   with_banks(kernel, "used", mapped));
  }

  const Subject& subject_;
  const Entry& entry_;
  Memory& memory_;
  MemoryOptions options_;
  Address offset_;
  Address base_;  // where the kernel takes RAM to start
};

}  // namespace

Address bss_size_of(const Subject& subject) { return subject.bss_size.value_or(kAssumedBssSize); }

Range start_linux(const Subject& subject, const Entry& entry, Memory& memory) {
  return Linux(subject, entry, memory).start();
}

}  // namespace piggy::boot
