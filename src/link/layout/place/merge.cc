#include "link/layout/place/merge.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <tuple>

#include "base/parallel.h"

namespace piggy::link {
namespace {

bool holds_strings(const InputSection& section) {
  return (section.flags & elf::kSectionStrings) != 0;
}

bool is_zero(std::string_view text) {
  return text.find_first_not_of('\0') == std::string_view::npos;
}

bool is_mergeable(const InputSection& section) {
  const uint32_t unit = section.entry_size;
  if (!section.is_live() || (section.flags & elf::kSectionMerge) == 0 || section.is_writable() ||
      !section.records.empty() || section.content.empty() || unit == 0 ||
      section.size % unit != 0) {
    return false;
  }
  if (!holds_strings(section)) return unit % section.alignment == 0;
  return std::has_single_bit(unit) && is_zero(section.content.text().substr(section.size - unit));
}

// One copy of a piece.
struct Fragment {
  std::string_view text;  // with a string's terminator
  uint32_t alignment = 1;
  uint32_t member = 0;    // whose section it came from
  uint32_t host = kNone;  // the fragment that ends with it, and so stands in for it
  uint32_t offset = 0;
};

class Pool {
 public:
  void add(SectionId id) { members_.push_back({id}); }

  void merge(const Inputs& inputs) {
    const InputSection& model = inputs.sections[members_[0].id];
    pieces_.reserve(members_.size());
    for (Member& member : members_) split(inputs.sections[member.id], member);
    find_copies();
    slots_ = {};
    // Sorting the names in debug information takes long, and saves no flash.
    if (holds_strings(model) && !model.is_debug_information()) share_tails(model);
    pack(model.alignment);
    fragments_ = {};
  }

  void commit(Edits& edits, std::vector<uint32_t>& slots,
              std::vector<MergedSections::Section>& records,
              std::vector<MergedSections::Piece>& pieces) {
    const uint32_t base = pieces.size();
    pieces.insert(pieces.end(), pieces_.begin(), pieces_.end());
    for (Member& member : members_) {
      member.record.first_piece += base;
      slots[member.id] = records.size();
      records.push_back(member.record);
      if (member.new_size != 0) continue;
      edits.emptied.push_back(member.id);
      edits.fates.emplace_back(member.id, Fate::dropped);
    }
    std::ranges::move(rewrites_, std::back_inserter(edits.rewrites));
  }

 private:
  struct Member {
    SectionId id = kNone;
    uint32_t new_size = 0;
    const char* text = nullptr;
    MergedSections::Section record = {};
  };
  struct Slot {
    uint32_t hash = 0;
    uint32_t fragment = kNone;
  };

  std::span<MergedSections::Piece> pieces_of(const Member& member) {
    return std::span(pieces_).subspan(member.record.first_piece, member.record.piece_count);
  }

  // Until the copies are found, a piece's `now.offset` is its hash.
  void split(const InputSection& section, Member& member) {
    const std::string_view text = section.content.text();
    const uint32_t unit = section.entry_size;
    member.text = text.data();
    member.record = {static_cast<uint32_t>(pieces_.size()), 0, section.size, unit};
    alignment_ = section.alignment;
    for (uint32_t offset = 0, end = 0; offset < text.size(); offset = end) {
      end = offset;
      if (holds_strings(section)) {
        if (unit == 1) end = text.find('\0', offset);
        while (!is_zero(text.substr(end, unit))) end += unit;
      }
      const bool is_padding =
          holds_strings(section) && end == offset && offset % section.alignment != 0;
      end += unit;
      if (is_padding) continue;
      pieces_.push_back(
          {offset, end - offset, {kNone, SymbolTable::hash_of(text.substr(offset, end - offset))}});
      ++member.record.piece_count;
    }
  }

  // Until the pool is packed, a piece's `now.offset` is its fragment.
  void find_copies() {
    slots_.resize(std::bit_ceil(pieces_.size() + pieces_.size() / 2 + 1));
    fragments_.reserve(pieces_.size());
    for (uint32_t member = 0; member < members_.size(); ++member) find_copies_in(member);
  }

  void find_copies_in(uint32_t member) {
    constexpr size_t kAhead = 8;
    const size_t mask = slots_.size() - 1;
    for (MergedSections::Piece& piece : pieces_of(members_[member])) {
      const size_t soon = std::min<size_t>(&piece - pieces_.data() + kAhead, pieces_.size() - 1);
      __builtin_prefetch(&slots_[pieces_[soon].now.offset & mask]);
      const std::string_view text(members_[member].text + piece.offset, piece.size);
      const uint32_t alignment = 1U << std::countr_zero(piece.offset | alignment_);
      const uint32_t hash = piece.now.offset;
      size_t at = hash & mask;
      while (slots_[at].fragment != kNone &&
             (slots_[at].hash != hash || fragments_[slots_[at].fragment].text != text)) {
        at = (at + 1) & mask;
      }
      Slot& slot = slots_[at];
      if (slot.fragment == kNone || fragments_[slot.fragment].alignment < alignment) {
        if (slot.fragment != kNone) fragments_[slot.fragment].host = fragments_.size();
        slot = {hash, static_cast<uint32_t>(fragments_.size())};
        fragments_.push_back({text, alignment, member});
      }
      piece.now.offset = slot.fragment;
    }
  }

  // Sorted by their reversed text, a string comes just before those that end with it. A tail must
  // also keep its alignment, so only strings whose lengths agree in that respect are neighbours.
  void share_tails(const InputSection& model) {
    struct Key {
      uint32_t phase;
      uint32_t fragment;
      uint64_t ending;  // the last eight bytes, reversed, settle most comparisons
    };
    const bool all_aligned =
        std::all_of(fragments_.begin(), fragments_.end(), [&](const Fragment& each) {
          return each.host != kNone || each.alignment == model.alignment;
        });
    std::vector<Key> order;
    order.reserve(fragments_.size());
    for (uint32_t index = 0; index < fragments_.size(); ++index) {
      if (fragments_[index].host != kNone) continue;
      const std::string_view text = fragments_[index].text;
      const uint32_t length = text.size() - model.entry_size;
      uint64_t ending = 0;
      for (uint32_t back = 1; back <= sizeof ending; ++back) {
        ending = ending << 8 | (back <= length ? static_cast<uint8_t>(text[length - back]) : 0);
      }
      order.push_back({all_aligned ? length & (model.alignment - 1) : 0, index, ending});
    }
    std::sort(order.begin(), order.end(), [&](const Key& a, const Key& b) {
      if (a.phase != b.phase || a.ending != b.ending) {
        return std::tie(a.phase, a.ending) < std::tie(b.phase, b.ending);
      }
      const std::string_view left = fragments_[a.fragment].text;
      const std::string_view right = fragments_[b.fragment].text;
      return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend(),
                                          std::less<uint8_t>());
    });

    uint32_t host = kNone;
    for (auto key = order.rbegin(); key != order.rend(); ++key) {
      Fragment& tail = fragments_[key->fragment];
      if (host != kNone && fragments_[host].alignment >= tail.alignment &&
          fragments_[host].text.ends_with(tail.text) &&
          (fragments_[host].text.size() - tail.text.size()) % tail.alignment == 0) {
        tail.host = host;
      } else {
        host = key->fragment;
      }
    }
  }

  void pack(uint32_t alignment) {
    for (Fragment& fragment : fragments_) {
      if (fragment.host != kNone) continue;
      uint32_t& size = members_[fragment.member].new_size;
      fragment.offset = align_up(size, fragment.alignment);
      size = fragment.offset + fragment.text.size();
    }
    if (std::ranges::all_of(
            members_, [&](const Member& each) { return each.record.old_size % alignment == 0; })) {
      uint32_t& size = members_[fragments_.back().member].new_size;
      size = align_up(size, alignment);
    }
    for (const Member& member : members_) {
      bool has_moved = member.new_size != member.record.old_size;
      for (MergedSections::Piece& piece : pieces_of(member)) {
        const Fragment* home = &fragments_[piece.now.offset];
        while (home->host != kNone) home = &fragments_[home->host];
        piece.now = {members_[home->member].id,
                     static_cast<uint32_t>(home->offset + home->text.size() - piece.size)};
        has_moved |= piece.now.section != member.id || piece.now.offset != piece.offset;
      }
      if (has_moved && member.new_size != 0) rewrite(member);
    }
  }

  // A tail writes what its host does.
  void rewrite(const Member& member) {
    Bytes content(member.new_size);
    for (const MergedSections::Piece& piece : pieces_of(member)) {
      if (piece.now.section == member.id)
        std::memcpy(&content[piece.now.offset], member.text + piece.offset, piece.size);
    }
    rewrites_.push_back({member.id, std::move(content)});
  }

  uint32_t alignment_ = 1;
  std::vector<Member> members_;
  std::vector<MergedSections::Piece> pieces_;
  std::vector<Fragment> fragments_;
  std::vector<Slot> slots_;
  std::vector<Edits::Rewrite> rewrites_;
};

std::vector<Pool> form_pools(const Placement& placement, const Inputs& inputs) {
  std::vector<Pool> pools;
  for (const PlacedSection& output : placement.sections) {
    if (!output.has_mergeable_input) continue;
    using Kind = std::tuple<bool, uint32_t, uint32_t>;
    std::vector<std::pair<SectionId, Kind>> mergeable;
    output.for_each_list([&](const InputList& list) {
      for (const SectionId id : list.sections) {
        const InputSection& section = inputs.sections[id];
        if (is_mergeable(section))
          mergeable.push_back(
              {id, {holds_strings(section), section.entry_size, section.alignment}});
      }
    });
    if (!std::ranges::is_sorted(mergeable)) std::ranges::sort(mergeable);
    std::map<Kind, size_t> kinds;
    for (const auto& [id, its_kind] : mergeable) {
      const auto [kind, is_new] = kinds.try_emplace(its_kind, pools.size());
      if (is_new) pools.emplace_back();
      pools[kind->second].add(id);
    }
  }
  return pools;
}

}  // namespace

SectionOffset MergedSections::locate(SectionOffset old) const {
  const Section& section = sections_[slots_[old.section]];
  const auto first = pieces_.begin() + section.first_piece;
  const auto after =
      std::partition_point(first + 1, first + section.piece_count,
                           [&](const Piece& each) { return each.offset <= old.offset; });
  const Piece& piece = after[-1];
  uint32_t within = old.offset - piece.offset;
  // The padding after a string can serve as an empty one, and so can its terminator.
  if (within >= piece.size)
    within = piece.size - (old.offset < section.old_size ? section.unit : 0);
  return {piece.now.section, piece.now.offset + within};
}

SymbolTable MergedSections::relocated(SymbolTable symbols) const {
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    Symbol& symbol = symbols[id];
    if (!contains(symbol.section)) continue;
    const SectionOffset now = locate({symbol.section, symbol.value});
    symbol.section = now.section;
    symbol.value = now.offset;
  }
  return symbols;
}

Merged merge_sections(const Placement& placement, const Inputs& inputs, unsigned threads) {
  std::vector<Pool> pools = form_pools(placement, inputs);
  parallel_for(pools.size(), threads, [&](size_t pool) { pools[pool].merge(inputs); });

  std::vector<uint32_t> slots(inputs.sections.size(), kNone);
  std::vector<MergedSections::Section> records;
  std::vector<MergedSections::Piece> pieces;
  Edits edits;
  for (Pool& pool : pools) pool.commit(edits, slots, records, pieces);
  return {MergedSections(std::move(slots), std::move(records), std::move(pieces)),
          std::move(edits)};
}

}  // namespace piggy::link
