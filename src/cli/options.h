// Options as data. A command declares what it takes, and receives values that are already checked
// and in one spelling, so that `--load 0X10` and `--load 16` are the same to a stamp.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace piggy::cli {

enum class Takes { nothing, text, choice, number, address, size, input_file, output_file };

struct Option {
  std::string name;  // "--codec"; without dashes, an operand such as "INPUT"
  Takes takes = Takes::nothing;
  std::string help;
  std::string alias;                 // "-o"
  std::string placeholder;           // for the value in --help, if the usual one will not do
  std::vector<std::string> choices;  // in lower case
  std::string fallback;              // the value when the option is not given
  uint64_t maximum = UINT64_MAX;
  bool required = false;
  bool repeats = false;
  std::string excludes;  // an option before this one that contradicts it
};

using Options = std::vector<Option>;

Options joined(std::initializer_list<Options> groups);

// Hex with 0x, or decimal. Digits that could be meant as either are refused.
uint64_t parse_address(std::string_view text);
// Hex with 0x, or decimal, and then perhaps K, M or G.
uint64_t parse_size(std::string_view text);
uint64_t parse_decimal(std::string_view text);

class Arguments {
 public:
  // Throws a UsageError for a value that the option does not take.
  void add(const Option& option, const std::string& value);

  void erase(const std::string& name) { values_.erase(name); }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  // Empty if the option is not given.
  std::string text(const std::string& name) const;
  // An address, a size or a number.
  std::optional<uint64_t> number(const std::string& name) const;
  // Every file that is named as an input, or as an output.
  std::vector<std::string> paths(Takes kind) const;
  // The content of an input file. Each is read once, so a pipe can be both hashed and used.
  ByteView file(const std::string& name, size_t index = 0) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::map<std::string, Takes> kinds_;
  mutable std::map<std::string, FileContent> files_;
};

}  // namespace piggy::cli
