#include "cli/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy::cli {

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
