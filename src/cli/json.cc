#include "cli/json.h"

#include <nlohmann/json.hpp>

namespace piggy::cli {

// Most reports are never printed as JSON, so the library's values are made only then.
struct Json::Node {
  nlohmann::ordered_json start;  // a scalar, or an array or an object that is still empty
  List items;
  Fields fields;

  static nlohmann::ordered_json convert(const Json& json) {
    if (json.node_ == nullptr) return nullptr;
    nlohmann::ordered_json value = json.node_->start;
    for (const Json& item : json.node_->items) value.push_back(convert(item));
    for (const auto& [name, item] : json.node_->fields) value[name] = convert(item);
    return value;
  }
};

Json::Json(bool flag) : node_(new Node{flag}) {}
Json::Json(uint64_t number) : node_(new Node{number}) {}
Json::Json(double number) : node_(new Node{number}) {}
Json::Json(std::string_view text) : node_(new Node{std::string(text)}) {}
Json::Json(List list) : node_(new Node{nlohmann::ordered_json::array(), std::move(list)}) {}
Json::Json(Fields fields)
    : node_(new Node{nlohmann::ordered_json::object(), {}, std::move(fields)}) {}

std::string Json::text() const {
  return Node::convert(*this).dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) +
         '\n';
}

}  // namespace piggy::cli
