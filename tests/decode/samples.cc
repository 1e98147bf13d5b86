#include "decode/samples.h"

#include <fmt/core.h>

#include <random>

#include "base/file.h"
#include "support/kernels.h"

namespace piggy::test {
namespace {

// From 1 to 2^bits, with each magnitude as likely as the next.
size_t any_magnitude(std::mt19937& random, unsigned bits) {
  const size_t range = size_t{2} << random() % bits;
  return 1 + random() % range;
}

void repeat(Bytes& data, size_t distance, size_t length) {
  while (length-- != 0) data.push_back(data[data.size() - distance]);
}

}  // namespace

Bytes incompressible(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes data(size);
  for (uint8_t& byte : data) byte = random();
  return data;
}

Bytes repetitive(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes data;
  while (data.size() < size) {
    const size_t period = any_magnitude(random, 6);
    append(data, incompressible(period, random()));
    repeat(data, period, any_magnitude(random, 13));
  }
  data.resize(size);
  return data;
}

Bytes mixed(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes data;
  while (data.size() < size) {
    if (data.empty() || random() % 3 != 0) {
      const size_t literals = any_magnitude(random, random() % 16 == 0 ? 9 : 3);
      for (size_t i = 0; i < literals; ++i) data.push_back(any_magnitude(random, 8));
    }
    const size_t distance = 1 + any_magnitude(random, 19) % data.size();
    repeat(data, distance, 1 + any_magnitude(random, random() % 16 == 0 ? 10 : 4));
  }
  data.resize(size);
  return data;
}

Bytes kernel_code(size_t size, uint32_t seed) {
  // The first MiB of an Image is mostly padding.
  const size_t start = (1 << 20) + std::mt19937(seed)() % (1 << 18) * 4;
  return read_file(kernel_path("debian/armhf.Image")).bytes().slice(start, size).copy();
}

Bytes code_of(abi::Filter instruction_set, size_t size, uint32_t seed) {
  if (instruction_set == abi::Filter::arm) return kernel_code(size, seed);
  const bool is_thumb = instruction_set == abi::Filter::thumb;
  const FileContent file =
      read_file(kernel_path(is_thumb ? "thumb.vmlinux" : "debian/arm64.vmlinuz"));
  const size_t start = (1 << 18) + std::mt19937(seed)() % (1 << 16) * 4;
  return file.bytes().slice(start, size).copy();
}

Bytes records(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes data;
  for (uint32_t pointer = 0xc0008000; data.size() < size;) {
    pointer += 4 * any_magnitude(random, 8);
    for (const size_t word :
         {size_t{pointer}, any_magnitude(random, 3), size_t{0}, size_t{0x1a4}}) {
      append(data, bytes_of(static_cast<uint32_t>(word)));
    }
  }
  data.resize(size);
  return data;
}

Bytes small_kernel(abi::Filter instruction_set, size_t size, uint32_t seed) {
  const size_t eighth = size / 32 * 4;
  Bytes data = code_of(instruction_set, 4 * eighth, seed);
  append(data, records(2 * eighth, seed));
  append(data, Bytes(eighth));
  append(data, mixed(size - data.size(), seed));
  return data;
}

std::vector<Sample> standard_samples() {
  std::vector<Sample> samples = {{"nothing", {}}, {"zeros", Bytes(70'001)}};
  const auto add = [&](const char* kind, Bytes (*make)(size_t, uint32_t), size_t size) {
    samples.push_back({fmt::format("{} {} bytes", size, kind), make(size, samples.size())});
  };
  for (const size_t size : {1, 2, 3, 5, 12, 13, 16, 31, 64, 259, 1000, 4097}) {
    add("incompressible", incompressible, size);
    add("repetitive", repetitive, size);
    add("mixed", mixed, size);
  }
  add("code", kernel_code, 3002);
  add("incompressible", incompressible, 70'003);
  add("repetitive", repetitive, 300'001);
  add("mixed", mixed, 280'002);
  add("code", kernel_code, 140'000);

  Bytes changing = kernel_code(30'000, 1);
  append(changing, incompressible(140'000, 2));
  append(changing, mixed(30'000, 3));
  samples.push_back({"code, then noise, then mixed bytes", changing});
  return samples;
}

std::vector<Sample> small_kernels(abi::Filter instruction_set) {
  std::vector<Sample> samples;
  for (const size_t size : {1001, 9000, 9003, 200'002}) {
    samples.push_back({fmt::format("a kernel of {} bytes", size),
                       small_kernel(instruction_set, size, samples.size())});
  }
  return samples;
}

}  // namespace piggy::test
