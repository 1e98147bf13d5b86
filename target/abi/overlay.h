// The overlay table, which the linker writes and the manager and the debugger read, and the
// manager's state in RAM. Fields are little-endian words, and addresses are the device's.
#pragma once

// For the assembly.
#define PIGGY_STATE_CURRENT 0
// A bit each for FIQ, IRQ, Abort and Undefined mode. Programs run in Supervisor mode too.
#define PIGGY_HANDLER_MODES (1 << 0x1 | 1 << 0x2 | 1 << 0x7 | 1 << 0xb)

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

namespace piggy::abi {

constexpr uint16_t kOverlayVersion = 1;

// A packed image is a bare LZ4 block or a bare deflate stream.
enum class OverlayCodec : uint8_t { none = 0, lz4 = 1, deflate = 2 };

enum OverlayFlag : uint8_t {
  kOverlayPacked = 1 << 0,
  kOverlayBuffer = 1 << 1,  // has no image
  kOverlayPinnedOnLoad = 1 << 2,
  kOverlayStartsGroup = 1 << 3,    // no row before it overlaps it or a later one
  kOverlayGroupIsWindow = 1 << 4,  // with that: at most 256 rows, which all start at one address
};

struct OverlayRow {
  uint32_t address;
  uint32_t size;
  uint32_t load_address;
  uint32_t stored_size;
  uint32_t checksum;  // of the image as it runs
  uint16_t id;        // the offset of its OverlayStatus from the start of the state
  uint8_t flags;
  OverlayCodec codec;
};

// The rows follow: the overlays, then the sections that piggy_unpack_data() sets up. The first
// overlay is empty, and stands for resident code.
struct OverlayTable {
  uint16_t version;
  uint16_t overlay_count;
  uint16_t data_count;
  // Of the overlays that are wiped after use. In a program that has __piggy_overlay_return, whose
  // manager keeps a return stack, it is the depth of that.
  uint16_t once_count;
  // Optional parts; 0 for one that is not linked.
  uint32_t unpack;    // bool (const OverlayRow&, Reader)
  uint32_t verify;    // bool (const OverlayRow&)
  uint32_t counters;  // a word for each overlay
};

// Finds the return point of a call through a pointer that has no stub. Those are in the order of
// their return addresses, and one with the highest address follows them.
struct PointerCalls {
  uint32_t lowest;  // return address
  uint32_t span;    // from there to past the highest
  uint32_t shift;
  // For each value of (address - lowest) >> shift, a word follows. It is 4 less than the address of
  // the first return point with that value or a higher one.
};

// For each overlay that is wiped after use, the call that is to do it.
struct OutermostCall {
  uint32_t id;
  uint32_t sp;
  uint32_t return_address;
};

struct OverlayStatus {
  uint8_t loaded;
  uint8_t pinned;
  uint8_t wiped;
  uint8_t last_loaded;  // in the first row of such a window: which of its rows, counted from there
};

// Starts as zeros. A status for each overlay follows.
struct OverlayState {
  uint32_t current;  // with threads, the id of the overlay that runs; 0 or odd for none
  uint32_t loading;
};

constexpr uint32_t overlay_id(uint32_t index) {
  return sizeof(OverlayState) + index * sizeof(OverlayStatus);
}
constexpr uint32_t overlay_index(uint32_t id) {
  return (id - sizeof(OverlayState)) / sizeof(OverlayStatus);
}

// FNV-1a: any size, a few instructions, and one changed byte always changes the result.
inline uint32_t overlay_checksum(const uint8_t* data, size_t size) {
  uint32_t sum = 0x811c9dc5;
  for (size_t i = 0; i < size; ++i) sum = (sum ^ data[i]) * 0x01000193;
  return sum;
}

static_assert(sizeof(OverlayRow) == 24 && sizeof(OverlayTable) == 20);
static_assert(offsetof(OverlayState, current) == PIGGY_STATE_CURRENT);

}  // namespace piggy::abi
#endif
