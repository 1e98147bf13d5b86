// What the parts of the overlay manager share. Each function is a section of its own, and the
// linker keeps only those that a program needs.
#pragma once

#include "abi/overlay.h"
#include "piggy/overlay.h"

struct piggy_overlay : piggy::abi::OverlayRow {};

// The linker makes these.
extern "C" const piggy::abi::OverlayTable __piggy_overlay_table;
extern "C" piggy::abi::OverlayState __piggy_overlay_state;
extern "C" piggy::abi::OutermostCall __piggy_overlay_outermost_calls[];
// The overlay that the others call directly, if there is one.
extern "C" [[gnu::weak]] const piggy_overlay __piggy_overlay_base;

extern "C" void _ovly_debug_event();

namespace piggy::overlay {

using Row = piggy_overlay;

inline const abi::OverlayTable& table() { return __piggy_overlay_table; }
inline abi::OverlayState& state() { return __piggy_overlay_state; }

inline const Row* rows() { return reinterpret_cast<const Row*>(&table() + 1); }
inline const Row* row_of(uint32_t id) { return rows() + abi::overlay_index(id); }
inline uint8_t* start_of(const Row& row) { return reinterpret_cast<uint8_t*>(row.address); }

inline abi::OverlayStatus& status_of(uint32_t id) {
  return *reinterpret_cast<abi::OverlayStatus*>(reinterpret_cast<uint8_t*>(&state()) + id);
}

[[gnu::always_inline]] inline bool overlap(const Row& a, const Row& b) {
  return a.address - b.address < b.size || b.address - a.address < a.size;
}

// These return PIGGY_OVERLAY_OK or an error. The caller keeps the scheduler away.
int evict_for(const Row& row, bool may_evict);
int load(const Row& row, bool in_handler);

// Loads with the scheduler kept away.
int load_locked(const Row& row);

// Makes that the running thread's overlay, as OverlayState::current has it, and brings it back.
void take_up(uint32_t current);

void zero(const Row& row);

[[noreturn]] void fail(int error, const Row* row);

}  // namespace piggy::overlay
