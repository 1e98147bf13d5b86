#include "link/layout/place/sort.h"

#include <algorithm>
#include <charconv>
#include <map>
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
};

using Nodes = std::vector<Node>;

// The right edge of the search tree that the nodes make, each followed by what lies to its left.
std::vector<Nodes> split_at_right_edge(const Nodes& nodes, const Order& order) {
  std::vector<Nodes> edge;
  // A node turns left at the first that it comes before, which is greater than all above it.
  std::map<Sort, std::vector<size_t>> peaks;
  for (const Node& node : nodes) peaks.try_emplace(node.sort);
  for (const Node& node : nodes) {
    const std::vector<size_t>& stops = peaks[node.sort];
    const auto turn = std::ranges::partition_point(stops, [&](size_t at) {
      return !order(node.sort, node.section, edge[at].front().section);
    });
    if (turn != stops.end()) {
      edge[*turn].push_back(node);
      continue;
    }
    for (auto& [sort, rising] : peaks) {
      if (rising.empty() || order(sort, edge[rising.back()].front().section, node.section)) {
        rising.push_back(edge.size());
      }
    }
    edge.push_back({node});
  }
  return edge;
}

// When the patterns of one description sort differently, there is no one order to sort by. GNU ld
// then gets its result from a search tree: each node goes down by its own pattern's order, an
// unsorted one goes to the end, and a section is placed where it first comes out. The tree itself
// is not built here, since names that come in order would make it as deep as it is large.
std::vector<SectionId> sort_as_by_tree(Nodes all, const Order& order) {
  std::vector<SectionId> sorted;
  std::vector<Nodes> subtrees;  // the leftmost last
  subtrees.push_back(std::move(all));
  while (!subtrees.empty()) {
    Nodes nodes = std::move(subtrees.back());
    subtrees.pop_back();
    if (std::ranges::adjacent_find(nodes, std::not_equal_to(), &Node::sort) == nodes.end()) {
      std::ranges::stable_sort(nodes,
                               [&](Node a, Node b) { return order(a.sort, a.section, b.section); });
      for (const Node node : nodes) sorted.push_back(node.section);
      continue;
    }
    const std::vector<Nodes> edge = split_at_right_edge(nodes, order);
    for (auto it = edge.rbegin(); it != edge.rend(); ++it) {
      subtrees.push_back({it->front()});
      subtrees.emplace_back(it->begin() + 1, it->end());
    }
  }
  return sorted;
}

}  // namespace

bool has_mixed_sorts(const script::InputSections& description, SortSections by_default) {
  const auto sort_of = [&](const auto& pattern) { return effective_sort(pattern, by_default); };
  return std::ranges::adjacent_find(description.sections, std::not_equal_to(), sort_of) !=
         description.sections.end();
}

void sort_inputs(InputList& list, const Matches& matches, const Inputs& inputs,
                 SortSections by_default) {
  const std::vector<script::SectionPattern>& patterns = list.description->sections;
  const Order order{inputs, list.description->sort_files};
  const auto mixed = matches.candidates.find(list.description);
  if (mixed == matches.candidates.end()) {
    const Sort sort = patterns.empty() ? Sort::none : effective_sort(patterns.front(), by_default);
    if (!order.sorts(sort)) return;
    std::stable_sort(list.sections.begin(), list.sections.end(),
                     [&](SectionId a, SectionId b) { return order(sort, a, b); });
    return;
  }

  // Sections that went elsewhere are in the tree too, and so change the order of the rest.
  std::vector<Candidate> candidates = mixed->second;
  std::ranges::sort(candidates, {}, [&](Candidate candidate) {
    return std::pair(inputs.sections[candidate.section].file, candidate);
  });
  Nodes nodes;
  for (const auto [section, pattern] : candidates) {
    nodes.push_back({section, effective_sort(patterns[pattern], by_default)});
  }
  std::unordered_set<SectionId> taken(list.sections.begin(), list.sections.end());
  list.sections.clear();
  for (const SectionId id : sort_as_by_tree(std::move(nodes), order)) {
    if (taken.erase(id) != 0) list.sections.push_back(id);
  }
}

}  // namespace piggy::link
