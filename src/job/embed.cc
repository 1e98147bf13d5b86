#include "job/embed.h"

#include <fmt/core.h>

#include <bit>

namespace piggy::job {
namespace {

std::string checked_name(const std::string& name, std::string_view option) {
  if (name.empty()) throw UsageError(fmt::format("{} is empty", option));
  return name;
}

}  // namespace

EmbedResult embed(const EmbedRequest& request) {
  const std::string symbol = checked_name(request.symbol, "--symbol");
  const elf::BlobObject object = {
      .machine = request.machine,
      .section = checked_name(request.section, "--section"),
      .alignment = request.alignment,
      .start_symbol = symbol,
      .end_symbol = checked_name(request.end_symbol.value_or(symbol + "_end"), "--end-symbol")};
  if (!std::has_single_bit(object.alignment)) throw UsageError("--align must be a power of two");
  if (object.end_symbol == symbol) throw UsageError("--symbol and --end-symbol are the same");

  const Bytes file = elf::write_object(object, request.input.bytes());
  write_file(request.output, file);
  return {object, file.size()};
}

}  // namespace piggy::job
