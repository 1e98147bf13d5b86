// Options as data. Each is declared once, with the field of a request that its value goes to.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/files.h"

namespace piggy::cli {

enum class Takes { nothing, text, choice, number, address, size, input_file, output_file };

// What an option is given, checked as what it takes.
struct Value {
  std::string text;
  uint64_t number = 0;  // also an address, a size, or the index of a choice
  job::InputFile file;
};

// Where an option's value goes. It refers to a request, which must outlive it.
struct Field {
  Takes takes = Takes::nothing;
  std::function<void(const Value&)> store;
  bool repeats = false;
  std::vector<std::string> choices;  // in lower case
};

struct Option {
  std::string name;  // "--codec"; without dashes, an operand such as "INPUT"
  Field field;
  std::string help;
  std::string alias;        // "-o"
  std::string placeholder;  // for the value in --help, if the usual one will not do
  std::string fallback;     // the value when the option is not given
  uint64_t maximum = UINT64_MAX;
  bool required = false;
  bool excludes_previous = false;  // the option before this one contradicts it
};

using Options = std::vector<Option>;

Options joined(std::initializer_list<Options> groups);

// Throws a UsageError for a word that the option does not take.
Value checked_value(const Option& option, const std::string& word);

// A vector makes an option that may be repeated.
Field as_flag(bool& field);
Field as_flag(std::optional<bool>& field, bool meaning);
Field as_text(std::string& field);
Field as_text(std::optional<std::string>& field);
Field as_text(std::vector<std::string>& field);
Field as_input(job::InputFile& field);
Field as_input(std::vector<job::InputFile>& field);
Field as_output(std::string& field);

// The option's maximum must fit the field.
template <class T>
Field as_integer(Takes takes, T& field) {
  return {takes, [&field](const Value& value) { field = value.number; }};
}
Field as_number(auto& field) { return as_integer(Takes::number, field); }
Field as_address(auto& field) { return as_integer(Takes::address, field); }
Field as_size(auto& field) { return as_integer(Takes::size, field); }

// Text with a form of its own. `parse` throws a UsageError for any other.
template <class T, class Parse>
Field as_parsed(T& field, Parse parse) {
  return {Takes::text, [&field, parse](const Value& value) { field = parse(value.text); }};
}
template <class T, class Parse>
Field as_parsed(std::vector<T>& field, Parse parse) {
  return {Takes::text, [&field, parse](const Value& value) { field.push_back(parse(value.text)); },
          true};
}

// One of `words`, which `store` gets.
Field as_choice(std::vector<std::string> words, std::function<void(const Value&)> store);

template <class T>
struct Choice {
  const char* word;
  T meaning;
};

template <class T, size_t kCount>
Field as_choice(auto& field, const Choice<T> (&choices)[kCount]) {
  std::vector<std::string> words;
  for (const Choice<T>& choice : choices) words.emplace_back(choice.word);
  return as_choice(std::move(words), [&field, all = std::to_array(choices)](const Value& value) {
    field = all[value.number].meaning;
  });
}

}  // namespace piggy::cli
