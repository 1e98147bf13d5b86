#include "elf/attributes.h"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "base/error.h"

namespace piggy::elf {
namespace {

constexpr std::string_view kWhat = "a build attribute";
constexpr uint8_t kWholeFileGroup = 1;

// The take_ functions move `rest` past what they return.
uint64_t take_number(ByteView& rest) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = rest.read<uint8_t>(0, kWhat);
    rest = rest.from(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw Error(fmt::format("the build attribute before offset {:#x} has no end", rest.origin()),
              "the file is damaged; copy or build it again");
}

std::string_view take_text(ByteView& rest) {
  const std::string_view text = rest.c_string(0, kWhat);
  rest = rest.from(text.size() + 1);
  return text;
}

// A block's length field counts itself and the `prefix` bytes before it.
ByteView take_block(ByteView& rest, size_t prefix, std::endian order) {
  const uint32_t length = order == std::endian::little ? rest.read<Le32>(prefix, kWhat).value()
                                                       : rest.read<Be32>(prefix, kWhat).value();
  const ByteView body = rest.slice(0, length, kWhat).from(prefix + 4, kWhat);
  rest = rest.from(length);
  return body;
}

// Above 32, odd tags hold text, so that a reader can step over those that it does not know.
bool holds_text(Tag tag) {
  return tag == Tag::cpu_raw_name || tag == Tag::cpu_name || tag == Tag::compatibility ||
         (tag > Tag::compatibility && static_cast<uint64_t>(tag) % 2 == 1);
}

void read_group(ByteView group, Attributes& attributes) {
  while (!group.empty()) {
    const Tag tag{take_number(group)};
    if (!holds_text(tag) || tag == Tag::compatibility) attributes.numbers[tag] = take_number(group);
    if (holds_text(tag)) attributes.texts[tag] = take_text(group);
  }
}

void put_number(Bytes& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(value | 0x80);
  out.push_back(value);
}

void put_text(Bytes& out, std::string_view text) {
  append(out, ByteView(text));
  out.push_back(0);
}

}  // namespace

std::optional<uint64_t> Attributes::number(Tag tag) const {
  const auto found = numbers.find(tag);
  if (found == numbers.end()) return std::nullopt;
  return found->second;
}

std::string_view Attributes::text(Tag tag) const {
  const auto found = texts.find(tag);
  return found == texts.end() ? std::string_view() : found->second;
}

Attributes read_attributes(const File& file) {
  const Section* section = file.section(SectionType::arm_attributes);
  if (file.machine != Machine::arm || section == nullptr) return {};
  return read_attributes(section->content, file.order);
}

Attributes read_attributes(ByteView section, std::endian order) {
  if (!section.has_at(0, "A")) return {};
  Attributes attributes;
  for (ByteView vendors = section.from(1); !vendors.empty();) {
    ByteView groups = take_block(vendors, 0, order);
    if (take_text(groups) != "aeabi") continue;
    while (!groups.empty()) {
      const auto scope = groups.read<uint8_t>(0);
      const ByteView group = take_block(groups, 1, order);
      if (scope == kWholeFileGroup) read_group(group, attributes);
    }
  }
  return attributes;
}

Bytes write_attributes(const Attributes& attributes) {
  // The two tags that say how to read the rest must come first.
  std::set<std::tuple<bool, bool, Tag>> order;
  const auto add = [&](Tag tag) {
    order.emplace(tag != Tag::conformance, tag != Tag::no_defaults, tag);
  };
  for (const auto& [tag, text] : attributes.texts) {
    if (!text.empty()) add(tag);
  }
  for (const auto& [tag, number] : attributes.numbers) {
    if (number != 0 || tag == Tag::no_defaults) add(tag);
  }
  if (order.empty()) return {};
  Bytes values;
  for (const auto& each : order) {
    const Tag tag = std::get<Tag>(each);
    put_number(values, static_cast<uint64_t>(tag));
    if (!holds_text(tag) || tag == Tag::compatibility) put_number(values, attributes.value(tag));
    if (holds_text(tag)) put_text(values, attributes.text(tag));
  }

  constexpr std::string_view kVendor = "aeabi";
  const uint32_t group_size = 1 + sizeof(Le32) + values.size();
  Bytes out = {'A'};
  append(out, bytes_of(Le32(sizeof(Le32) + kVendor.size() + 1 + group_size)));
  put_text(out, kVendor);
  out.push_back(kWholeFileGroup);
  append(out, bytes_of(Le32(group_size)));
  append(out, values);
  return out;
}

}  // namespace piggy::elf
