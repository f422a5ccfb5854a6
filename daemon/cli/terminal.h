// Output for people. Results go to standard output and warnings to standard error, and colour and
// bars appear only on a terminal.
#pragma once

#include <string>
#include <vector>

#include "daemon/query/answers.h"
#include "daemon/query/host/answers.h"

namespace hotframe {

// As it is: the caller has made it safe.
void print(std::string_view text);
// These two make their text printable.
void printLine(std::string_view text);
void warn(std::string_view text);

// False if the output is not a terminal, or NO_COLOR is set.
bool mayStyle();

enum class Tone : std::uint8_t { kPlain, kHeading, kBad, kGood, kFaint };

class TextTable {
 public:
  // A heading that starts with ">" aligns its column to the right. Empty columns are left out.
  explicit TextTable(std::vector<std::string> headings);

  // Makes the cells printable.
  void add(std::vector<std::string> cells, Tone tone = Tone::kPlain);
  // The headings and then the rows, or nothing if there are no rows.
  std::vector<std::string> lines() const;
  void print() const;

 private:
  std::vector<bool> alignsRight_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<Tone> tones_;
};

// "and 3 more rows (-n 0 shows all)", if there are more.
void printMore(std::uint64_t count, std::size_t shown, const std::string& noun);

std::string percent(double part, double whole);
// Empty unless the output is a terminal.
std::string bar(double part, double whole);
// "src/Cart.php:12"
std::string location(const std::string& file, std::uint32_t line);
// "62% cpu, 38% blocked"
std::string stateShares(const StateSeconds& states);
// "GET /cart"
std::string requestLine(const std::string& method, const std::string& route);
// "shop is paused until ..."
std::string describe(const PauseRow& pause);

}  // namespace hotframe
