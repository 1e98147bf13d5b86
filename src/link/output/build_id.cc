#include "link/output/build_id.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/parallel.h"

namespace piggy::link {
namespace {

struct NoteHeader {
  Le32 name_size, size, type;
  char name[4];
};

size_t hash_size(BuildId style) { return style == BuildId::md5 ? 16 : 20; }

void hash(BuildId style, ByteView data, uint8_t* out) {
  const EVP_MD* method = style == BuildId::md5 ? EVP_md5() : EVP_sha1();
  if (EVP_Digest(data.data(), data.size(), out, nullptr, method, nullptr) != 1) {
    throw Error("OpenSSL cannot compute the build id", "give one, with --build-id=0xHEX");
  }
}

}  // namespace

Bytes build_id_note(const Options& options) {
  constexpr uint32_t kBuildIdNote = 3;
  if (options.build_id == BuildId::none) return {};
  const Bytes id = options.build_id == BuildId::given ? options.given_build_id
                                                      : Bytes(hash_size(options.build_id));
  Bytes note =
      bytes_of(NoteHeader{4, static_cast<uint32_t>(id.size()), kBuildIdNote, "GNU"}).copy();
  append(note, id);
  pad_to_multiple(note, 4);
  return note;
}

InputSection build_id_section(ByteView note, FileId file) {
  return {.name = ".note.gnu.build-id",
          .file = file,
          .type = elf::SectionType::note,
          .flags = elf::kSectionAlloc,
          .size = static_cast<uint32_t>(note.size()),
          .alignment = 4};
}

// It is the hash of the hashes of the file's pieces, so that every core can help.
void stamp_build_id(SectionId note, const Inputs& inputs, const Layout& layout,
                    const Options& options, std::span<uint8_t> file) {
  constexpr size_t kPiece = 1 << 19;
  if (note == kNone || !inputs.sections[note].is_live() || options.build_id == BuildId::given)
    return;
  const Position& position = layout.inputs[note];
  const OutputSection& output = layout.sections[position.output];
  if (!output.has_content()) return;

  const size_t size = hash_size(options.build_id);
  const size_t pieces = (file.size() + kPiece - 1) / kPiece;
  Bytes hashes(pieces * size);
  parallel_for(pieces, options.threads, [&](size_t piece) {
    const std::span<uint8_t> rest = file.subspan(piece * kPiece);
    hash(options.build_id, {rest.data(), std::min(kPiece, rest.size())}, &hashes[piece * size]);
  });
  hash(options.build_id, hashes,
       &file[output.file_offset + (position.address - output.address) + sizeof(NoteHeader)]);
}

}  // namespace piggy::link
