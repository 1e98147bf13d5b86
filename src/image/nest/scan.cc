#include "image/nest/scan.h"

#include <fmt/core.h>

#include "base/text.h"
#include "compress/peek.h"
#include "image/nest/leads.h"

namespace piggy::image {
namespace {

constexpr unsigned kMaxDamaged = 256;

// A module, a library or a manual page is told from a kernel without unpacking it.
bool may_hold_image(ByteView stream) {
  constexpr size_t kLookedAt = 512;
  const std::optional<abi::Codec> codec = codec_of(stream);
  const std::optional<Bytes> head =
      codec ? compress::peek(stream, *codec, kLookedAt) : std::nullopt;
  if (!head) return true;
  const Kind kind = identify(*head);
  if (kind == Kind::elf) return may_be_vmlinux(*head);
  if (kind == Kind::empty || kind == Kind::stream || kind == Kind::bzip2) return false;
  return kind != Kind::unknown || is_cpio(*head) || starts_with_arm_code(*head);
}

bool lacks_kernel(const Part& part) {
  return part.kind == Kind::elf && (part.damage || part.as<ElfFacts>()->release.empty());
}

class Scanner {
 public:
  Scanner(ByteView file, size_t limit)
      : limit_(limit), room_(4 * file.size() + 2 * kMaxUnpackedSize) {}

  // Returns how many bytes need no further look.
  size_t follow(ByteView rest) {
    if (const size_t size = size_of_squashfs(rest)) {
      add({Part{.bytes = rest.slice(0, size)}});
      return size;
    }
    const Kind kind = identify(rest);
    const bool is_stream = kind == Kind::stream || kind == Kind::bzip2;
    if (kind == Kind::unknown || (is_stream && !may_hold_image(rest))) return 0;

    Find find = {open_within_limit(rest)};
    const Part& part = find.part;
    const std::vector<Diagnostic> faults = faults_of(part);
    if (!faults.empty()) find.fault = faults[0];
    // An image that is cut or overwritten may have newer ones where its data was.
    const size_t size = find.fault || part.is_open_ended ? 0 : part.with_followers().size();
    if (is_stream ? note_content(find) : !lacks_kernel(part)) add(std::move(find));
    return size;
  }

  std::vector<Find> finds;

 private:
  Part open_within_limit(ByteView rest) {
    Part part = {.kind = identify(rest), .bytes = rest};
    try {
      part = open_outline(rest, limit_);
    } catch (const OverLimit& error) {
      part.damage = error.diagnostic();
      spend(limit_);
    }
    // The work on a damaged one is not known. A file system may have many ELF files in pieces.
    spend(part.damage ? kMiB : part.bytes.size() + part.unpacked.bytes().size());
    if (part.damage && part.kind != Kind::elf && ++damaged_ > kMaxDamaged) {
      throw OverLimit(fmt::format("more than the limit of {} images are damaged", kMaxDamaged));
    }
    return part;
  }

  // Returns whether the content is worth listing, and lets go of it.
  static bool note_content(Find& find) {
    if (find.part.damage) return false;
    const Part& content = find.part.children[0];
    find.content = content.kind;
    if (const auto* image = content.as<ImageFacts>()) find.release = image->release;
    if (const auto* file = content.as<ElfFacts>()) find.release = file->release;
    const bool is_image = content.kind == Kind::unknown
                              ? is_cpio(content.bytes)
                              : content.kind != Kind::empty && content.kind != Kind::stream &&
                                    content.kind != Kind::bzip2 && !lacks_kernel(content);
    find.part.children.erase(find.part.children.begin());
    find.part.unpacked = {};
    return is_image;
  }

  void spend(uint64_t bytes) {
    if (bytes > room_) throw OverLimit("the images overlap or unpack to more than the limit");
    room_ -= bytes;
  }

  void add(Find find) {
    if (finds.size() == kMaxParts) {
      throw OverLimit(
          fmt::format("the file has more than the limit of {} images", with_commas(kMaxParts)));
    }
    finds.push_back(std::move(find));
  }

  size_t limit_;
  uint64_t room_;  // for bytes that are summed, searched or unpacked
  unsigned damaged_ = 0;
};

}  // namespace

Scan scan(ByteView file, unsigned threads, size_t limit) {
  Scanner scanner(file, limit);
  size_t done = 0;
  for (const size_t offset : find_leads(file, threads)) {
    if (offset < done) continue;
    try {
      done = offset + scanner.follow(file.from(offset));
    } catch (const OverLimit& error) {
      const uint64_t at = file.origin() + offset;
      return {std::move(scanner.finds),
              Diagnostic{Severity::error,
                         fmt::format("the scan stops at offset {:#x}: {}", at, error.what()),
                         {},
                         fmt::format("scan on from there with --offset {:#x}", at)}};
    }
  }
  return {std::move(scanner.finds)};
}

}  // namespace piggy::image
