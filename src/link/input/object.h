// One relocatable object, checked and split into sections. Objects are read side by side, so
// nothing here knows of the others: ids count from this file's first section.
//
// Later passes index the symbol and section tables without checks, so every index is checked here.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "link/input/inputs.h"

namespace piggy::link {

// Of the groups with one signature, only the first is linked.
struct ComdatGroup {
  std::string_view signature;
  SectionId member = kNone;  // the others are on its ring
  bool is_linkonce = false;
};

// The only symbol that a slim object shows to those that cannot read it.
constexpr std::string_view kSlimMark = "__gnu_lto_slim";

struct Object {
  ObjectFile file;
  std::vector<InputSection> sections;
  std::vector<ComdatGroup> groups;
  std::vector<uint32_t> hashes;      // of the global symbols' names
  std::vector<FileContent> buffers;  // unpacked sections
};

// Given an object with intermediate code, returns what is to be linked for now.
using Admit = std::function<Object(Object)>;

struct ReadMode {
  bool keeps_debug_information = true;
  bool is_partial = false;  // -r keeps the groups, and the sections that only a linker reads
};

// Errors name the file.
Object read_object(InputFile file, ReadMode mode);

bool is_bitcode(ByteView bytes);
// Whether the file is the work of a compiler, even one that cannot be linked, and so no script.
bool looks_compiled(ByteView bytes);

}  // namespace piggy::link
