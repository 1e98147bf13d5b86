#include "image/nest/rebuild.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "compress/bzip2.h"
#include "image/fit/rewrite.h"

namespace piggy::image {
namespace {

using abi::Codec;

std::string_view packing_of(ByteView bytes) {
  const Kind kind = identify(bytes);
  if (kind == Kind::bzip2) return "bzip2";
  return compress::name_of(kind == Kind::stream ? codec_of(bytes).value_or(Codec::none)
                                                : Codec::none);
}

// A label is kept, even one that the content contradicts, unless the content's packing changes.
// U-Boot hands a ramdisk on as it is, so that label is always kept.
std::optional<std::string> new_label(const Part& old, Role role, ByteView fresh) {
  const auto* stream = old.as<StreamFacts>();
  const std::string_view label = packing_of(fresh);
  if (role == Role::ramdisk || label == (stream != nullptr ? stream->name() : "none")) {
    return std::nullopt;
  }
  return std::string(label);
}

class Rebuilder {
 public:
  Rebuilder(const Replacements& replacements, const compress::Options& encoder,
            Diagnostics& diagnostics)
      : replacements_(replacements), encoder_(encoder), diagnostics_(diagnostics) {}

  // With its followers, and behind `prefix`, which lies right before it.
  Bytes whole(const Part& part, ByteView prefix = {}) {
    if (!changes(part)) return part.with_followers().copy();
    const auto replaced = replacements_.find(&part);
    const bool is_replaced = replaced != replacements_.end();
    Bytes bytes = is_replaced ? replaced->second.bytes : remake(part);
    bytes.insert(bytes.begin(), prefix.begin(), prefix.end());
    if (!is_replaced || replaced->second.keeps_followers) {
      add_followers(part, part.bytes.begin() - prefix.size(), bytes);
    }
    return bytes;
  }

 private:
  bool changes(const Part& part) const {
    return replacements_.contains(&part) ||
           std::ranges::any_of(part.children, [&](const Part& child) { return changes(child); });
  }

  Bytes remake(const Part& part) {
    const bool changes_inside = std::ranges::any_of(
        part.children, [&](const Part& child) { return !child.is_follower() && changes(child); });
    if (!changes_inside) return part.bytes.copy();
    if (const auto* stream = part.as<StreamFacts>()) return remake_stream(part, *stream);
    if (const auto* prefix = part.as<PrefixFacts>()) return remake_prefixed(part, *prefix);
    if (const auto* header = part.as<uimage::Header>()) return remake_uimage(part, *header);
    if (const auto* fit = part.as<fit::Fit>()) return remake_fit(part, *fit);
    if (const auto* image = part.as<android::BootImage>()) return remake_android(part, *image);
    if (part.kind == Kind::android_section) return whole(part.children[0]);
    throw Error("piggy cannot change what is inside this zImage or zboot image",
                "take the kernel out with piggy unpack, and make a new image with piggy build");
  }

  // In the dialect that it had, since that is what its reader is known to accept.
  Bytes remake_stream(const Part& part, const StreamFacts& stream) {
    const Bytes content = whole(part.children[0]);
    compress::Options options = encoder_;
    options.codec = stream.codec.value_or(Codec::none);
    const bool is_kernels = stream.codec == Codec::xz || compress::is_legacy_lz4(part.bytes);
    options.dialect = is_kernels ? compress::Dialect::kernel : compress::Dialect::u_boot;
    Bytes bytes =
        stream.codec ? compress::compress(content, options) : compress::compress_bzip2(content);
    if (stream.has_size_word) compress::append_size_word(bytes, options.codec, content.size());
    return bytes;
  }

  Bytes remake_prefixed(const Part& part, const PrefixFacts& prefix) {
    if (!prefix.falls_through) {
      throw Error(fmt::format("the {} bytes before the zImage are a vendor's header or code, which "
                              "may hold its size or its checksum",
                              with_commas(prefix.size)),
                  "take the zImage out with piggy unpack, repack that, and make the prefix again "
                  "with the vendor's tool");
    }
    return whole(part.children[0], part.bytes.slice(0, prefix.size));
  }

  Bytes remake_uimage(const Part& part, uimage::Header header) {
    std::vector<Bytes> parts;
    for (const Part& child : part.children) {
      if (!child.is_follower()) parts.push_back(whole(child));
    }
    const Part& first = part.children[0];
    if (const auto label = new_label(first, first.role, parts[0]); label && changes(first)) {
      header.compression = uimage::named<uimage::Compression>(*label).value_or(header.compression);
    }
    const std::vector<ByteView> views(parts.begin(), parts.end());
    const uimage::Payload payload =
        changes(first) ? uimage::glance_at(parts[0], header.type) : uimage::payload_of(first);
    if (changes(first)) uimage::review(header, payload, diagnostics_);
    uimage::review_further_parts(header, payload, views, diagnostics_);
    return uimage::remake(part.bytes, header.compression, views);
  }

  Bytes remake_fit(const Part& part, const fit::Fit& fit) {
    std::vector<fit::NewData> data;
    for (size_t index = 0; index < fit.images.size(); ++index) {
      const Part& image = part.children[index];
      if (!changes(image)) continue;
      Bytes bytes = whole(image.children[0]);
      std::optional<std::string> label = new_label(image.children[0], image.role, bytes);
      data.push_back({index, std::move(bytes), std::move(label)});
    }
    return fit::rewrite(part.bytes, fit, std::move(data), diagnostics_);
  }

  Bytes remake_android(const Part& part, const android::BootImage& image) {
    std::vector<Bytes> contents;
    for (const Part& child : part.children) {
      if (!child.is_follower()) contents.push_back(whole(child));
    }
    return android::remake(part.bytes, image, contents, diagnostics_);
  }

  // `bytes` take the place of the old ones from `start` on.
  void add_followers(const Part& part, const uint8_t* start, Bytes& bytes) {
    const Part* padding = nullptr;
    for (const Part& child : part.children) {
      if (!child.is_follower() || child.kind == Kind::signature) continue;
      const size_t old_offset = child.bytes.begin() - start;
      if (child.kind == Kind::padding) {
        padding = &child;
      } else if (child.role == Role::trailer) {
        return add_unknown_data(old_offset, padding, child, bytes);
      } else {
        if (padding != nullptr) {
          pad_to_multiple(bytes, std::min(old_offset & -old_offset, kBlock),
                          std::exchange(padding, nullptr)->bytes.read<uint8_t>(0));
        }
        append(bytes, whole(child));
      }
    }
    if (padding != nullptr && padding->bytes.size() >= kBlock) {
      diagnostics_.note(fmt::format("the {} of padding after the old image are left out",
                                    human_size(padding->bytes.size())));
    }
  }

  // Data that padding or its alignment sets apart, such as a file system, is looked for at its
  // offset or at the edge of an erase block. Other data follows the image directly.
  void add_unknown_data(size_t old_offset, const Part* padding, const Part& data, Bytes& bytes) {
    constexpr size_t kLargestEraseBlock = 256 * kKiB;
    const size_t alignment = std::min(old_offset & -old_offset, kLargestEraseBlock);
    if (padding != nullptr || alignment >= kBlock) {
      bytes.resize(std::max<size_t>(old_offset, align_up(bytes.size(), alignment)),
                   padding != nullptr ? padding->bytes.read<uint8_t>(0) : 0xff);
    }
    const std::string where =
        bytes.size() == old_offset
            ? fmt::format("stay at offset {:#x}", old_offset)
            : fmt::format("move from offset {:#x} to {:#x}", old_offset, bytes.size());
    diagnostics_.warn(
        fmt::format("{} bytes of other data follow the image, and {}",
                    with_commas(data.bytes.size()), where),
        "if they hold a vendor's checksum or signature of the image, it is now wrong");
    append(bytes, data.bytes);
  }

  static constexpr size_t kBlock = 4 * kKiB;

  const Replacements& replacements_;
  const compress::Options& encoder_;
  Diagnostics& diagnostics_;
};

}  // namespace

Bytes rebuild(const Part& root, const Replacements& replacements, const compress::Options& encoder,
              Diagnostics& diagnostics) {
  return Rebuilder(replacements, encoder, diagnostics).whole(root);
}

}  // namespace piggy::image
