#include "link/layout/sort.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace piggy::link {
namespace {

using script::Sort;

Sort effective_sort(const script::SectionPattern& pattern, SortSections by_default) {
  // These are the pieces of one function each.
  const bool is_fixed = pattern.name.text() == ".init" || pattern.name.text() == ".fini";
  const Sort written = pattern.sort == Sort::unspecified ? Sort::none : pattern.sort;
  if (by_default == SortSections::no || is_fixed) return written;
  const bool by_name = by_default == SortSections::by_name;
  if (pattern.sort == Sort::unspecified) return by_name ? Sort::name : Sort::alignment;
  if (written == Sort::name && !by_name) return Sort::name_then_alignment;
  if (written == Sort::alignment && by_name) return Sort::alignment_then_name;
  return written;
}

// The number in ".init_array.00101". That of .ctors and .dtors counts the other way.
std::optional<int> init_priority(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == name.npos) return std::nullopt;
  int priority = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + dot + 1, end, priority);
  if (error != std::errc() || stop != end || priority < 0) return std::nullopt;
  const std::string_view stem = name.substr(0, dot);
  return stem == ".ctors" || stem == ".dtors" ? 65535 - priority : priority;
}

bool comes_before(Sort sort, const InputSection& a, const InputSection& b) {
  switch (sort) {
    case Sort::name: return a.name < b.name;
    case Sort::alignment: return a.alignment > b.alignment;
    case Sort::name_then_alignment:
      return a.name != b.name ? a.name < b.name : a.alignment > b.alignment;
    case Sort::alignment_then_name:
      return a.alignment != b.alignment ? a.alignment > b.alignment : a.name < b.name;
    case Sort::init_priority: {
      const std::optional<int> first = init_priority(a.name);
      const std::optional<int> second = init_priority(b.name);
      return first && second && *first != *second ? *first < *second : a.name < b.name;
    }
    default: return false;
  }
}

std::pair<std::string_view, std::string_view> sort_key(const ObjectFile& file) {
  return {file.archive.empty() ? file.name : file.archive, file.name};
}

// When the patterns of one description sort differently, there is no one order to sort by. GNU ld
// then gets its result from a search tree: each section goes down by its own pattern's order, and
// an unsorted one goes to the end.
template <class Before>
void sort_through_tree(std::vector<SectionId>& sections, Before before) {
  struct Node {
    uint32_t left = kNone;
    uint32_t right = kNone;
  };
  std::vector<Node> nodes(sections.size());
  uint32_t last = 0;
  for (uint32_t added = 1; added < sections.size(); ++added) {
    uint32_t* slot = &nodes[last].right;
    for (uint32_t node = before.sorts(sections[added]) ? 0 : kNone; node != kNone; node = *slot) {
      slot = before(sections[added], sections[node]) ? &nodes[node].left : &nodes[node].right;
    }
    if (slot == &nodes[last].right) last = added;
    *slot = added;
  }
  std::vector<SectionId> sorted;
  std::vector<uint32_t> path;
  for (uint32_t node = 0; node != kNone || !path.empty();) {
    for (; node != kNone; node = nodes[node].left) path.push_back(node);
    sorted.push_back(sections[path.back()]);
    node = nodes[path.back()].right;
    path.pop_back();
  }
  sections = std::move(sorted);
}

struct Order {
  const Matches& matches;
  const Inputs& inputs;
  bool by_file;
  const std::vector<Sort>& by_pattern;

  Sort sort_of(SectionId id) const { return by_pattern[matches.sections[id].pattern]; }
  bool sorts(SectionId id) const { return by_file || sort_of(id) != Sort::none; }

  bool operator()(SectionId a, SectionId b) const {
    const InputSection& first = inputs.sections[a];
    const InputSection& second = inputs.sections[b];
    if (by_file) {
      const auto first_key = sort_key(inputs.files[first.file]);
      const auto second_key = sort_key(inputs.files[second.file]);
      if (first_key != second_key) return first_key < second_key;
    }
    return comes_before(sort_of(a), first, second);
  }
};

}  // namespace

void sort_inputs(InputList& list, const Matches& matches, const Inputs& inputs,
                 SortSections by_default) {
  if (list.sections.size() < 2) return;
  std::vector<Sort> by_pattern;
  for (const script::SectionPattern& pattern : list.description->sections) {
    by_pattern.push_back(effective_sort(pattern, by_default));
  }
  if (by_pattern.empty()) by_pattern.push_back(Sort::none);

  const Order order{matches, inputs, list.description->sort_files, by_pattern};
  const Sort first = order.sort_of(list.sections[0]);
  if (std::any_of(list.sections.begin(), list.sections.end(),
                  [&](SectionId id) { return order.sort_of(id) != first; })) {
    sort_through_tree(list.sections, order);
  } else if (order.sorts(list.sections[0])) {
    std::stable_sort(list.sections.begin(), list.sections.end(), order);
  }
}

}  // namespace piggy::link
