// model_sample FILE CPU CODEC CODE FILTER CHECK ZIMAGE
//
// For tools/fit-time-model: puts any file behind the stub, as if it were a kernel, and prints what
// that makes the stub do, as JSON. CPU, CODEC and CODE are the numbers of target/abi; FILTER and
// CHECK are 0 or 1.
#include <fmt/format.h>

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
      kernel, {.codec = abi::Codec{number(3)}, .filter = number(5) != 0, .check = number(6) != 0},
      ignored);
  write_file(words[7], zimage.bytes);

  boot::Work work;
  std::vector<std::string> miss_cycles;
  for (const boot::CycleModel* model : boot::kCycleModels) {
    work = boot::count_work(zimage.bytes, *model);
    const boot::Cycles cycles = model->cycles({}, work.misses);
    miss_cycles.push_back(fmt::format(R"("{0} busy": {1}, "{0} waiting": {2})", model->name,
                                      cycles.busy, cycles.waiting));
  }
  fmt::print(R"({{"filtered_words": {}, "image_size": {}, "payload_offset": {}, )"
             R"("payload_size": {}, "events": [{}], "miss_cycles": {{{}}}}})"
             "\n",
             work.filtered_words, work.zimage.image_size, work.zimage.payload.offset,
             work.zimage.payload.size, fmt::join(work.events, ", "), fmt::join(miss_cycles, ", "));
}

}  // namespace
}  // namespace piggy

int main(int argc, char** argv) try {
  if (argc != 8) return 2;
  piggy::make_sample(argv);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "model_sample: %s\n", error.what());
  return 1;
}
