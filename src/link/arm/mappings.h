// Which bytes of a section are ARM code, Thumb code or data. The assembler marks where each starts
// with the local symbols $a, $t and $d.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/layout/addresses.h"

namespace piggy::link::arm {

enum class Content : char { unknown = 0, arm = 'a', thumb = 't', data = 'd' };

struct Span {
  uint32_t start = 0;
  uint32_t end = 0;
  Content content = Content::unknown;
  bool follows_code = false;  // in its section; data that does is a literal pool

  bool is_code() const { return content == Content::arm || content == Content::thumb; }
};

// Reads a file's symbols when it is first asked about, so it is for one thread.
class Mappings {
 public:
  explicit Mappings(const Inputs& inputs) : inputs_(inputs) {}

  const std::vector<Span>& spans_of(SectionId section) { return marks_of(section).spans; }
  Span at(SectionId section, uint32_t offset);
  // At `address`, which is `target`'s or near it.
  Content content_at(const Addresses& addresses, const Target& target, uint32_t address);
  bool starts_function(SectionId section, uint32_t offset);

 private:
  struct Marks {
    std::vector<Span> spans;
    std::vector<uint32_t> functions;
  };

  const Marks& marks_of(SectionId section);

  const Inputs& inputs_;
  std::unordered_set<FileId> read_;
  std::unordered_map<SectionId, Marks> marks_;
};

// The length of the Thumb instruction that ends at `offset` in a span of `code`; 0 at the start of
// the span, or in the middle of an instruction.
uint32_t thumb_length_before(const uint8_t* code, const Span& span, uint32_t offset);

}  // namespace piggy::link::arm
