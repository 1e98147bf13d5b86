// A fuzz target hands one input to the code that would get such a file from a user or a loader.
// It passes if it returns or throws an Error.
#pragma once

#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/limits.h"

namespace piggy::fuzz {

struct Target {
  std::string_view name;
  void (*run)(ByteView input);
  unsigned quick_runs;  // a second or two of work
};

std::vector<Target> decoder_targets();
std::vector<Target> stub_targets();
std::vector<Target> image_targets();
std::vector<Target> fit_targets();
std::vector<Target> link_targets();

// In place of the limit of 1 GiB, which would make a run slow and show nothing more.
constexpr size_t kUnpackLimit = 256 * kKiB;

// Ends the run as a finding unless the promise is kept.
void require(bool is_kept, const char* promise);

// Formats them, as the command line would.
void show(const Diagnostics& diagnostics);

// For a step whose refusal should not keep the later ones from running.
template <class Step>
void attempt(const Step& step) {
  Diagnostics diagnostics;
  try {
    step(diagnostics);
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::bad_alloc&) {
    // malloc refused an LZMA dictionary or a link's padding, which cost nothing until they are
    // used.
  }
  show(diagnostics);
}

// A file that make-seeds wrote for the targets to use beside their input.
Bytes fixture(const std::string& name);

// Makes the checksums of headers and containers right, so that a mutation gets past them.
void mend_checksums(std::span<uint8_t> file);

}  // namespace piggy::fuzz
