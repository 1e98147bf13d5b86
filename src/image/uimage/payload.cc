// What is in the payload of a uImage, or of a FIT's image.
#include "compress/compress.h"
#include "image/kernel/kernel.h"
#include "image/nest/identify.h"
#include "image/nest/nest.h"
#include "image/uimage/uimage.h"

namespace piggy::image::uimage {
namespace {

bool may_be_stream(ByteView bytes) {
  const Kind kind = identify(bytes);
  return kind == Kind::stream || kind == Kind::bzip2 ||
         (kind == Kind::unknown && compress::may_be_lzma(bytes));
}

bool is_zimage(ByteView bytes) {
  const Kind kind = identify(bytes);
  return kind == Kind::zimage || kind == Kind::prefixed;
}

// A vendor's stub may have a payload that piggy cannot read, so only the header must be sound.
std::optional<Diagnostic> damage_of_zimage(ByteView bytes) {
  try {
    read_zimage(bytes.from(code_before_zimage(bytes).value_or(PrefixFacts{}).size));
    return std::nullopt;
  } catch (const Error& error) {
    return error.diagnostic();
  }
}

Payload from_first_bytes(ByteView bytes) {
  if (identify(bytes) == Kind::bzip2) return {bytes, Compression::bzip2};
  if (identify(bytes) == Kind::stream) {
    return {bytes, named<Compression>(Payload{bytes}.codec_name())};
  }
  Payload payload{bytes, Compression::none, bytes.size(), has_arm64_header(bytes)};
  if (is_zimage(bytes)) payload.damage = damage_of_zimage(bytes);
  return payload;
}

}  // namespace

std::string_view Payload::codec_name() const {
  return compress::name_of(codec_of(bytes).value_or(abi::Codec::none));
}

Payload payload_of(const Part& part) {
  const auto* stream = part.as<StreamFacts>();
  if (stream == nullptr) return from_first_bytes(part.with_followers());
  return {.bytes = part.with_followers(),
          .compression = named<Compression>(stream->name()),
          .unpacked_size = part.damage ? std::nullopt : std::optional(stream->unpacked_size),
          .is_arm64 = has_arm64_header(part.unpacked.bytes()),
          .unpacked = part.unpacked,
          .damage = part.damage};
}

Payload examine(ByteView bytes) {
  if (!may_be_stream(bytes) && !is_zimage(bytes)) {
    Payload payload = from_first_bytes(bytes);
    payload.release = kernel_release(bytes);
    return payload;
  }
  const Part root = open_nest(bytes);
  Payload payload = payload_of(root);
  if (const auto& damage = payload.damage) {
    throw Error(damage->message, damage->help, damage->details);
  }
  const std::vector<const Part*> path = path_to_kernel(root);
  payload.release = kernel_release((path.empty() ? innermost(root) : *path.back()).bytes);
  return payload;
}

Payload glance_at(ByteView bytes, Type type) {
  const bool content_matters = type == Type::kernel || type == Type::kernel_noload ||
                               type == Type::multi || type == Type::flat_dt ||
                               type == Type::standalone;
  if (!content_matters || !may_be_stream(bytes)) return from_first_bytes(bytes);
  try {
    return payload_of(open_nest(bytes));
  } catch (const OverLimit&) {
    return from_first_bytes(bytes);
  }
}

}  // namespace piggy::image::uimage
