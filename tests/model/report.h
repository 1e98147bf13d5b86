// Reads what the meters print.
#pragma once

#include <string>

namespace piggy::test {

// The first field of that name in a JSON object. Throws if there is none.
inline double number_in(const std::string& report, const std::string& name) {
  const std::string key = '"' + name + "\":";
  return std::stod(report.substr(report.find(key)).substr(key.size()));
}

}  // namespace piggy::test
