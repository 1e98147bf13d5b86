// The steps of a rehearsal. Each is given memory as the one before left it.
#pragma once

#include "base/limits.h"
#include "boot/rehearsal/rehearsal.h"

namespace piggy::boot {

// The names of the regions that pass from step to step.
constexpr const char* kTree = "DTB";
constexpr const char* kInitrd = "initrd";
constexpr const char* kZImage = "zImage";
constexpr const char* kImage = "Image";

constexpr Address kUsualTextOffset = 0x8000;
// A stub looks for the start of RAM at the multiple of this below itself.
constexpr Address kRamStep = 128 * kMiB;

// Where something is run, and the address of the user's that decides it.
struct Entry {
  Address address = 0;
  Knob knob = Knob::none;
  bool is_in_flash = false;
};

// Each returns the entry of the next step. A loader that refuses, or a stub that halts, has none.
std::optional<Entry> run_loader(const Subject& subject, const Layout& layout, Memory& memory);
Entry run_kernels_stub(const Subject& subject, const Entry& entry, Memory& memory);
std::optional<Entry> run_piggys_stub(const Subject& subject, const Entry& entry, Memory& memory);
// Returns the memory that the kernel takes.
Range start_linux(const Subject& subject, const Entry& entry, Memory& memory);

// The subject's, or else a guess.
Address bss_size_of(const Subject& subject);

}  // namespace piggy::boot
