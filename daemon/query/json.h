// How answers become JSON and come back. Only the source file beside an answer's header includes
// this. For each type it defines `members`, which names the members once for both ways, and then
// it instantiates toJson and fromJson.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "daemon/query/answer.h"
#include "daemon/text/escape.h"

namespace hotframe {

using Json = nlohmann::json;

inline constexpr int kSchemaVersion = 1;

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

// Members are declared as if amounts were seconds. In an answer about bytes or counts they have
// that suffix instead.
inline std::string nameInUnit(std::string name, std::string_view unit) {
  const bool isAlwaysTime = name == "step_seconds" || name == "p50_seconds" ||
                            name == "p95_seconds" || name == "p99_seconds";
  if (unit == "seconds" || isAlwaysTime) {
    return name;
  }
  for (const std::string_view time : {"_seconds", "_ms_"}) {
    if (const auto at = name.find(time); at != std::string::npos) {
      name.replace(at + 1, time == "_ms_" ? 2 : 7, unit == "bytes" ? "bytes" : "count");
    }
  }
  return name;
}

template <typename T>
std::string unitOf(const T& answer) {
  if constexpr (requires { answer.unit; }) {
    return answer.unit;
  }
  return "seconds";
}

// Appends to a text. A tree of Json values would cost many times more for a million numbers.
struct JsonWriter {
  std::string& text;
  std::string unit = "seconds";

  // Adds a member to the object that is open.
  JsonWriter& operator()(const char* name, auto& value) {
    return add(nameInUnit(name, unit), value);
  }

  JsonWriter& add(std::string_view name, auto& value) {
    separate();
    writeText(name);
    text += ':';
    write(value);
    return *this;
  }

  template <typename T>
  void write(T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<std::remove_const_t<T>, bool>) {
      const fmt::format_int digits(value);
      text.append(digits.data(), digits.size());
    } else if constexpr (std::is_arithmetic_v<T>) {
      text += Json(value).dump();
    } else if constexpr (std::is_same_v<T, std::string>) {
      writeText(value);
    } else if constexpr (kIs<T, std::optional>) {
      if (value) {
        write(*value);
      } else {
        text += "null";
      }
    } else if constexpr (kIs<T, std::vector>) {
      text += '[';
      for (auto& element : value) {
        separate();
        write(element);
      }
      text += ']';
    } else {
      text += '{';
      if constexpr (kIs<T, std::map>) {
        for (auto& [key, element] : value) {
          add(key, element);
        }
      } else {
        members(value, *this);
      }
      text += '}';
    }
  }

  void writeText(std::string_view bytes) {
    text += Json(validUtf8(bytes)).dump(-1, ' ', /*ensure_ascii=*/true);
  }

  void separate() {
    if (text.back() != '{' && text.back() != '[') {
      text += ',';
    }
  }
};

struct JsonReader {
  const Json& object;
  const std::string& unit;

  JsonReader& operator()(const char* name, auto& value) {
    if (const auto found = object.find(nameInUnit(name, unit));
        found != object.end() && !found->is_null()) {
      read(*found, value);
    }
    return *this;
  }

  template <typename T>
  void read(const Json& json, T& value) const {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      json.get_to(value);
    } else if constexpr (kIs<T, std::optional>) {
      read(json, value.emplace());
    } else if constexpr (kIs<T, std::vector>) {
      for (const auto& element : json) {
        read(element, value.emplace_back());
      }
    } else if constexpr (kIs<T, std::map>) {
      for (const auto& entry : json.items()) {
        read(entry.value(), value[entry.key()]);
      }
    } else {
      JsonReader reader{json, unit};
      members(value, reader);
    }
  }
};

template <typename T>
std::string toJson(T answer) {
  std::string text = "{";
  JsonWriter writer{text, unitOf(answer)};
  writer("schema_version", kSchemaVersion)("partial", answer.partial)("note", answer.note);
  if (answer.estimatedFrom) {
    writer("estimated_from", answer.estimatedFrom);
  }
  members(answer, writer);
  text += "}\n";
  return text;
}

template <typename T>
T fromJson(const std::string& json) {
  const auto parsed = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_object()) {
    throw std::runtime_error("the server's answer is not JSON: is --server a hotframed?");
  }
  T answer;
  const auto unit = parsed.value("unit", "seconds");
  JsonReader reader{parsed, unit};
  reader("partial", answer.partial)("note", answer.note)("estimated_from", answer.estimatedFrom);
  reader.read(parsed, answer);
  return answer;
}

}  // namespace hotframe
