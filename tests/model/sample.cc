// model_sample FILE CPU CODEC FILTER CHECK ZIMAGE
//
// For tools/fit-time-model: puts any file behind the stub, as if it were a kernel, and prints what
// that makes the stub do. CPU, CODEC and FILTER are the numbers of target/abi; CHECK is 0 or 1.
#include <fmt/core.h>

#include "base/file.h"
#include "boot/timing/work.h"
#include "image/zimage/zimage.h"

namespace piggy {
namespace {

void make_sample(char** words) {
  const auto number = [&](int index) { return static_cast<uint8_t>(std::stoi(words[index])); };
  const image::Kernel kernel = {
      .image = read_file(words[1]).bytes().copy(),
      .cpu = abi::Cpu{number(2)},
      .code = abi::Filter{number(4)},
      .text_offset = abi::Cpu{number(2)} == abi::Cpu::arm64 ? 0U : 0x8000};
  Diagnostics ignored;
  const image::ZImage zimage = image::make_zimage(
      kernel, {.codec = abi::Codec{number(3)}, .filter = true, .check = number(5) != 0}, ignored);
  write_file(words[6], zimage.bytes);

  const boot::Work work = boot::count_work(zimage.bytes);
  fmt::print("{} {} {}", work.filtered_words, work.zimage.image_size, work.zimage.payload.size);
  for (const uint64_t count : work.events) fmt::print(" {}", count);
  fmt::print("\n");
}

}  // namespace
}  // namespace piggy

int main(int argc, char** argv) try {
  if (argc != 7) return 2;
  piggy::make_sample(argv);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "model_sample: %s\n", error.what());
  return 1;
}
