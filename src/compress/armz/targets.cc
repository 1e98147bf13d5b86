#include "compress/armz/targets.h"

#include <unordered_map>

namespace piggy::compress::armz {
namespace {

using format::Link;
using format::Pointer;

constexpr uint32_t kLeastTargetUses = 4;
constexpr uint32_t kListCycles = 30;
// A jump over more words than this leaves its function, and is a call in all but name.
constexpr int32_t kLongestLocalJump = 1024;

Family family_listing(Link link) { return link == Link::page ? format::kPage : format::kCallee; }

}  // namespace

void list_targets(std::span<const uint32_t> words, const Spans& spans, Alphabets& alphabets) {
  std::unordered_map<uint32_t, uint32_t> times[2];
  for_each_index(spans, sizeof(uint32_t), [&](size_t index) {
    const Pointer pointer = pointer_in(alphabets.mode, words[index]);
    if (pointer.link == Link::none) return;
    if (pointer.link == Link::jump &&
        std::abs(pointer.displacement(words[index])) <= kLongestLocalJump)
      return;
    const uint32_t target = pointer.target(words[index], index);
    if (target < format::kListedTargetLimit) ++times[pointer.link == Link::page][target];
  });
  for (const bool is_page : {false, true}) {
    std::vector<Count> counts;
    for (const auto& [target, uses] : times[is_page]) counts.push_back({target, uses});
    std::vector<uint32_t>& list = is_page ? alphabets.pages : alphabets.callees;
    list = commonest(counts, kLeastTargetUses, format::kMaxSymbols);
    if (list.empty()) list = {0};  // a table needs a symbol
  }
}

Targets::Targets(std::span<const uint32_t> words, Span block, const Alphabets& alphabets,
                 const PriceList& prices)
    : words_(words),
      first_(block.start / sizeof(uint32_t)),
      numbers_(block.size() / sizeof(uint32_t)),
      targets_(1) {
  std::array<uint32_t, format::kRecentTargets> recent = {};
  for (size_t index = first_; index < first_ + numbers_.size(); ++index) {
    const Pointer pointer = pointer_in(alphabets.mode, words[index]);
    if (pointer.link == Link::none) continue;
    numbers_[index - first_] = targets_.size();
    targets_.push_back(choose(index, recent, alphabets, prices));
    if (pointer.link != Link::jump) continue;
    std::shift_right(recent.begin(), recent.end(), 1);
    recent[0] = pointer.target(words[index], index);
  }
}

Targets::Target Targets::choose(size_t index, std::span<const uint32_t> recent,
                                const Alphabets& alphabets, const PriceList& prices) const {
  const uint32_t word = words_[index];
  const Pointer pointer = pointer_in(alphabets.mode, word);
  const uint32_t address = pointer.target(word, index);
  Target target = {pointer.link, static_cast<uint16_t>(pointer.with_displacement(word, 0) >> 24)};
  const uint16_t* const literal = prices[format::kTarget].in(target.context);
  const uint16_t* const copy = prices[format::kTarget].in(target.context + format::kInCopy);
  target.as_in_source = {plain(format::kSameDisplacement), copy[format::kSameDisplacement]};
  const auto weigh = [&](Coded coded, Cost rest) {
    if (const Cost cost = literal[coded.symbol] + rest; cost < target.in_literal.cost) {
      target.in_literal = {coded, cost};
    }
    if (const Cost cost = copy[coded.symbol] + rest; cost < target.in_copy.cost) {
      target.in_copy = {coded, cost};
    }
  };

  Coded step = code_step(pointer.displacement(word));
  step.symbol += format::kFirstStep;
  weigh(step, step.raw_bits * kBit);
  if (const auto found = std::ranges::find(recent, address);
      pointer.link == Link::jump && found != recent.end()) {
    weigh(plain(format::kFirstRecentTarget + (found - recent.begin())), 0);
  }
  const std::vector<uint32_t>& list =
      pointer.link == Link::page ? alphabets.pages : alphabets.callees;
  if (const auto found = std::ranges::lower_bound(list, address);
      found != list.end() && *found == address) {
    target.listed = found - list.begin();
    weigh(plain(format::kListedTarget),
          prices[family_listing(pointer.link)].in(0)[target.listed] + cost_of_cycles(kListCycles));
  }
  return target;
}

void Targets::emit_in_literal(size_t index, Items& items) const {
  emit(at(index), at(index).in_literal, at(index).context, items);
}

void Targets::emit_in_copy(size_t index, uint32_t distance, Items& items) const {
  if (at(index).link != Link::jump) return;
  emit(at(index), choice_in_copy(index, distance), at(index).context + format::kInCopy, items);
}

void Targets::emit(const Target& target, const Choice& choice, uint32_t context, Items& items) {
  items.push_back(choice.coded.item(format::kTarget, context));
  if (choice.coded.symbol == format::kListedTarget) {
    items.push_back(plain(target.listed).item(family_listing(target.link), 0));
  }
}

}  // namespace piggy::compress::armz
