// What `hotframe doctor` has found, each with the way to fix it.
#pragma once

#include <string>
#include <vector>

#include "daemon/query/host/answers.h"

namespace hotframe {

class Findings {
 public:
  Findings(DoctorAnswer& answer, std::string subject)
      : rows_(answer.findings), subject_(std::move(subject)) {}

  void fine(std::string message) { add("ok", std::move(message), ""); }
  // Something that may matter, depending on what cannot be seen from here.
  void note(std::string message, std::string fix) {
    add("note", std::move(message), std::move(fix));
  }
  void problem(std::string message, std::string fix) {
    add("problem", std::move(message), std::move(fix));
  }

 private:
  void add(const char* level, std::string message, std::string fix) {
    rows_.push_back({level, subject_, std::move(message), std::move(fix)});
  }

  std::vector<FindingRow>& rows_;
  std::string subject_;
};

inline constexpr const char* kHowToLoad = "add extension=/path/to/hotframe.so to its php.ini";
inline constexpr const char* kHowToSwitchOn =
    "set PERF_INTERVAL=10ms in its environment, or hotframe.interval=10ms in its php.ini";

}  // namespace hotframe
