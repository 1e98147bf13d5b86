// Boot parameters and kernels for the stub's host tests.
#pragma once

#include <initializer_list>
#include <random>
#include <string>

#include "base/bytes.h"
#include "support/scratch.h"

namespace piggy::test {

inline Bytes noise(size_t size, uint32_t seed) {
  std::minstd_rand random(seed);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = random() >> 8;
  return bytes;
}

inline Bytes compile_tree(const std::string& source, const std::string& flags = "") {
  const Scratch scratch;
  scratch.write("tree.dts", "/dts-v1/;\n" + source);
  scratch.must("dtc -q -O dtb -o tree.dtb tree.dts " + flags);
  return scratch.read("tree.dtb");
}

// As dtc sees it, sorted.
inline std::string source_of(ByteView tree) {
  const Scratch scratch;
  scratch.write("tree.dtb", tree);
  return scratch.must("dtc -q -s -I dtb -O dts tree.dtb");
}

// A core tag, the given words, a command line if there is one, and the end.
inline Bytes atag_list(std::initializer_list<uint32_t> words, std::string command_line = "") {
  Bytes list;
  const auto add = [&list](std::initializer_list<uint32_t> more) {
    for (const uint32_t word : more) append(list, bytes_of(word));
  };
  add({2, 0x54410001});
  add(words);
  if (!command_line.empty()) {
    command_line.resize(align_up(command_line.size() + 1, 4));
    add({static_cast<uint32_t>(2 + command_line.size() / 4), 0x54410009});
    append(list, ByteView(command_line));
  }
  add({0, 0});
  return list;
}

}  // namespace piggy::test
