// What a file says about how it boots, whatever board it is put on.
#pragma once

#include <optional>
#include <string>

#include "image/kernel/arm_tables.h"
#include "image/nest/nest.h"

namespace piggy::boot {

// A ramdisk or a device tree in a container. The loader finds a place for one that names none.
struct Companion {
  ByteView bytes;  // empty if there is none
  std::optional<uint64_t> load;
  bool is_compressed = false;  // a tree, which U-Boot unpacks; `bytes` are the result
};

// Another image of a FIT's configuration, which U-Boot copies to its place first.
struct Loadable {
  std::string name;
  uint64_t load, size;
};

// A uImage or a FIT, which U-Boot's bootm opens.
struct Container {
  std::string name;
  std::optional<uint64_t> load;  // unset: the kernel runs where it lies
  ByteView data;                 // the kernel as it is stored
  bool is_compressed = false;
  bool has_addresses = true;  // a FIT's kernel_noload may leave them out
  bool has_overlays = false;  // for the tree
  Companion ramdisk, tree;
  std::vector<Loadable> loadables;
};

struct Subject {
  uint64_t file_size = 0;
  std::optional<Container> container;

  // What the loader enters: a zImage with any appended tree, or else the Image.
  ByteView payload;
  bool is_compressed = false;  // outside any container, for booti to unpack
  bool is_codec_for_u_boot = true;
  std::optional<image::ZImageFacts> stub;
  uint64_t stub_offset = 0;  // past a prefix that runs into it
  ByteView appended_tree;    // if the stub reads it

  bool is_arm64 = false;
  // What the loader reads at the start of an arm64 payload, be it the kernel's header or a stub's.
  struct {
    uint64_t size = 0;
    bool runs_anywhere = false;
  } header;

  abi::Cpu oldest_cpu = abi::Cpu::armv5;  // that runs both stub and kernel, as far as it shows
  bool runs_anywhere = false;             // an arm64 Image that need not be at the start of RAM
  bool is_relocatable = false;            // nor at a 2 MiB boundary
  uint64_t page_size = 0;                 // of an arm64 kernel that says
  std::optional<image::ProcessorTable> processors;  // of a 32-bit one
  std::string release;
  uint64_t image_size = 0;
  std::optional<uint64_t> bss_size, text_offset;
  std::optional<uint64_t> fixed_address;  // of the kernel, where the stub has one

  // False also if the release is not known.
  bool is_older_than(unsigned major, unsigned minor) const;
};

// What the user knows and the file may not say.
struct Hints {
  std::string configuration;  // of a FIT
  std::optional<uint64_t> file_address;
  std::optional<uint64_t> bss_size, text_offset, fixed_address;
  bool loader_has_tree = false;
};

// Adds the faults that need no memory map. `root` must outlive the result.
Subject read_subject(const image::Part& root, const Hints& hints, Diagnostics& diagnostics);

}  // namespace piggy::boot
