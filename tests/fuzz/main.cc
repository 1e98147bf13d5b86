// fuzzer --target=NAME [libFuzzer's arguments]. Without a target, it lists them.
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "base/file.h"
#include "fuzz/target.h"

namespace piggy::fuzz {
namespace {

Target chosen;  // libFuzzer's callbacks take no argument to carry it

std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto& some :
       {decoder_targets(), stub_targets(), image_targets(), fit_targets(), link_targets()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace

void require(bool is_kept, const char* promise) {
  if (is_kept) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void show(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    require(to_string(diagnostic).find('\x1b') == std::string::npos,
            "no message passes an escape to the terminal");
  }
}

Bytes fixture(const std::string& name) {
  try {
    return read_file(name).bytes().copy();
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\nhelp: start the fuzzer with tools/fuzz\n", error.what());
    std::_Exit(2);
  }
}

}  // namespace piggy::fuzz

using namespace piggy::fuzz;

extern "C" {

// Past this size malloc fails, and `new` is a finding.
const char* __asan_default_options() {
  return "max_allocation_size_mb=128:allocator_may_return_null=1:quarantine_size_mb=16";
}
const char* __ubsan_default_options() { return "print_stacktrace=1"; }

int LLVMFuzzerInitialize(const int* count, char*** words) {
  const std::string_view option = *count > 1 ? (*words)[1] : "";
  for (const Target& target : all_targets()) {
    if (option == fmt::format("--target={}", target.name)) chosen = target;
    if (option.empty()) std::puts(fmt::format("{} {}", target.name, target.quick_runs).c_str());
  }
  if (chosen.run != nullptr) return 0;
  if (!option.empty()) std::fprintf(stderr, "%s names no target\n", (*words)[1]);
  std::exit(option.empty() ? 0 : 2);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  attempt([&](piggy::Diagnostics&) { chosen.run({data, size}); });
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// Checksums are mended here and not in a target, so that a finding is a file that piggy fails on.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  size = LLVMFuzzerMutate(data, size, capacity);
  if (seed % 8 != 0) mend_checksums({data, size});
  return size;
}
}
