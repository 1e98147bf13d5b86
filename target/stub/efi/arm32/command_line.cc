#include "stub/efi/arm32/command_line.h"

namespace piggy::stub::efi {

bool Text::skip(const char* prefix) {
  const char16_t* at = start;
  for (; *prefix != '\0'; ++prefix, ++at) {
    if (at == end || *at != static_cast<uint8_t>(*prefix)) return false;
  }
  start = at;
  return true;
}

bool Text::is(const char* word) const {
  Text rest = *this;
  return rest.skip(word) && rest.empty();
}

Text Text::take_until(char16_t separator) {
  Text taken = {start, start};
  for (bool is_quoted = false; start != end; taken.end = start) {
    const char16_t letter = *start++;
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted && (letter == '\t' ? u' ' : letter) == separator) break;
  }
  return taken;
}

Text command_line_in(const char16_t* options, size_t bytes) {
  Text line = {options, options};
  for (; options != nullptr && bytes >= 2; bytes -= 2, ++line.end) {
    if (*line.end == 0 || *line.end == '\n' || *line.end == '\r') break;
  }
  return line;
}

bool take_option(Text& line, const char* name, Text& value) {
  while (!line.empty()) {
    value = line.take_until(' ');
    if (value.is("--")) line.start = line.end;
    if (value.skip(name)) return true;
  }
  return false;
}

bool has_word(Text line, const char* word) {
  for (Text rest; take_option(line, word, rest);) {
    if (rest.empty()) return true;
  }
  return false;
}

bool has_item(Text line, const char* name, const char* item) {
  for (Text list; take_option(line, name, list);) {
    while (!list.empty()) {
      if (list.take_until(',').is(item)) return true;
    }
  }
  return false;
}

size_t to_utf8(Text text, uint8_t* to) {
  uint8_t* const start = to;
  while (!text.empty()) {
    uint32_t code = *text.start++;
    if (code >> 10 == 0x36 && !text.empty() && *text.start >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (*text.start++ & 0x3ff));
    } else if (code >> 11 == 0x1b) {
      code = 0xfffd;  // half a pair
    }
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = static_cast<uint8_t>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
    while (--more >= 0) *to++ = static_cast<uint8_t>(0x80 | (code >> 6 * more & 0x3f));
  }
  *to++ = 0;
  return to - start;
}

}  // namespace piggy::stub::efi
