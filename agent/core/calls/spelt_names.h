// Decides which names of tables, columns and hosts may leave the process. In orders_acme, "acme"
// could be a customer. So a name stays only if it is made of common words and of names in the
// program's source or configuration, or their plurals. Any other part becomes {name}.
#pragma once

#include <array>
#include <string>

#include "agent/core/calls/vocabulary.h"

namespace hotframe::agent {

class SpeltNames {
 public:
  explicit SpeltNames(Vocabulary::Read read) : vocabulary_(read) {}

  Vocabulary& vocabulary() noexcept { return vocabulary_; }

  // From a statement's shape.
  std::string ofStatement(std::string_view shape);
  // From what server_name.h gives. An address outside the private ranges counts as a name.
  std::string ofServer(std::string_view server);
  // The same, and hosts that lose a part end in a mark that tells them apart, such as #37. Where
  // many look alike, as with one for each customer, they stay together.
  std::string ofMarkedServer(std::string_view server);

 private:
  struct Alike {
    std::uint64_t digest = 0;  // of what is kept of them
    std::uint64_t marks = 0;   // a bit for each
  };

  void learnCommonWords();
  void appendName(std::string_view name, std::string& kept);
  void appendNames(std::string_view text, std::string& kept);
  void appendLabel(std::string_view label, std::string& kept);
  void appendAddress(std::string_view address, std::string& kept);

  Vocabulary vocabulary_;
  bool knowsCommonWords_ = false;
  std::array<Alike, 32> alike_;
};

}  // namespace hotframe::agent
