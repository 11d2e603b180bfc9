#include "tool/output/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace lab {
namespace {

using Native = nlohmann::ordered_json;

Native to_native(const Json& value) {
  switch (value.type) {
    case Json::Type::null:
      return nullptr;
    case Json::Type::boolean:
      return value.number != 0;
    case Json::Type::text:
      return value.text;
    case Json::Type::number:
      if (value.number == std::floor(value.number) && std::abs(value.number) < 1e15)
        return static_cast<std::int64_t>(value.number);
      return value.number;
    default:
      break;
  }
  Native all = value.type == Json::Type::array ? Native::array() : Native::object();
  for (std::size_t i = 0; i < value.items.size(); ++i)
    (all.is_array() ? all[i] : all[value.keys[i]]) = to_native(value.items[i]);
  return all;
}

Json from_native(const Native& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return {};
  Json all = value.is_array() ? Json::array({}) : Json::object({});
  for (auto item = value.begin(); item != value.end(); ++item) {
    all.items.push_back(from_native(*item));
    if (value.is_object()) all.keys.push_back(item.key());
  }
  return all;
}

}  // namespace

Json Json::array(std::vector<Json> items) {
  Json all;
  all.type = Type::array;
  all.items = std::move(items);
  return all;
}

Json Json::object(std::vector<Member> members) {
  Json all;
  all.type = Type::object;
  for (Member& member : members) {
    all.keys.push_back(std::move(member.key));
    all.items.push_back(std::move(member.value));
  }
  return all;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json missing;
  for (std::size_t i = 0; i < keys.size(); ++i)
    if (keys[i] == key) return items[i];
  return missing;
}

std::string to_text(const Json& value) {
  return to_native(value).dump(2, ' ', false, Native::error_handler_t::replace);
}

Json parse_json(const std::string& text) try {
  return from_native(Native::parse(text));
} catch (const Native::exception& error) {
  throw std::invalid_argument(error.what());
}

}  // namespace lab
