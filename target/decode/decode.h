// What every decoder has in common.
//
// A codec NAME has NAME/NAME.h, with these in namespace piggy::decode::NAME:
//
//   constexpr size_t kWorkspaceSize;
//   Result decode(const Job&);                                     // assembly where there is some
//   template <class Meter> Result decode_portably(const Job&, Meter&);  // its twin in C++
//
// A decoder reads only [in, in + in_size), and touches only [out, out + out_capacity), its
// workspace and at most 2 KiB of stack, whatever the input holds. That is so even if its own stores
// change the input, as a damaged stream's may when it is unpacked in place: a field that has been
// checked is not loaded again after a store to the output. Neither buffer need be aligned.
//
// It stops at the end of its stream and ignores what follows; the exception is LZ4's legacy
// container, which has no end mark. It skips a stream's own checksums of the data, since the stub
// has a cheaper one of the whole payload.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "decode/lead.h"

namespace piggy::decode {

enum class Status : uint32_t {
  ok,
  truncated,    // the input ended first
  corrupt,      // no encoder writes this
  unsupported,  // valid, but uses a feature that piggy's encoder does not
  output_full,
};

struct Result {
  Status status;
  size_t out_size;  // meaningful when the status is ok
};

constexpr size_t kWorkspaceAlignment = 64;

struct Job {
  const uint8_t* in;
  size_t in_size;
  uint8_t* out;
  size_t out_capacity;
  void* workspace;  // not initialised
  // If set, called at least once for each MiB of output, so that a watchdog can be fed.
  void (*heartbeat)(void*) = nullptr;
  void* heartbeat_argument = nullptr;
  void (*follower)(void*, size_t read, size_t written) = nullptr;
  void* follower_argument = nullptr;

  void beat() const {
    if (heartbeat != nullptr) heartbeat(heartbeat_argument);
  }

  // No input before `read` is needed again, and the output has reached `written`. See lead.h.
  // The stub sums the payload and undoes a filter from one milestone to the next, so the closer
  // they are, the more of that it finds in the cache.
  void milestone(const uint8_t* read, const uint8_t* written) const {
    if (follower != nullptr) follower(follower_argument, read - in, written - out);
  }

  // `listener` has pass(read, written), which takes offsets.
  template <class Listener>
  void tell_milestones_to(Listener& listener) {
    follower = [](void* argument, size_t read, size_t written) {
      static_cast<Listener*>(argument)->pass(read, written);
    };
    follower_argument = &listener;
  }
};

// What a stream makes its decoder do. Each decoder counts those that drive its running time, so
// that a weighted sum of the counts predicts the instructions of its fastest loop.
enum class Event : uint8_t {
  block,         // a block header, and the tables that it builds
  literal,       // one byte, decoded on its own
  literal_run,   // a run of bytes that are copied
  match,         //
  repeat_match,  // a match that reuses a recent distance
  copy_round,    // one more round of a wide copy loop
  copy_byte,     // a byte that is copied on its own
  coded_bit,     // one decision of a range decoder
  refill,        // the bit reader takes more input
  slow_path,     // a long code or length
  skewed_byte,   // a byte that memcpy moves between addresses that are aligned differently
  early_item,    // one of the first window, where distances are checked and the assembly cannot run
  instruction,   // one that is coded field by field
  target,        // that of a branch
  difference,    // a word that is coded as one
  table_entry,   // one symbol of a table's description
};
constexpr size_t kEventKinds = static_cast<size_t>(Event::table_entry) + 1;

// A meter is also told of the accesses that may miss a 32 KiB cache: the source of each match, and
// any buffer of that size in the workspace. It is not told of the steady walks through the input
// and the output.
struct NoMeter {
  void count(Event, size_t = 1) {}
  void touch(const void* /*at*/, size_t /*size*/, bool /*is_store*/) {}
};

struct CountingMeter {
  void count(Event event, size_t times = 1) { counts[static_cast<size_t>(event)] += times; }
  void touch(const void* at, size_t size, bool is_store) const {
    if (observer != nullptr) observer(observer_argument, at, size, is_store);
  }

  uint64_t counts[kEventKinds] = {};
  void (*observer)(void* argument, const void* at, size_t size, bool is_store) = nullptr;
  void* observer_argument = nullptr;
};

}  // namespace piggy::decode
