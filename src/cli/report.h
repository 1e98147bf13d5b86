// What a command has to say when it is done, for people and for programs.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace piggy::cli {

// A JSON value. It keeps the JSON library, which is slow to compile, in one file.
struct Json {
  using List = std::vector<Json>;
  using Fields = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(bool flag) : value(flag) {}
  template <std::unsigned_integral Number>
  Json(Number number) : value(uint64_t{number}) {}
  Json(double number) : value(number) {}
  Json(const char* text) : value(std::string(text)) {}
  Json(std::string_view text) : value(std::string(text)) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(List list) : value(std::move(list)) {}
  Json(Fields fields) : value(std::move(fields)) {}

  std::variant<std::nullptr_t, bool, uint64_t, double, std::string, List, Fields> value;
};

// ASCII only: anything else in a string is escaped, and stray bytes become U+FFFD.
std::string to_string(const Json& json);

struct Report {
  std::string text;  // printed as it is, so text from an input must have passed printable()
  Json::Fields fields;
};

// A file that a command wrote.
struct Product {
  std::string path;
  uint64_t size = 0;
  std::string summary;
  Json::Fields facts;
};

// One line, with the path padded to `width`.
std::string line_of(const Product& product, size_t width = 0);
Json::Fields fields_of(const Product& product);
Report report_of(const std::vector<Product>& products);

// "33.1%"
std::string percentage(uint64_t part, uint64_t whole);

}  // namespace piggy::cli
