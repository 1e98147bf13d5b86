// Links a few lines of assembly by a script, and reads the result with GNU binutils.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "support/scratch.h"

namespace piggy::test {

inline const std::string kMemory = R"(MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1K
  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 64K
}
)";

class LayoutTest : public testing::Test {
 protected:
  // `source` follows two bytes of .text.
  Outcome link(const std::string& source, const std::string& script,
               const std::string& options = "") {
    scratch_.write("a.s",
                   ".syntax unified; .thumb; .cpu cortex-m3; .global _start\n"
                   ".type _start, %function; _start: bx lr\n" +
                       source + "\n");
    scratch_.write("a.ld", script);
    scratch_.must("arm-none-eabi-as a.s -o a.o && rm -f a.elf");
    return scratch_.run("piggy link -T a.ld a.o -o a.elf " + options);
  }

  // What a link that must fail says.
  std::string errors(const std::string& source, const std::string& script,
                     const std::string& options = "") {
    const Outcome outcome = link(source, script, options);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_FALSE(scratch_.has("a.elf"));
    return outcome.err;
  }

  // What a link that must succeed says.
  std::string warnings(const std::string& source, const std::string& script,
                       const std::string& options = "") {
    const Outcome outcome = link(source, script, options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  }

  // "ADDRESS LOAD_ADDRESS", in hex.
  std::string addresses(const std::string& section) {
    return scratch_.must("arm-none-eabi-objdump -h a.elf | awk '$2 == \"" + section +
                         "\" { printf \"%s %s\", $4, $5 }'");
  }

  // "VALUE LETTER", as nm has them.
  std::string symbol(const std::string& name) {
    return scratch_.must("arm-none-eabi-nm a.elf | awk '$3 == \"" + name +
                         "\" { printf \"%s %s\", $1, $2 }'");
  }

  // A line each: type, address, load address, size in the file and in memory.
  std::string segments() {
    return scratch_.must(
        "arm-none-eabi-readelf -lW a.elf | awk '$2 ~ /^0x/ { print $1, $3, $4, $5, $6 }'");
  }

  Scratch scratch_;
};

}  // namespace piggy::test
