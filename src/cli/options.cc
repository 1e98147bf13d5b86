#include "cli/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

namespace piggy::cli {
namespace {

Value checked_choice(const std::vector<std::string>& choices, const std::string& value) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(value));
  if (found != choices.end()) return {*found, static_cast<uint64_t>(found - choices.begin())};
  std::string list;
  for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
  throw UsageError(fmt::format("\"{}\" is not one of the choices", value), "choose from " + list);
}

Value checked_number(const Option& option, const std::string& value, uint64_t number) {
  if (number > option.maximum) {
    throw UsageError(option.field.takes == Takes::number
                         ? fmt::format("{} is over the limit of {}", value, option.maximum)
                         : fmt::format("{} is over the limit of {:#x}", value, option.maximum));
  }
  return {value, number};
}

Value value_of(const Option& option, const std::string& value) {
  switch (option.field.takes) {
    case Takes::choice: return checked_choice(option.field.choices, value);
    case Takes::number: return checked_number(option, value, parse_decimal(value));
    case Takes::address: return checked_number(option, value, parse_address(value));
    case Takes::size: return checked_number(option, value, parse_size(value));
    case Takes::input_file:
    case Takes::output_file:
      if (value.empty()) throw UsageError("the path is empty");
      break;
    case Takes::nothing:
    case Takes::text: break;
  }
  return {value};
}

}  // namespace

Options joined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Value checked_value(const Option& option, const std::string& word) {
  Value value = within(option.name, [&] { return value_of(option, word); });
  if (option.field.takes == Takes::input_file) value.file = job::InputFile(word);
  return value;
}

Field as_flag(bool& field) {
  return {Takes::nothing, [&field](const Value&) { field = true; }};
}

Field as_flag(std::optional<bool>& field, bool meaning) {
  return {Takes::nothing, [&field, meaning](const Value&) { field = meaning; }};
}

Field as_text(std::string& field) {
  return {Takes::text, [&field](const Value& value) { field = value.text; }};
}

Field as_text(std::optional<std::string>& field) {
  return {Takes::text, [&field](const Value& value) { field = value.text; }};
}

Field as_text(std::vector<std::string>& field) {
  return {Takes::text, [&field](const Value& value) { field.push_back(value.text); }, true};
}

Field as_input(job::InputFile& field) {
  return {Takes::input_file, [&field](const Value& value) { field = value.file; }};
}

Field as_input(std::vector<job::InputFile>& field) {
  return {Takes::input_file, [&field](const Value& value) { field.push_back(value.file); }, true};
}

Field as_output(std::string& field) { return {Takes::output_file, as_text(field).store}; }

Field as_choice(std::vector<std::string> words, std::function<void(const Value&)> store) {
  return {Takes::choice, std::move(store), false, std::move(words)};
}

}  // namespace piggy::cli
