#include "image/android/seals.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <memory>

#include "base/limits.h"
#include "base/text.h"

namespace piggy::image::android {
namespace {

constexpr std::string_view kSamsungMarker = "SEANDROIDENFORCE";
constexpr std::string_view kVbmetaMagic = "AVB0";
constexpr size_t kAvbBlock = 4 * kKiB;

struct AvbFooter {
  char magic[4];
  Be32 major, minor;
  Be64 image_size, vbmeta_offset, vbmeta_size;
  uint8_t reserved[28];
};

struct VbmetaHeader {
  char magic[4];
  Be32 major, minor;
  Be64 signature_block_size, other_block_size;
  Be32 algorithm;
  Be64 unused[8], descriptors_offset, descriptors_size;
  uint8_t rest[144];
};

struct DescriptorHeader {
  Be64 tag, size;  // of what follows
};

// The partition's name, the salt and the digest follow.
struct HashDescriptor {
  Be64 image_size;
  char algorithm[32];
  Be32 name_size, salt_size, digest_size, flags;
  uint8_t reserved[60];
};

// In a dump, nothing else says where the partition ends. So each block's end is tried.
std::optional<size_t> find_avb_footer(ByteView input, size_t image_end) {
  constexpr size_t kLargestExtra = 64 * kKiB;
  constexpr size_t kLargestPartition = 512 * kMiB;
  size_t first = align_up(image_end, kAvbBlock);
  for (; !input.has_at(first, kVbmetaMagic); first += kAvbBlock) {
    if (first > image_end + kLargestExtra) return std::nullopt;
  }
  for (size_t end = first + kAvbBlock; end <= std::min(input.size(), kLargestPartition);
       end += kAvbBlock) {
    const size_t at = end - sizeof(AvbFooter);
    if (!input.has_at(at, "AVBf")) continue;
    const auto footer = input.read<AvbFooter>(at);
    const bool is_ours = footer.image_size <= footer.vbmeta_offset &&
                         footer.vbmeta_offset >= image_end &&
                         input.slice(0, at).holds(footer.vbmeta_offset, footer.vbmeta_size) &&
                         input.has_at(footer.vbmeta_offset, kVbmetaMagic);
    return is_ours ? std::optional(at) : std::nullopt;
  }
  return std::nullopt;
}

// A DER sequence that starts with the version 1 and a certificate. 0 if there is none.
size_t size_of_avb1_signature(ByteView rest) {
  if (!rest.has_at(0, "\x30\x82") || !rest.has_at(4, "\x02\x01\x01\x30\x82")) return 0;
  const size_t size = 4 + rest.read<Be16>(2);
  return rest.holds(0, size) ? size : 0;
}

std::optional<ByteView> hash_descriptor_in(ByteView vbmeta) {
  constexpr uint64_t kHashTag = 2;
  const auto header = vbmeta.read<VbmetaHeader>(0);
  ByteView rest = vbmeta.from(sizeof header)
                      .from(header.signature_block_size)
                      .slice(header.descriptors_offset, header.descriptors_size);
  while (!rest.empty()) {
    const auto each = rest.read<DescriptorHeader>(0);
    const ByteView body = rest.slice(sizeof each, each.size);
    if (each.tag == kHashTag) return body;
    rest = rest.from(sizeof each + body.size());
  }
  return std::nullopt;
}

Bytes with_avb_footer(Bytes fresh, ByteView input, const BootImage& image) {
  const ByteView vbmeta = image.section(Slot::vbmeta)->bytes;
  auto footer = image.section(Slot::avb_footer)->bytes.read<AvbFooter>(0);
  const size_t old_end = footer.vbmeta_offset + footer.vbmeta_size;
  footer.image_size = fresh.size();
  pad_to_multiple(fresh, kAvbBlock);
  footer.vbmeta_offset = fresh.size();
  append(fresh, vbmeta);
  const size_t room = image.size - sizeof footer;
  if (fresh.size() > room) {
    throw Error(fmt::format("the new image needs {} bytes more than the partition of {} that its "
                            "AVB footer ends",
                            with_commas(fresh.size() - room), human_size(image.size)),
                "try --codec armz --best, or a smaller kernel or initrd");
  }
  fresh.resize(std::max(fresh.size(), old_end));
  append(fresh, input.slice(0, room).from(fresh.size()));
  append(fresh, bytes_of(footer));
  return fresh;
}

}  // namespace

void add_seals(ByteView input, BootImage& image) {
  const std::optional<size_t> footer_at = find_avb_footer(input, image.size);
  const auto footer = footer_at ? input.read<AvbFooter>(*footer_at) : AvbFooter{};
  ByteView rest =
      (footer_at ? input.slice(0, std::max<uint64_t>(footer.image_size, image.size)) : input)
          .from(image.size);
  const auto take = [&](Slot slot, size_t size) {
    if (size != 0) image.sections.push_back({slot, rest.slice(0, size)});
    rest = rest.from(size);
    image.size += size;
  };
  if (rest.has_at(0, kSamsungMarker)) take(Slot::marker, kSamsungMarker.size());
  take(Slot::avb1_signature, size_of_avb1_signature(rest));
  if (!footer_at) return;
  // From Android 13 on, a generic kernel's signature lies here, and not where the header says.
  take(rest.has_at(0, kVbmetaMagic) ? Slot::boot_signature : Slot::extra, rest.size());
  image.sections.push_back({Slot::vbmeta, input.slice(footer.vbmeta_offset, footer.vbmeta_size)});
  image.sections.push_back({Slot::avb_footer, input.slice(*footer_at, sizeof footer)});
  image.size = *footer_at + sizeof footer;
}

std::optional<Checksum> verify_vbmeta(ByteView input, const BootImage& image) {
  const Section* vbmeta = image.section(Slot::vbmeta);
  if (vbmeta == nullptr) return std::nullopt;
  const std::optional<ByteView> body = hash_descriptor_in(vbmeta->bytes);
  if (!body) return std::nullopt;
  const auto hash = body->read<HashDescriptor>(0, "the vbmeta block's digest");
  const ByteView rest = body->from(sizeof hash).from(hash.name_size);
  const ByteView stored = rest.slice(hash.salt_size, hash.digest_size);
  const std::string algorithm(hash.algorithm, strnlen(hash.algorithm, sizeof hash.algorithm));
  const ByteView pieces[] = {rest.slice(0, hash.salt_size),
                             input.slice(0, std::min<uint64_t>(hash.image_size, image.size))};
  const Bytes computed = digest_of(algorithm, pieces);
  // Without a digest, the device keeps it.
  if (computed.empty() || stored.empty()) return std::nullopt;
  return Checksum{"image", algorithm, hex_of(stored),
                  stored == computed ? Checksum::Verdict::good : Checksum::Verdict::bad};
}

Bytes with_seals(Bytes fresh, ByteView input, const BootImage& image, Diagnostics& diagnostics) {
  for (const Section& section : image.sections) {
    if (section.slot == Slot::marker || section.slot == Slot::extra) append(fresh, section.bytes);
  }
  if (image.section(Slot::boot_signature) != nullptr) {
    diagnostics.warn("the boot signature, which certifies a generic kernel, is lost",
                     "loaders do not check it, but Android's compatibility tests do");
  }
  if (image.section(Slot::avb1_signature) != nullptr) {
    diagnostics.warn("the signature for Verified Boot 1 is lost",
                     "a locked device needs one: sign the new image with boot_signer");
  }
  if (image.section(Slot::extra) != nullptr) {
    diagnostics.warn("other data lies between the image and its vbmeta block, and stays there",
                     "if it holds a vendor's checksum or signature of the image, it is now wrong");
  }
  if (image.section(Slot::vbmeta) == nullptr) return fresh;
  diagnostics.warn(
      "the AVB signature is lost: the vbmeta block stays, but its digest is the old image's",
      "a locked device refuses the new image until avbtool add_hash_footer signs it again");
  return with_avb_footer(std::move(fresh), input, image);
}

Bytes digest_of(std::string_view algorithm, std::span<const ByteView> pieces) {
  const EVP_MD* method = algorithm == "sha1"     ? EVP_sha1()
                         : algorithm == "sha256" ? EVP_sha256()
                         : algorithm == "sha512" ? EVP_sha512()
                                                 : nullptr;
  if (method == nullptr) return {};
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  bool is_done = context != nullptr && EVP_DigestInit_ex(context.get(), method, nullptr) != 0;
  for (const ByteView piece : pieces)
    is_done = is_done && EVP_DigestUpdate(context.get(), piece.data(), piece.size()) != 0;
  Bytes digest(EVP_MD_get_size(method));
  if (!is_done || EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 0)
    throw Error(fmt::format("OpenSSL does not compute {}", algorithm));
  return digest;
}

}  // namespace piggy::image::android
