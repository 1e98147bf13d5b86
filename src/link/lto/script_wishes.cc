#include "link/lto/script_wishes.h"

#include <algorithm>
#include <optional>

#include "compress/compress.h"
#include "compress/zlib.h"
#include "link/input/object.h"
#include "link/layout/place/file_patterns.h"

namespace piggy::link::lto {
namespace {

// Whether the pattern would lose the file once its code is in one of the compiler's.
bool tells_apart(const script::FilePattern& pattern, FilePatterns::Use use, const InputFile& file) {
  const auto fits = [&](const InputFile& each) { return FilePatterns(use).fits(pattern, each); };
  return fits(file) && !fits({.name = "lto.o"});
}

bool names_file(const script::InputSections& description, const InputFile& file) {
  const auto excludes = [&](const std::vector<script::FilePattern>& patterns) {
    return std::ranges::any_of(patterns, [&](const script::FilePattern& pattern) {
      return tells_apart(pattern, FilePatterns::Use::exclusion, file);
    });
  };
  return tells_apart(description.file, FilePatterns::Use::choice, file) ||
         excludes(description.excluded_files) ||
         std::ranges::any_of(description.sections, [&](const script::SectionPattern& each) {
           return excludes(each.excluded_files);
         });
}

// The bytes among which the names of its sections stand. Nothing if they cannot be read.
std::optional<Bytes> names_in(const InputFile& file) {
  if (is_bitcode(file.bytes)) return file.bytes.copy();
  Bytes names;
  for (const InputSection& section : read_object(file, {}).sections) {
    if (!section.name.starts_with(".gnu.lto_.symbol_nodes")) continue;
    try {
      const bool is_zstd = section.content.has_at(0, "\x28\xb5\x2f\xfd");
      append(names, is_zstd ? compress::decompress(section.content, compress::Codec::zstd).data
                            : compress::decompress_zlib(section.content));
    } catch (const Error&) {
      return std::nullopt;
    }
  }
  return names;
}

}  // namespace

std::optional<Naming> find_naming(const script::Script& script, const InputFile& file) {
  std::optional<Naming> found;
  script::for_each_output_section(script, [&](const script::OutputSection& output) {
    for (const script::SectionCommand& command : output.commands) {
      const auto* description = std::get_if<script::InputSections>(&command);
      if (!found && description && names_file(*description, file)) found = {description, &output};
    }
  });
  return found;
}

KeptSections::KeptSections(const script::Script& script) {
  script::for_each_output_section(script, [&](const script::OutputSection& output) {
    for (const script::SectionCommand& command : output.commands) {
      const auto* description = std::get_if<script::InputSections>(&command);
      if (!description || !description->keep || to_string(description->file) != "*") continue;
      for (const script::SectionPattern& each : description->sections)
        patterns_.push_back(&each.name);
    }
  });
}

bool KeptSections::contains(std::string_view section) const {
  return std::ranges::any_of(patterns_, [&](const auto* each) { return each->matches(section); });
}

bool KeptSections::may_be_used_by(const InputFile& file) const {
  if (patterns_.empty()) return false;
  const std::optional<Bytes> names = names_in(file);
  return !names || std::ranges::any_of(patterns_, [&](const script::Pattern* each) {
    return ByteView(*names).text().find(each->prefix()) != std::string_view::npos;
  });
}

}  // namespace piggy::link::lto
