// Decodes the tokens of one block, in any mode. This is the twin of the assembly loops.
#pragma once

#include "decode/armz/instructions.h"
#include "decode/armz/tables.h"
#include "decode/decode.h"

namespace piggy::decode::armz {

// The assembly knows this layout. A loop leaves `bits` after its last token, and returns whether
// its tokens were sound and filled the block.
struct Block {
  Bits bits;
  uint8_t* out;
  uint8_t* end;
  Model model;
  uint8_t* out_start;
};

template <Mode kMode, class Meter>
class TokenReader {
 public:
  TokenReader(const Block& block, Meter& meter)
      : bits_(block.bits),
        out_(block.out),
        end_(block.end),
        model_(block.model),
        start_(block.out_start),
        meter_(meter) {}

  bool run(Bits& after) {
    while (out_ != end_) {
      if (bits_.is_past_bound()) return false;
      const uint32_t head =
          take_entry(static_cast<int>(context_ % ARMZ_HEAD_TABLES) - ARMZ_HEAD_TABLES);
      context_ = head;
      const uint32_t kind = head >> 6 & 63;
      if (kind >= ARMZ_FIRST_LOW_TABLE) {
        meter_.count(kMode == Mode::bytes     ? Event::literal
                     : kMode == Mode::records ? Event::difference
                                              : Event::instruction);
        put(kMode == Mode::records ? take_record(head, kind) : take_low(head, kind));
      } else if (kind >= ARMZ_ESCAPE) {
        if constexpr (kMode >= Mode::arm) put_rare_literal(head, kind);
      } else if (!copy(head, kind)) {
        return false;
      }
    }
    after = bits_;
    return true;
  }

 private:
  static constexpr Shape kShape = shape_of(kMode);
  static constexpr size_t kUnit = kShape.unit;
  static constexpr bool kHasTargets = kShape.max_tables[kTarget] != 0;

  uint32_t take_entry(int table) { return model_.take_entry(table, bits_, meter_); }
  size_t index() const { return (out_ - start_) / kUnit; }

  uint32_t unit_at(size_t distance) const {
    const uint8_t* const at = out_ - distance * kUnit;
    return kUnit == 1 ? *at : kUnit == 2 ? load<uint16_t>(at) : load<uint32_t>(at);
  }

  void put(uint32_t unit) {
    __builtin_memcpy(out_, &unit, kUnit);
    out_ += kUnit;
  }

  uint32_t take_low(uint32_t head, uint32_t table) {
    return unturned(kMode, head >> 12 << 12 | (kShape.low_bits != 0 ? take_entry(table) : 0));
  }

  uint32_t take_record(uint32_t head, uint32_t table) {
    const uint32_t low = take_entry(table);
    const uint32_t raw = bits_.take(head >> ARMZ_RECORD_RAW_SHIFT & 31);
    const uint32_t mantissa = static_cast<int32_t>(head) >> 30;
    const uint32_t difference =
        (mantissa << (head >> ARMZ_RECORD_WIDTH_SHIFT & 31)) + (raw << kShape.low_bits) + low;
    const uint32_t base = head >> ARMZ_RECORD_BASE_SHIFT & 31;
    if (base == kNoBase) return difference;
    return difference + unit_at(base == kLastDistanceBase ? distance_ : base - kFirstNearBase + 1);
  }

  void put_rare_literal(uint32_t head, uint32_t kind) {
    uint32_t unit = unturned(kMode, head >> 12 << 12);
    if (kind == ARMZ_ESCAPE) {
      meter_.count(Event::slow_path);
      const uint32_t table = unit >> middle_shift(kMode) & 0xff;
      unit ^= (table ^ take_entry(table)) << middle_shift(kMode);
      unit |= take_low(0, head % 64);
    }
    put(look_up(unit) >= ARMZ_KEEPS_TARGET ? with_new_target(unit, 0) : unit);
  }

  // Sets the context that follows the unit.
  uint32_t look_up(uint32_t unit) {
    const uint8_t& entry = model_.context_map()[op_of(kMode, unit)];
    meter_.touch(&entry, 1, false);
    context_ = entry;
    return kHasTargets ? entry : 0;
  }

  uint32_t with_new_target(uint32_t word, size_t map_offset) {
    meter_.count(Event::target);
    const Pointer pointer = pointer_in(kMode, word);
    const uint32_t origin = pointer.origin(index());
    const uint32_t entry = take_entry(model_.target_map()[map_offset + (bare(kMode, word) >> 24)]);
    uint32_t target = origin;
    if ((entry & ARMZ_LISTED) != 0) {
      target = take_entry(pointer.link == Link::page ? ARMZ_PAGE_TABLE : ARMZ_CALLEE_TABLE);
    } else if ((entry & ARMZ_RECENT) != 0) {
      target = recent_[(jumps_ - 1 - (entry >> ARMZ_AGE_SHIFT)) % kRecentTargets];
    } else if ((entry & ARMZ_SAME) != 0) {
      target += pointer.displacement(word);
    } else {
      const uint32_t mantissa = static_cast<int32_t>(entry) >> 16, raw_bits = entry & 0xff;
      target += (mantissa << raw_bits) + bits_.take(raw_bits);
    }
    if (pointer.link == Link::jump) recent_[jumps_++ % kRecentTargets] = target;
    return pointer.with_displacement(word, target - origin);
  }

  bool copy(uint32_t head, uint32_t kind) {
    size_t length = head >> 24;
    if (length == 0) {
      const unsigned width = bits_.take(kLongLengthBits);
      length = kLengthClasses - 1 + (1U << width) + bits_.take(width);
    }
    if (kind == ARMZ_NEW_COPY) {
      const uint32_t entry = take_entry(head >> 12 & 0xff);
      distance_ = (entry >> 8) + bits_.take(entry & 0xff);
    }
    if (distance_ > index() || length > (end_ - out_) / kUnit) return false;
    meter_.count(kind == ARMZ_NEW_COPY ? Event::match : Event::repeat_match);
    meter_.count(kMode == Mode::bytes ? Event::copy_byte : Event::copy_round, length);
    if (kind != ARMZ_ZEROS) {
      meter_.touch(out_ - distance_ * kUnit, (length < distance_ ? length : distance_) * kUnit,
                   false);
    }

#pragma GCC unroll 1
    for (; length != 0; --length) {
      uint32_t unit = kMode == Mode::records && kind == ARMZ_ZEROS ? 0 : unit_at(distance_);
      const uint32_t links = kHasTargets ? look_up(unit) : 0;
      if (links >= ARMZ_JUMPS) {
        if (bits_.is_past_bound()) return false;
        unit = with_new_target(unit, kInCopy);
      } else if (links >= ARMZ_KEEPS_TARGET) {
        const Pointer pointer = pointer_in(kMode, unit);
        const uint32_t moved = pointer.origin(index()) - pointer.origin(index() - distance_);
        unit = pointer.with_displacement(unit, pointer.displacement(unit) - moved);
      }
      put(unit);
    }
    if constexpr (kShape.op_bits != 0 && !kHasTargets) look_up(unit_at(1));
    return true;
  }

  Bits bits_;
  uint8_t* out_;
  uint8_t* const end_;
  const Model model_;
  const uint8_t* const start_;
  Meter& meter_;
  uint32_t context_ = 0;  // a head table, in its low bits
  uint32_t distance_ = 1;
  uint32_t jumps_ = 0;
  uint32_t recent_[kHasTargets ? kRecentTargets : 1] = {};
};

template <Mode kMode, class Meter>
bool run_portably(Block& block, Meter& meter) {
  return TokenReader<kMode, Meter>(block, meter).run(block.bits);
}

}  // namespace piggy::decode::armz
