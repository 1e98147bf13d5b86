// Makes a file of the build part of the program.
#pragma once

#include "base/bytes.h"

// Defines `ByteView embedded_NAME()`. The assembler looks for `file` in its -I folders.
#define PIGGY_EMBED_FILE(name, file)                                                               \
  asm(".pushsection .rodata\n.balign 16\npiggy_" #name "_start:\n.incbin \"" file                  \
      "\"\npiggy_" #name "_end:\n.popsection");                                                    \
  extern "C" [[gnu::visibility("hidden")]] const uint8_t piggy_##name##_start[];                   \
  extern "C" [[gnu::visibility("hidden")]] const uint8_t piggy_##name##_end[];                     \
  static piggy::ByteView embedded_##name() {                                                       \
    return {piggy_##name##_start, static_cast<size_t>(piggy_##name##_end - piggy_##name##_start)}; \
  }
