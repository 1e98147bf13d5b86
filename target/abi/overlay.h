// The overlay table, which the linker writes and the manager and the debugger read, and the
// manager's state in RAM. Fields are little-endian words, and addresses are the device's.
#pragma once

// Offsets in OverlayState and OverlayContext, for the assembly.
#define PIGGY_STATE_CURRENT 0
#define PIGGY_STATE_RETURN 4
#define PIGGY_STATE_USED 8
#define PIGGY_STATE_CONTEXT 12
#define PIGGY_STATE_CAPACITY 16
#define PIGGY_CONTEXT_FRAMES 12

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
// overlay is empty and stands for resident code, so calls out of overlays need no case of their
// own.
struct OverlayTable {
  uint16_t version;
  uint16_t overlay_count;
  uint16_t data_count;
  uint16_t depth;  // of the first context
  // Optional parts; 0 for one that is not linked.
  uint32_t unpack;    // bool (const OverlayRow&, Reader)
  uint32_t verify;    // bool (const OverlayRow&)
  uint32_t counters;  // a word for each overlay
};

// A call that has not returned yet: the overlay that it entered, and where it returns to.
struct OverlayFrame {
  uint32_t id;
  uint32_t return_address;
};

struct OverlayMark {
  OverlayFrame innermost;  // its id is 0 if there is no such call
  uint32_t used;           // bytes of outer frames in the context
};

// A thread's. The outer frames follow; the mark is valid only while the thread is switched out.
struct OverlayContext {
  OverlayMark mark;
};

struct OverlayStatus {
  uint8_t loaded;
  uint8_t pinned;
  uint8_t wiped;
  uint8_t unused;
};

// Starts as zeros. A status for each overlay follows.
struct OverlayState {
  OverlayMark mark;
  uint32_t context;
  uint32_t capacity;  // of the context, in bytes of frames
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
static_assert(offsetof(OverlayFrame, id) == PIGGY_STATE_CURRENT);
static_assert(offsetof(OverlayFrame, return_address) == PIGGY_STATE_RETURN);
static_assert(offsetof(OverlayMark, used) == PIGGY_STATE_USED);
static_assert(offsetof(OverlayState, context) == PIGGY_STATE_CONTEXT);
static_assert(offsetof(OverlayState, capacity) == PIGGY_STATE_CAPACITY);
static_assert(sizeof(OverlayContext) == PIGGY_CONTEXT_FRAMES);

}  // namespace piggy::abi
#endif
