// Each kind has a function that fills in a part's facts, narrows its bytes to its own extent, and
// opens what it holds. What is left of the room that it was given becomes its followers.
#include "image/nest/nest.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/checksum.h"
#include "base/text.h"
#include "compress/bzip2.h"
#include "compress/filter.h"
#include "elf/reader.h"
#include "image/android/seals.h"
#include "image/fdt/device_tree.h"
#include "image/fdt/tree.h"
#include "image/kernel/kernel.h"
#include "image/kernel/pe.h"

namespace piggy::image {
namespace {

using abi::Codec;

// A failed attempt at a stream takes time, and yields nothing to count against the limit.
constexpr unsigned kMaxFailedStreams = 32;

// A run of one byte before other data. That may itself start with zeros, at the edge of a block.
size_t leading_padding(ByteView bytes) {
  constexpr size_t kBlock = 4 * kKiB;
  const auto fill = bytes.read<uint8_t>(0);
  if (fill != 0 && fill != 0xff) return 0;
  const size_t run =
      std::ranges::find_if(bytes, [&](uint8_t byte) { return byte != fill; }) - bytes.begin();
  const size_t past_edge = (bytes.origin() + run) % kBlock;
  return past_edge <= run ? run - past_edge : run;
}

Role role_in_uimage(uimage::Type type, size_t index, ByteView bytes) {
  using uimage::Type;
  if (type == Type::ramdisk) return Role::ramdisk;
  if (type == Type::flat_dt) return Role::device_tree;
  if (type != Type::multi && type != Type::kernel && type != Type::kernel_noload)
    return Role::other;
  if (index == 0) return Role::content;
  if (identify(bytes) == Kind::device_tree) return Role::device_tree;
  return index == 1 ? Role::ramdisk : Role::other;
}

Role role_in_fit(std::string_view type) {
  if (type == "kernel" || type == "kernel_noload") return Role::content;
  if (type == "ramdisk") return Role::ramdisk;
  return type == "flat_dt" ? Role::device_tree : Role::other;
}

Role role_in_android(const android::Section& section) {
  using android::Slot;
  if (section.slot == Slot::kernel) return Role::content;
  if (section.slot == Slot::ramdisk) return Role::ramdisk;
  // Before there was a section for it, some vendors kept the tree in others.
  const bool may_be_tree =
      section.slot == Slot::dtb || section.slot == Slot::second || section.slot == Slot::qcdt;
  return may_be_tree && identify(section.bytes) == Kind::device_tree ? Role::device_tree
                                                                     : Role::other;
}

Checksum verify(ByteView zimage, const abi::Part& part, std::string covers) {
  ByteView bytes = zimage.slice(part.offset, align_up(part.size, abi::kChecksumBlock));
  Bytes aligned;
  if (reinterpret_cast<uintptr_t>(bytes.data()) % sizeof(uint32_t) != 0) {
    aligned = bytes.copy();
    bytes = aligned;
  }
  return compare(std::move(covers), "piggy", part.checksum,
                 abi::checksum(bytes.data(), bytes.size()));
}

template <class Layout>
uint64_t end_of_elf_tables(ByteView input, const elf::File& file) {
  const auto header = input.read<elf::FileHeader<Layout>>(0);
  return std::max<uint64_t>(
      {sizeof header, header.section_table + file.sections.size() * header.section_entry_size,
       header.segment_table + file.segments.size() * header.segment_entry_size});
}

// Where the last of its tables, sections and segments ends.
uint64_t end_of_elf(ByteView input, const elf::File& file) {
  const bool is_little = file.order == std::endian::little;
  const auto end_of_tables =
      file.is_64_bit
          ? (is_little ? end_of_elf_tables<elf::Little64> : end_of_elf_tables<elf::Big64>)
          : (is_little ? end_of_elf_tables<elf::Little32> : end_of_elf_tables<elf::Big32>);
  uint64_t end = end_of_tables(input, file);
  for (const elf::Segment& each : file.segments) end = std::max(end, each.offset + each.file_size);
  for (const elf::Section& each : file.sections) {
    if (!each.content.empty()) end = std::max(end, each.offset + each.size);
  }
  return std::min<uint64_t>(end, input.size());
}

void open_elf(Part& part, bool is_in_dump) {
  const elf::File file = elf::read_elf(part.bytes);
  if (is_in_dump) part.bytes = part.bytes.slice(0, end_of_elf(part.bytes, file));
  part.entry = file.entry;
  part.facts = ElfFacts{file.machine, file.type, file.is_64_bit, file.order == std::endian::big,
                        kernel_release(part.bytes)};
}

// An Image does not say where it ends, so only trees that reach the end of its room count as
// appended. Those that are built into a kernel have more of it after them.
ByteView without_appended_trees(ByteView image) {
  constexpr std::string_view kMagic = "\xd0\x0d\xfe\xed";
  std::vector<size_t> starts;
  for (auto at = image.find(kMagic, 1); at && starts.size() < kMaxParts;
       at = image.find(kMagic, *at + 1)) {
    starts.push_back(*at);
  }
  size_t end = image.size();
  for (size_t index = starts.size(); index-- != 0;) {
    const size_t start = starts[index];
    if (image.holds(start, 8) && start + image.read<Be32>(start + 4) == end) end = start;
  }
  return image.slice(0, end);
}

void open_arm64_image(Part& part, bool is_in_dump) {
  const auto header = part.bytes.read<Arm64Header>(0, "the Image header");
  const std::optional<PeLayout> pe = read_pe_layout(part.bytes);
  part.is_open_ended = !pe;
  // The header's own size takes in the bss, so it is only a bound.
  const uint64_t end = pe ? std::max(pe->size, uint64_t{pe->signature_offset} + pe->signature_size)
                          : header.image_size.value();
  if (is_in_dump && end > sizeof header && end < part.bytes.size())
    part.bytes = part.bytes.slice(0, end);
  part.bytes = without_appended_trees(part.bytes);
  part.facts =
      ImageFacts{.release = kernel_release(part.bytes),
                 .text_offset = header.text_offset.value(),
                 .size_in_memory = header.image_size != 0 ? std::optional(header.image_size.value())
                                                          : std::nullopt,
                 .is_big_endian = (header.flags & 1) != 0,
                 .has_efi_entry = pe.has_value()};
  if (!pe) return;
  part.is_signed = pe->signature_size != 0;
  part.bytes.slice(0, pe->size, "the kernel");
}

// A 32-bit Image has no header. Its banner tells it from other data, and ARM's unconditional
// instructions at its start from the kernels of other machines and from archives that hold one.
void open_plain(Part& part) {
  constexpr size_t kLookedAt = 16;
  if (!part.bytes.holds(0, 4 * kLookedAt)) return;
  const auto count = [&](size_t byte) {
    size_t found = 0;
    for (size_t at = 0; at < 4 * kLookedAt; at += 4) {
      found += part.bytes.read<uint8_t>(at + byte) >> 4 == 0xe ? 1 : 0;
    }
    return found;
  };
  if (std::max(count(0), count(3)) < 2 || may_unpack_itself(part.bytes)) return;
  std::string release = kernel_release(part.bytes);
  if (release.empty()) return;
  part.kind = Kind::arm_image;
  part.is_open_ended = true;
  part.bytes = without_appended_trees(part.bytes);
  part.facts = ImageFacts{.release = std::move(release),
                          .text_offset = text_offset_in_code(part.bytes),
                          .is_big_endian = is_big_endian(part.bytes)};
}

void open_device_tree(Part& part) {
  part.bytes = checked_view(part.bytes);
  const fdt::Node root = fdt::read_outline(part.bytes, 2);
  const fdt::Node* chosen = root.child_at_any_address("chosen");
  const auto is_fragment = [](const fdt::Node& node) {
    return node.child_at_any_address("__overlay__") != nullptr;
  };
  part.facts =
      DeviceTreeFacts{root.text("model").value_or(""), root.text("compatible").value_or(""),
                      chosen != nullptr ? chosen->text("bootargs").value_or("") : "",
                      std::ranges::any_of(root.children, is_fragment)};
}

bool is_board_tree(ByteView input) {
  try {
    return !fit::is_fit(checked_view(input));
  } catch (const Error&) {
    return false;
  }
}

class Opener {
 public:
  Opener(size_t limit, bool is_outline) : limit_(limit), room_(limit), is_outline_(is_outline) {}

  // Any archive may have a zImage near its start. Only in what a container calls a kernel is that
  // taken for a zImage behind a vendor's header.
  Part open(ByteView room, Role role, unsigned depth, bool is_called_kernel = false) {
    Kind kind = identify(room);
    if (kind == Kind::unknown && is_called_kernel && prefix_of_zimage(room)) kind = Kind::prefixed;
    Part part = build(kind, room, role, depth, [&](Part& each) { open_by_kind(each, depth); });
    add_followers(part, room.from(part.with_followers().size()), depth);
    return part;
  }

 private:
  // What a container holds.
  Part open_inside(ByteView room, Role role, unsigned depth, bool is_called_kernel = false) {
    if (is_outline_) return {identify(room), role, room};
    return open(room, role, depth + 1, is_called_kernel);
  }

  template <class Fill>
  Part build(Kind kind, ByteView bytes, Role role, unsigned depth, const Fill& fill) {
    if (depth > kMaxNesting) {
      throw OverLimit(
          fmt::format("containers are nested more than the limit of {} deep", kMaxNesting));
    }
    if (++parts_ > 4 * kMaxParts) {
      throw OverLimit(fmt::format("the file has more than the limit of {} parts in all",
                                  with_commas(4 * kMaxParts)));
    }
    Part part{.kind = kind, .role = role, .bytes = bytes};
    try {
      fill(part);
    } catch (const OverLimit&) {
      throw;
    } catch (const Error& error) {
      part.damage = error.diagnostic();
    }
    return part;
  }

  void open_by_kind(Part& part, unsigned depth) {
    switch (part.kind) {
      case Kind::elf: return open_elf(part, is_outline_);
      case Kind::arm64_image: return open_arm64_image(part, is_outline_);
      case Kind::zimage: return open_zimage(part, depth);
      case Kind::prefixed: return open_prefixed(part, depth);
      case Kind::efi_zboot: return open_zboot(part, depth);
      case Kind::uimage: return open_uimage(part, depth);
      case Kind::android: return open_android(part, depth);
      case Kind::device_tree:
        return fit::is_fit(part.bytes) ? open_fit(part, depth) : open_device_tree(part);
      case Kind::stream:
      case Kind::bzip2: return open_stream(part, codec_of(part.bytes), abi::Filter::none, depth);
      case Kind::unknown: return open_unknown(part, depth);
      default: return;
    }
  }

  // An .lzma file with unusual parameters shows only by decoding.
  void open_unknown(Part& part, unsigned depth) {
    if (compress::may_be_lzma(part.bytes)) {
      Part stream = stream_at(part.bytes, Codec::lzma, depth);
      if (!stream.damage) {
        stream.role = part.role;
        part = std::move(stream);
        return;
      }
    }
    open_plain(part);
  }

  // Streams of one codec that follow each other unpack as one, as they do for the standard tools.
  compress::Unpacked unpack(ByteView input, std::optional<Codec> codec) {
    const auto one = [&](ByteView rest) {
      compress::Unpacked unpacked = codec ? compress::decompress(rest, *codec, room_)
                                          : compress::decompress_bzip2(rest, room_);
      room_ -= unpacked.data.size();
      return unpacked;
    };
    compress::Unpacked all = one(input);
    size_t count = 1;
    for (; codec != Codec::none; ++count) {
      const ByteView rest = input.from(all.stream_size);
      if (codec ? codec_of(rest) != codec : identify(rest) != Kind::bzip2) break;
      const compress::Unpacked more = one(rest);
      append(all.data, more.data);
      all.stream_size += more.stream_size;
    }
    if (count > 1) all.parameters += fmt::format(", {} streams", count);
    return all;
  }

  compress::Unpacked unpack_within_limits(ByteView input, std::optional<Codec> codec) {
    try {
      return unpack(input, codec);
    } catch (const OverLimit&) {
      throw OverLimit(
          fmt::format("the content unpacks to more than the limit of {}", human_size(limit_)));
    } catch (const Error&) {
      if (++failed_streams_ <= kMaxFailedStreams) throw;
      throw OverLimit(
          fmt::format("the file has more than the limit of {} corrupt streams", kMaxFailedStreams));
    }
  }

  void open_stream(Part& part, std::optional<Codec> codec, abi::Filter filter, unsigned depth) {
    StreamFacts& facts = part.facts.emplace<StreamFacts>(StreamFacts{codec, filter});
    compress::Unpacked unpacked = unpack_within_limits(part.bytes, codec);
    compress::undo_filter(unpacked.data, filter);
    facts.parameters = std::move(unpacked.parameters);
    facts.unpacked_size = unpacked.data.size();
    facts.has_size_word =
        codec != Codec::gzip && facts.unpacked_size != 0 &&
        part.bytes.has_at(unpacked.stream_size, bytes_of(Le32(facts.unpacked_size)).text());
    part.bytes = part.bytes.slice(0, unpacked.stream_size + (facts.has_size_word ? 4 : 0));
    part.unpacked = FileContent(std::move(unpacked.data));
    part.children.push_back(open(part.unpacked.bytes(), Role::content, depth + 1));
  }

  Part stream_at(ByteView bytes, Codec codec, unsigned depth,
                 abi::Filter filter = abi::Filter::none) {
    return build(Kind::stream, bytes, Role::content, depth,
                 [&](Part& part) { open_stream(part, codec, filter, depth); });
  }

  void open_piggys_zimage(Part& part, const abi::Descriptor& descriptor, unsigned depth) {
    part.checksums.push_back(verify(part.bytes, descriptor.payload, "payload"));
    if (is_outline_) return;
    const Part& stream = part.children.emplace_back(stream_at(
        part.bytes.slice(descriptor.payload.offset, descriptor.payload.size), descriptor.codec,
        depth + 1, descriptor.codec == Codec::xz ? abi::Filter::none : descriptor.filter));
    if (!stream.damage && stream.unpacked.bytes().size() != descriptor.image_size) {
      throw Error(fmt::format("the payload unpacks to {} bytes, but piggy's tag says {}",
                              with_commas(stream.unpacked.bytes().size()),
                              with_commas(descriptor.image_size)),
                  "the file is damaged; copy or build it again");
    }
    if (descriptor.initrd.size != 0) {
      part.checksums.push_back(verify(part.bytes, descriptor.initrd, "initrd"));
      part.children.push_back(
          open(part.bytes.slice(descriptor.initrd.offset, descriptor.initrd.size), Role::ramdisk,
               depth + 1));
    }
  }

  // Nothing says where the payload of the kernel's own stub starts, and the stub's code has magic
  // numbers of its own. So each is tried, until one unpacks to what can only be the kernel.
  Part find_payload(ByteView zimage, const ZImageFacts& facts, unsigned depth) {
    constexpr size_t kLargestStub = 256 * kKiB;
    std::optional<Part> broken;
    for (size_t offset = 0x30; offset < std::min(zimage.size(), kLargestStub); ++offset) {
      const std::optional<Codec> codec = codec_of(zimage.from(offset));
      if (!codec || (codec == Codec::lzma && !compress::may_be_lzma(zimage.from(offset)))) continue;
      Part stream = stream_at(zimage.from(offset), *codec, depth);
      if (stream.damage) {
        // The stub's own magic numbers come first. What looks like lzma may lie inside a payload.
        if (!broken || codec != Codec::lzma || broken->as<StreamFacts>()->codec == codec) {
          broken = std::move(stream);
        }
      } else if (offset + stream.bytes.size() - 4 == facts.size_word_offset ||
                 stream.children[0].kind == Kind::arm_image ||
                 stream.bytes.size() > zimage.size() / 2) {
        return stream;
      }
    }
    if (broken) return std::move(*broken);
    throw Error(
        fmt::format("the zImage at offset {:#x} has no payload in a known codec", zimage.origin()),
        "it is damaged, or its vendor changed the decompressor; ask for the Image");
  }

  void open_zimage(Part& part, unsigned depth) {
    const ByteView room = part.bytes;
    const ZImageFacts& facts = part.facts.emplace<ZImageFacts>(read_zimage(room));
    part.bytes = room.slice(0, facts.size);
    if (facts.descriptor) {
      open_piggys_zimage(part, *facts.descriptor, depth);
    } else if (!is_outline_) {
      part.children.push_back(find_payload(part.bytes, facts, depth + 1));
    }
    if (const std::optional<PeLayout> pe = read_pe_layout(part.bytes))
      take_signature(part, room, *pe, depth);
  }

  void open_prefixed(Part& part, unsigned depth) {
    const PrefixFacts prefix = prefix_of_zimage(part.bytes).value_or(PrefixFacts{});
    part.facts = prefix;
    const Part& zimage =
        part.children.emplace_back(open(part.bytes.from(prefix.size), Role::content, depth + 1));
    part.bytes = part.bytes.slice(0, prefix.size + zimage.with_followers().size());
  }

  void take_signature(Part& part, ByteView room, const PeLayout& pe, unsigned depth) {
    // A loader that knows nothing of UEFI may have been given the file without it.
    part.is_signed = pe.signature_size != 0 && pe.signature_offset >= part.bytes.size() &&
                     room.holds(pe.signature_offset, pe.signature_size);
    if (!part.is_signed) return;
    const ByteView signed_file = room.slice(0, uint64_t{pe.signature_offset} + pe.signature_size);
    const ByteView between = room.slice(0, pe.signature_offset).from(part.bytes.size());
    if (part.kind != Kind::zimage || identify(between) != Kind::device_tree) {
      part.bytes = signed_file;
      return;
    }
    // A tree that was signed along is still appended to the zImage.
    const size_t end_of_trees = pe.signature_offset - add_trees(part, between, depth).size();
    part.children.push_back({Kind::signature, Role::trailer, signed_file.from(end_of_trees)});
  }

  void open_zboot(Part& part, unsigned depth) {
    constexpr std::string_view kWhat = "the zboot header";
    const ByteView room = part.bytes;
    const uint64_t offset = room.read<Le32>(8, kWhat);
    const ByteView payload = room.slice(offset, room.read<Le32>(12, kWhat), "the zboot payload");
    part.facts = ZbootFacts{std::string(room.slice(24, 32, kWhat).c_string(0, kWhat))};
    part.children.push_back(open_inside(payload, Role::content, depth));
    if (const std::optional<PeLayout> pe = read_pe_layout(room)) {
      part.bytes = room.slice(0, std::max(pe->size, offset + payload.size()), "the zboot image");
      take_signature(part, room, *pe, depth);
    } else if (is_outline_) {
      part.bytes = room.slice(0, offset + payload.size());
    }
  }

  void open_uimage(Part& part, unsigned depth) {
    const uimage::Parsed parsed = uimage::parse_unverified(part.bytes);
    part.facts = parsed.header;
    part.load = parsed.header.load;
    part.entry = parsed.header.entry;
    part.checksums = parsed.checksums;
    part.bytes = part.bytes.slice(0, parsed.size);
    for (const ByteView bytes : parsed.parts) {
      const Role role = role_in_uimage(parsed.header.type, part.children.size(), bytes);
      part.children.push_back(open_inside(bytes, role, depth, role == Role::content));
    }
  }

  void open_fit(Part& part, unsigned depth) {
    part.kind = Kind::fit;
    const fit::Fit& fit = part.facts.emplace<fit::Fit>(fit::parse(part.bytes));
    part.bytes = part.bytes.slice(0, fit.size);
    for (const fit::Image& image : fit.images) {
      part.children.push_back(
          build(Kind::fit_image, image.data, role_in_fit(image.type), depth, [&](Part& child) {
            child.facts = image;
            child.load = image.load;
            child.entry = image.entry;
            child.checksums = image.hashes;
            if (image.is_encrypted) return;
            child.children.push_back(
                open_inside(image.data, Role::content, depth, child.role == Role::content));
          }));
    }
  }

  void open_android(Part& part, unsigned depth) {
    using android::Slot;
    const auto& image = part.facts.emplace<android::BootImage>(android::parse(part.bytes));
    part.bytes = part.bytes.slice(0, image.size);
    // Its digests show no damage, since a sound image may have stale ones.
    if (is_outline_) return;
    if (const auto id = android::verify_id(part.bytes, image)) part.checksums.push_back(*id);
    for (const android::Section& section : image.sections) {
      const auto fill = [&](Part& child) {
        child.facts = section;
        child.load = section.load;
        if (section.slot == Slot::kernel) child.entry = section.load;
        if (section.slot == Slot::vbmeta) {
          if (auto sum = android::verify_vbmeta(part.bytes, image)) child.checksums = {*sum};
        }
        if (section.bytes.empty() || !android::is_payload(section.slot)) return;
        child.children.push_back(
            open_inside(section.bytes, Role::content, depth, section.slot == Slot::kernel));
      };
      part.children.push_back(
          build(Kind::android_section, section.bytes, role_in_android(section), depth, fill));
    }
  }

  // Some loaders choose among several trees, which may be padded apart. Returns what is left.
  ByteView add_trees(Part& part, ByteView rest, unsigned depth) {
    constexpr size_t kLargestGap = 4 * kKiB;
    for (bool follows_tree = part.kind == Kind::device_tree;; follows_tree = true) {
      // In a dump, a tree that is further off is in a partition of its own.
      const std::string_view near = rest.text().substr(0, !follows_tree ? 0
                                                          : is_outline_ ? kLargestGap
                                                                        : rest.size());
      const size_t gap = std::min(near.find_first_not_of({"\0\xff", 2}), near.size());
      if (identify(rest.from(gap)) != Kind::device_tree) return rest;
      if (is_outline_ && !is_board_tree(rest.from(gap))) return rest;
      if (gap != 0) part.children.push_back({Kind::padding, Role::trailer, rest.slice(0, gap)});
      part.children.push_back(
          build(Kind::device_tree, rest.from(gap), Role::appended_dtb, depth, open_device_tree));
      rest = rest.from(gap + part.children.back().bytes.size());
    }
  }

  void add_followers(Part& part, ByteView rest, unsigned depth) {
    if (is_outline_ && part.kind == Kind::device_tree) return;
    for (const Kind kind : {Kind::zimage, Kind::stream, Kind::bzip2, Kind::arm_image,
                            Kind::arm64_image, Kind::device_tree}) {
      if (part.kind == kind) rest = add_trees(part, rest, depth);
    }
    if (rest.empty() || is_outline_) return;
    const size_t padding = is_padding(rest) ? rest.size() : leading_padding(rest);
    if (padding != 0)
      part.children.push_back({Kind::padding, Role::trailer, rest.slice(0, padding)});
    if (padding != rest.size()) {
      part.children.push_back({Kind::unknown, Role::trailer, rest.from(padding)});
    }
  }

  size_t limit_;
  size_t room_;  // what is left of it
  bool is_outline_;
  size_t parts_ = 0;
  unsigned failed_streams_ = 0;
};

}  // namespace

Part open_nest(ByteView input, size_t limit) {
  return Opener(limit, false).open(input, Role::content, 0);
}

Part open_outline(ByteView input, size_t limit) {
  return Opener(limit, true).open(input, Role::content, 0);
}

}  // namespace piggy::image
