// The options that the firmware started the zImage with, which are the kernel's command line.
#pragma once

#include "stub/range.h"

namespace piggy::stub::efi {

// UTF-16, with no NUL at its end.
struct Text {
  const char16_t* start = nullptr;
  const char16_t* end = nullptr;

  // Takes `prefix` off the front, if it is there.
  bool skip(const char* prefix);
  bool is(const char* word) const;
  // Takes off all up to the next `separator` outside quotes, and returns it.
  Text take_until(char16_t separator);
  bool empty() const { return start == end; }
};

// The options end at a NUL or with their first line.
Text command_line_in(const char16_t* options, size_t bytes);

// Takes words off `line` up to one that starts with `name`, such as "dtb=", and leaves the rest of
// that word in `value`. False if there is none before "--", where the words for init begin.
bool take_option(Text& line, const char* name, Text& value);
bool has_word(Text line, const char* word);
// Whether a list such as "efi=debug,novamap" has the item.
bool has_item(Text line, const char* name, const char* item);

// Writes at most kMostBytesALetter for each letter, then a NUL. Returns the size with that.
constexpr size_t kMostBytesALetter = 3;
size_t to_utf8(Text text, uint8_t* to);

}  // namespace piggy::stub::efi
