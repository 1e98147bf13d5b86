#include "link/layout/sort.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <unordered_set>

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

struct Order {
  const Inputs& inputs;
  bool by_file;

  bool sorts(Sort sort) const { return by_file || sort != Sort::none; }

  bool operator()(Sort sort, SectionId a, SectionId b) const {
    const InputSection& first = inputs.sections[a];
    const InputSection& second = inputs.sections[b];
    if (by_file) {
      const auto first_key = sort_key(inputs.files[first.file]);
      const auto second_key = sort_key(inputs.files[second.file]);
      if (first_key != second_key) return first_key < second_key;
    }
    return comes_before(sort, first, second);
  }
};

// A section, once for each pattern that matches it.
struct Node {
  SectionId section;
  Sort sort;
  uint32_t left = kNone;
  uint32_t right = kNone;
};

// When the patterns of one description sort differently, there is no one order to sort by. GNU ld
// then gets its result from a search tree: each node goes down by its own pattern's order, an
// unsorted one goes to the end, and a section is placed where it first comes out.
std::vector<SectionId> sort_through_tree(std::vector<Node> nodes, const Order& order) {
  uint32_t last = 0;
  for (uint32_t added = 1; added < nodes.size(); ++added) {
    const Node& fresh = nodes[added];
    uint32_t* slot = &nodes[last].right;
    for (uint32_t at = order.sorts(fresh.sort) ? 0 : kNone; at != kNone; at = *slot) {
      slot =
          order(fresh.sort, fresh.section, nodes[at].section) ? &nodes[at].left : &nodes[at].right;
    }
    if (slot == &nodes[last].right) last = added;
    *slot = added;
  }
  std::vector<SectionId> sorted;
  std::unordered_set<SectionId> seen;
  std::vector<uint32_t> path;
  for (uint32_t at = 0; at != kNone || !path.empty();) {
    for (; at != kNone; at = nodes[at].left) path.push_back(at);
    const Node& next = nodes[path.back()];
    path.pop_back();
    if (seen.insert(next.section).second) sorted.push_back(next.section);
    at = next.right;
  }
  return sorted;
}

}  // namespace

void sort_inputs(InputList& list, const Matches& matches, const Inputs& inputs,
                 SortSections by_default) {
  const std::vector<script::SectionPattern>& patterns = list.description->sections;
  std::vector<Node> nodes;
  for (const SectionId id : list.sections) {
    for (uint32_t bits = matches.sections[id].patterns; bits != 0; bits &= bits - 1) {
      const size_t index = std::countr_zero(bits);
      nodes.push_back(
          {id, patterns.empty() ? Sort::none : effective_sort(patterns[index], by_default)});
    }
  }
  if (nodes.empty()) return;

  const Order order{inputs, list.description->sort_files};
  const Sort sort = nodes.front().sort;
  if (std::any_of(nodes.begin(), nodes.end(),
                  [&](const Node& node) { return node.sort != sort; })) {
    list.sections = sort_through_tree(std::move(nodes), order);
  } else if (order.sorts(sort)) {
    std::stable_sort(list.sections.begin(), list.sections.end(),
                     [&](SectionId a, SectionId b) { return order(sort, a, b); });
  }
}

}  // namespace piggy::link
