// What a command has to say when it is done, for people and for programs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/json.h"

namespace piggy::cli {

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
