// Which names in a statement or a server's address may leave the process. Nothing in orders_acme
// tells a customer from a table, so a name stays only as far as it is put together from names that
// the program spells out, their plurals, and common words. The rest becomes {name}.
#pragma once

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

 private:
  void learnCommonWords();
  void appendName(std::string_view name, std::string& kept);
  void appendNames(std::string_view text, std::string& kept);
  void appendLabel(std::string_view label, std::string& kept);
  void appendAddress(std::string_view address, std::string& kept);

  Vocabulary vocabulary_;
  bool knowsCommonWords_ = false;
};

}  // namespace hotframe::agent
