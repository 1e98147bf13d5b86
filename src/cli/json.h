// A JSON value. It keeps the JSON library, which is slow to compile, in one file.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace piggy::cli {

class Json {
 public:
  using List = std::vector<Json>;
  using Fields = std::vector<std::pair<std::string, Json>>;

  Json() = default;  // null
  Json(bool flag);
  Json(uint64_t number);
  template <std::unsigned_integral Number>
  Json(Number number) : Json(uint64_t{number}) {}
  Json(double number);
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(List list);
  Json(Fields fields);

  // ASCII only: anything else in a string is escaped, and stray bytes become U+FFFD.
  std::string text() const;

 private:
  struct Node;

  std::shared_ptr<const Node> node_;
};

}  // namespace piggy::cli
