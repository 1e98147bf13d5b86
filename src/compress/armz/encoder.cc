// The input is sorted into zeros, code and data. All code shares one model, since its tables are
// large and code is much alike throughout; data has a pair for each part.
#include "compress/armz/encoder.h"

#include <libdeflate.h>

#include "compress/armz/data.h"
#include "compress/armz/stream.h"
#include "compress/armz/survey.h"
#include "compress/filter.h"

namespace piggy::compress::armz {
namespace {

// Mode::bytes stands for no code, as in the header.
Mode mode_for(Filter content) {
  switch (content) {
    case Filter::arm: return Mode::arm;
    case Filter::thumb: return Mode::thumb;
    case Filter::arm64: return Mode::arm64;
    default: return Mode::bytes;
  }
}

CodedGroup code_instructions(Mode mode, ByteView input, const Spans& spans,
                             const Options& options) {
  if (spans.empty()) return {};
  const auto view = view_code(mode, input, spans, options.threads);
  Group group(*view, spans);
  const size_t passes = options.best ? 16 : 3;
  for (size_t pass = 0; pass < passes; ++pass) {
    group.learn(1, options.threads);
    options.progress((size_of(spans) + pass) / passes);
  }
  return std::move(group).finish(options.threads);
}

}  // namespace

Bytes encode(ByteView original, const Options& options) {
  using format::BlockKind;
  const Mode mode = mode_for(options.content);
  Bytes filtered;
  if (mode == Mode::thumb) {
    filtered = original.copy();
    apply_filter(filtered, Filter::thumb);
  }
  const ByteView input = mode == Mode::thumb ? ByteView(filtered) : original;

  const Survey found = survey(input, mode);
  options.progress(size_of(found.zeros));
  const CodedGroup code = code_instructions(mode, input, found.code, options);
  const std::vector<Part> parts = code_data(input, found.data, options);

  StreamWriter writer;
  writer.add(BlockKind::zeros, found.zeros);
  writer.add(BlockKind::code, code);
  for (const Part& part : parts) {
    writer.add(BlockKind::bytes, part.bytes);
    writer.add(BlockKind::records, part.records);
    writer.add(BlockKind::stored, part.stored);
  }
  return writer.write({.magic = format::kMagic,
                       .version = format::kVersion,
                       .code = mode,
                       .size = static_cast<uint32_t>(input.size()),
                       .crc32 = libdeflate_crc32(0, original.data(), original.size())},
                      input);
}

}  // namespace piggy::compress::armz
