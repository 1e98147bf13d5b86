// What U-Boot's bootz, booti and bootm do before they jump. Other loaders do the same or less.
#include <fmt/core.h>

#include "base/text.h"
#include "boot/steps.h"

namespace piggy::boot {
namespace {

constexpr uint64_t kDefaultBootmLength = 8 * kMiB;

const char* name_of_payload(const Subject& subject) { return subject.stub ? kZImage : kImage; }

void load_files(const Subject& subject, const Layout& layout, Memory& memory) {
  if (layout.file) {
    // booti unpacks a compressed Image somewhere else, and copies it back.
    const uint64_t size =
        subject.container ? subject.file_size : std::max(subject.file_size, subject.payload.size());
    const Region file = {subject.container ? subject.container->name : name_of_payload(subject),
                         Range::sized(*layout.file, size), Knob::file};
    layout.is_in_flash ? memory.keep(file) : memory.write(file);
  }
  memory.write({kTree, layout.tree, Knob::tree});
  memory.write({kInitrd, layout.initrd, Knob::initrd});
  memory.end_stage("loaded");
}

// A plain copy may overlap its source. A decoder is safe only if it never catches up with its
// input.
void check_unpacking(const Region& stream, const Region& output, Memory& memory) {
  if (!stream.range.overlaps(output.range)) return;
  const bool catches_up =
      output.range.end >= stream.range.end || output.range.start >= stream.range.start;
  memory.report(catches_up ? Severity::error : Severity::warning, Knob::file,
                fmt::format("the uImage {} over itself", catches_up ? "unpacks" : "may unpack"),
                {output, stream});
}

Entry open_container(const Subject& subject, const Container& container, const Layout& layout,
                     Memory& memory) {
  const Range data = layout.file ? Range::sized(stub::sum(*layout.file, container.data.origin()),
                                                container.data.size())
                                 : Range{};
  const Entry entry = layout.load ? Entry{*layout.load, Knob::load}
                                  : Entry{data.start, Knob::file, layout.is_in_flash};
  const Region payload = {name_of_payload(subject),
                          Range::sized(entry.address, subject.payload.size()), entry.knob};
  if (layout.file && entry.address == data.start && !container.is_compressed) {
    memory.release(container.name);
    memory.keep(payload);
    return {entry.address, entry.knob, layout.is_in_flash};
  }

  if (!container.must_stay_whole) {
    memory.release(container.name);
    if (container.is_compressed) check_unpacking({"its compressed data", data}, payload, memory);
  }
  if (!container.is_compressed && !subject.is_arm64 && payload.range.size() > kDefaultBootmLength) {
    memory.report(Severity::warning, Knob::none,
                  fmt::format("U-Boot has {} bytes to copy, and on ARM stops at 8 MiB by default",
                              with_commas(payload.range.size())),
                  {}, "raise its CONFIG_SYS_BOOTM_LEN, or use the type kernel_noload");
  }
  memory.write(payload);
  memory.end_stage("placed");
  memory.release(container.name);
  return entry;
}

// booti moves an arm64 Image to where it may run.
Entry align_arm64(const Subject& subject, const Entry& entry, Memory& memory) {
  const Address offset = subject.text_offset.value_or(0);
  const Address base = subject.runs_anywhere && !entry.is_in_flash
                           ? entry.address - stub::lower(entry.address, offset)
                           : memory.board().banks.begin()->start;
  const Address aligned = stub::sum(stub::round_up(base, 2 * kMiB), offset);
  if (aligned == entry.address) return entry;
  if (!entry.is_in_flash) {
    memory.report(
        Severity::warning, entry.knob,
        fmt::format("an arm64 Image cannot run at {:#x}; U-Boot's booti moves it to {:#x}, "
                    "but other loaders do not",
                    entry.address, aligned));
  }
  memory.release(name_of_payload(subject));
  memory.write(
      {name_of_payload(subject), Range::sized(aligned, subject.payload.size()), entry.knob});
  memory.end_stage("placed");
  return {aligned, entry.knob};
}

}  // namespace

Entry run_loader(const Subject& subject, const Layout& layout, Memory& memory) {
  load_files(subject, layout, memory);
  Entry entry = {layout.file.value_or(0), Knob::file, layout.is_in_flash};
  if (subject.container) {
    entry = open_container(subject, *subject.container, layout, memory);
  } else if (subject.is_arm64) {
    entry = align_arm64(subject, entry, memory);
  }
  // A load address has been reviewed with its container.
  if (entry.address % 4 != 0 && entry.knob == Knob::file) {
    memory.report(Severity::error, entry.knob,
                  fmt::format("ARM code cannot run at {:#x}", entry.address));
  }
  return entry;
}

}  // namespace piggy::boot
