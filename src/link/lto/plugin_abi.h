// The interface between a linker and a compiler's plug-in, as GCC and LLVM implement it. The
// numbers and the layouts are those of the linker plug-in API of GNU binutils.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace piggy::link::lto {

enum class Status : int { ok, no_symbols, bad_handle, error };
enum class Level : int { info, warning, error, fatal };
enum class OutputKind : int { object, program, shared_object, movable_program };
enum class SymbolKind : uint8_t { defined, weakly_defined, wanted, weakly_wanted, common };
enum class SymbolVisibility : int { normal, protected_, internal, hidden };

// What became of a symbol of the intermediate code.
enum class Resolution : int {
  unknown,
  undefined,
  prevails,           // and something outside that code needs it
  prevails_within,    // so the compiler may drop it, or make it local
  gives_way_to_code,  // a definition that loses
  gives_way_within,
  found_within,  // a reference
  found_in_code,
};

struct FileRecord {
  const char* name;
  int descriptor;
  off_t offset;
  off_t size;
  void* handle;
};

struct SymbolRecord {
  const char* name;
  const char* version;
  int kind;  // in its lowest byte
  SymbolVisibility visibility;
  uint64_t size;
  const char* comdat_key;
  Resolution resolution;
};

// The linker passes a list of these to the plug-in's `onload`.
struct Offer {
  enum class Tag : int {
    end = 0,
    api_version = 1,
    output_kind = 3,
    option = 4,
    register_claim = 5,
    register_compile = 6,
    register_clean_up = 7,
    add_symbols = 8,
    get_symbols = 9,
    add_input_file = 10,
    message = 11,
    get_input_file = 12,
    release_input_file = 13,
    add_input_library = 14,
    output_name = 15,
    gnu_ld_version = 17,
    get_view = 18,
    get_symbols_v2 = 25,
  };

  Tag tag;
  union {
    int number;
    const void* pointer;
  };
};

using OnLoad = Status (*)(const Offer*);
using ClaimHook = Status (*)(const FileRecord*, int* claimed);
using Hook = Status (*)();

}  // namespace piggy::link::lto
