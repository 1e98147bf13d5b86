// What a file says about how it boots, whatever board it is put on.
#pragma once

#include <optional>
#include <string>

#include "image/nest.h"

namespace piggy::boot {

// A ramdisk or a device tree in a container. The loader finds a place for one that names none.
struct Companion {
  ByteView bytes;  // empty if there is none
  std::optional<uint64_t> load;
};

// A uImage or a FIT, which U-Boot's bootm opens.
struct Container {
  std::string name;
  std::optional<uint64_t> load;  // unset: the kernel runs where it lies
  ByteView data;                 // the kernel as it is stored
  bool is_compressed = false;
  bool must_stay_whole = false;  // more is read from it after the kernel
  Companion ramdisk, tree;
};

struct Subject {
  uint64_t file_size = 0;
  std::optional<Container> container;

  // What the loader enters: a zImage with any appended tree, or else the Image.
  ByteView payload;
  std::optional<image::ZImageFacts> stub;
  ByteView appended_tree;  // if the stub reads it

  bool is_arm64 = false;
  abi::Cpu oldest_cpu = abi::Cpu::armv5;  // that runs both stub and kernel, as far as it shows
  bool runs_anywhere = false;             // an arm64 Image that need not be at the start of RAM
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
