#include "cli/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace piggy::cli {
namespace {

struct Converter {
  nlohmann::ordered_json operator()(const Json::List& list) const {
    auto array = nlohmann::ordered_json::array();
    for (const Json& item : list) array.push_back(std::visit(*this, item.value));
    return array;
  }
  nlohmann::ordered_json operator()(const Json::Fields& fields) const {
    auto object = nlohmann::ordered_json::object();
    for (const auto& [name, item] : fields) object[name] = std::visit(*this, item.value);
    return object;
  }
  nlohmann::ordered_json operator()(const auto& scalar) const { return scalar; }
};

}  // namespace

std::string to_string(const Json& json) {
  return std::visit(Converter{}, json.value)
             .dump(2, ' ', true, nlohmann::json::error_handler_t::replace) +
         '\n';
}

std::string line_of(const Product& product, size_t width) {
  return fmt::format("{:{}}  {:>10} bytes  {}\n", printable(product.path),
                     std::max<size_t>(width, 1), with_commas(product.size),
                     printable(product.summary));
}

Json::Fields fields_of(const Product& product) {
  Json::Fields fields = {{"path", product.path}, {"size", product.size}};
  fields.insert(fields.end(), product.facts.begin(), product.facts.end());
  return fields;
}

Report report_of(const std::vector<Product>& products) {
  size_t width = 0;
  for (const Product& product : products) width = std::max(width, product.path.size());
  std::string text;
  Json::List outputs;
  for (const Product& product : products) {
    text += line_of(product, width);
    outputs.emplace_back(fields_of(product));
  }
  return {text, {{"outputs", outputs}}};
}

std::string percentage(uint64_t part, uint64_t whole) {
  if (whole == 0) return "-";
  return fmt::format("{:.1f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace piggy::cli
