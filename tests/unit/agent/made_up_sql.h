// A statement for a server with some settings, made from a string of choices. Its literals and
// comments are full of quotes and escapes, and only they have a Z or a 7.
#pragma once

#include <array>
#include <string>

#include "agent/core/calls/sql_lexer.h"

namespace hotframe::agent {

inline constexpr std::array kSqlDialects{SqlDialect::kMysql, SqlDialect::kEscapingMysql,
                                         SqlDialect::kPostgres, SqlDialect::kSqlite,
                                         SqlDialect::kUnknown};

class MadeUpSql {
 public:
  // It uses up some of the choices.
  explicit MadeUpSql(std::string_view& choices) : choices_(choices) {
    dialect = kSqlDialects[choose(kSqlDialects.size())];
    server_ = dialect == SqlDialect::kUnknown ? kSqlDialects[choose(4)] : dialect;
    // The lexer is not told of NO_BACKSLASH_ESCAPES, standard_conforming_strings or GBK.
    escapes_ =
        server_ == SqlDialect::kEscapingMysql || (server_ != SqlDialect::kSqlite && choose(2) == 1);
    isGbk_ = isMysql() && choose(4) == 1;
    mayBeInDoubt = dialect == SqlDialect::kUnknown;
    for (std::size_t parts = choose(8); parts > 0; --parts) {
      statement += pick({" a = ", ",", " IN (", ") OR b LIKE ", "||", " THEN ", " - "});
      addValueOrComment();
    }
    statement += " last";
  }

  static bool hasValue(std::string_view shape) { return shape.find_first_of("Z7") != shape.npos; }

  SqlDialect dialect;
  std::string statement = "SELECT";
  bool mayBeInDoubt = false;

 private:
  bool isMysql() const { return server_ <= SqlDialect::kEscapingMysql; }

  std::size_t choose(std::size_t count) {
    const std::size_t byte = choices_.empty() ? 0 : static_cast<unsigned char>(choices_.front());
    choices_.remove_prefix(choices_.empty() ? 0 : 1);
    return byte % count;
  }
  std::string_view pick(std::initializer_list<std::string_view> options) {
    return options.begin()[choose(options.size())];
  }

  std::string value() {
    std::string text;
    for (std::size_t pieces = choose(8); pieces > 0; --pieces) {
      text += pick({"Z", " Z ", "'", "\"", "\\", "`", "$$", "$", "--", "/*", "*/", "#", "\n", "\r",
                    "?", "]", "\xbf\\", "é"});
    }
    return text;
  }

  // With a Z in place of each of the texts that would end it.
  std::string valueWithout(std::initializer_list<std::string_view> ends) {
    std::string text = " " + value() + " ";
    for (const std::string_view end : ends) {
      for (std::size_t at = 0; (at = text.find(end)) != text.npos;) {
        text.replace(at, end.size(), "Z");
      }
    }
    return text;
  }

  void addString(char quote, bool escapes) {
    statement += quote;
    const std::string text = value();
    for (std::size_t at = 0; at < text.size(); ++at) {
      const bool isHalf = isGbk_ && at > 0 && text[at - 1] == '\xbf';
      if (escapes && !isHalf && (text[at] == '\\' || (text[at] == quote && choose(2) == 1))) {
        statement += '\\';
      } else if (text[at] == quote) {
        statement += quote;
      }
      statement += text[at];
    }
    statement += quote;
    mayBeInDoubt = mayBeInDoubt || statement.find(std::string{'\\', quote}) != statement.npos;
  }

  void addValueOrComment() {
    const bool isPostgres = server_ == SqlDialect::kPostgres;
    switch (choose(7)) {
      case 0:
        statement += pick({"7", "-7.7e+7", ".7", "0x7F", "7_7", "X'7F'", "7."});
        break;
      case 1:
        statement += isPostgres ? "E" : "";
        addString(isPostgres ? '\'' : '"', isPostgres || escapes_);
        break;
      case 2:
        statement += isPostgres ? "$a$" + valueWithout({}) + "$a$" : "7";
        break;
      case 3:
        statement += std::string(isMysql() ? pick({"7 #", "7 -- "}) : "7 --");
        statement += valueWithout({"\n", isPostgres ? "\r" : "\n"}) + "\n";
        break;
      case 4:
        statement += isPostgres ? "7 /* /*" + valueWithout({"*/", "/*"}) + "*/ Z */"
                                : "7 /*" + valueWithout({"*/"}) + "*/";
        break;
      default:
        addString('\'', escapes_);
    }
  }

  std::string_view& choices_;
  SqlDialect server_;
  bool escapes_;
  bool isGbk_;
};

}  // namespace hotframe::agent
