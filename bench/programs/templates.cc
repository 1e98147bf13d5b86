// Containers and algorithms over types that differ in name and not in code.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual unsigned weight() const = 0;
};

template <int kKind>
struct Item : Shape {
  explicit Item(unsigned key) : key(key) {}
  unsigned weight() const override { return key * 3; }
  bool operator<(const Item& other) const { return key < other.key; }

  unsigned key;
};

template <int kKind>
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <int kKind>
unsigned work(unsigned seed) {
  std::vector<Item<kKind>> items;
  for (int count = 0; count < 50; ++count)
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): growing it is more code to fold
    items.emplace_back(seed = (seed * 1103515245 + 12345) % 1000);
  std::sort(items.begin(), items.end());
  std::map<unsigned, const Item<kKind>*> ordered;
  std::unordered_map<unsigned, std::shared_ptr<Item<kKind>>> hashed;
  std::list<Item<kKind>*> queue;
  for (Item<kKind>& item : items) {
    ordered[item.key % 17] = &item;
    hashed[item.key % 13] = std::make_shared<Item<kKind>>(item);
    queue.push_back(&item);
  }
  queue.sort([](const auto* a, const auto* b) { return a->key % 7 < b->key % 7; });
  const std::function<unsigned(const Shape&)> weigh = [&](const Shape& shape) {
    return shape.weight() + seed;
  };
  unsigned sum = weigh(*queue.front()) + weigh(*hashed.begin()->second);
  for (const auto& [key, item] : ordered) sum = sum * 31 + key + weigh(*item);
  try {
    if (sum % 2 == 0) throw Refusal<kKind>(std::to_string(sum));
  } catch (const Refusal<kKind>& refusal) {
    sum += refusal.what()[0];
  }
  return sum;
}

template <int... kKinds>
void work_on_all(std::integer_sequence<int, kKinds...>) {
  (std::printf("%u\n", work<kKinds>(kKinds)), ...);
}

int main() { work_on_all(std::make_integer_sequence<int, 8>()); }
