// Named text values. A command line and a URL's query both become these, so that one piece of code
// reads a question wherever it was asked.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/text/errors.h"

namespace hotframe {

class Parameters {
 public:
  using Entry = std::pair<std::string, std::string>;

  Parameters() = default;
  Parameters(std::initializer_list<Entry> entries) : entries_(entries) {}

  void add(std::string name, std::string value);
  void remove(std::string_view name);

  // The last value of that name.
  std::optional<std::string> get(std::string_view name) const;
  std::vector<std::string> all(std::string_view name) const;
  bool has(std::string_view name) const { return get(name).has_value(); }
  const std::vector<Entry>& entries() const { return entries_; }

  // The last value as `parser` reads it. A UsageError gains the parameter's name.
  template <typename Parser>
  auto parse(std::string_view name, Parser parser) const {
    const auto value = get(name);
    try {
      return value ? std::optional(parser(*value)) : std::nullopt;
    } catch (const UsageError& error) {
      refuse(name, error.what());
    }
  }

  // The value's position among `choices`, in any letter case. Throws UsageError.
  std::optional<std::size_t> choice(std::string_view name,
                                    const std::vector<std::string_view>& choices) const;

  // Every value of that name, split at its first "=". Throws UsageError.
  std::vector<Entry> pairs(std::string_view name) const;

 private:
  [[noreturn]] static void refuse(std::string_view name, std::string_view why);

  std::vector<Entry> entries_;
};

}  // namespace hotframe
