// What is wrong in a range, in sentences, and the releases that ran in it.
#pragma once

#include "daemon/query/answers.h"

namespace hotframe {

// What a finding is about, from which a client asks for the evidence. Whatever does not apply is
// empty.
struct Evidence {
  std::string view;  // compare, calls, errors, request, lines, flame, memory or hosts
  std::string service;
  std::string route;
  std::string method;
  std::string host;
  std::string package;
  std::string callKind;
  std::string callTarget;
  std::string call;
  std::optional<ErrorPlace> error;
  std::string request;  // the key of one that shows it
  std::optional<CodePlace> place;
  std::string measure;  // in which the place stands out, if that is not time
  // The sides of a diff.
  std::string base;
  std::string next;
  std::optional<double> began;
};

struct Finding {
  std::string kind;
  std::string text;
  // A name ends in its unit, unless it is of a count.
  std::map<std::string, double> figures;
  // For the order. Its whole part is the severity, and the rest grows with the harm.
  double weight = 0;
  std::string severity;  // failure, regression or cost
  std::string command;   // without a source, and with a range only if it compares
  Evidence evidence;
};

struct FindingRule {
  std::string kind;
  std::string text;  // with its thresholds
};

struct FindingsAnswer : Answer {
  // What was looked at.
  std::uint64_t services = 0;
  std::uint64_t hosts = 0;
  std::uint64_t routes = 0;
  std::uint64_t requests = 0;
  std::uint64_t samples = 0;
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  std::string lookedAt;  // the same as a sentence
  std::vector<FindingRule> rules;

  std::uint64_t rowCount = 0;  // before the limit
  std::vector<Finding> rows;   // the heaviest first
};

struct ReleaseRow {
  std::string service;
  std::string release;
  // The starts of the first and the last step in which it ran.
  double first = 0;
  double last = 0;
  std::uint64_t requests = 0;
};

struct Deploy {
  std::string service;
  std::string release;
  std::string previous;
  double time = 0;  // the start of the step in which it took over
};

// The releases include those of the hour before the range, and the deploys do not.
struct ReleasesAnswer : Answer {
  double since = 0;  // where that hour begins, or the data if it is later
  std::int64_t stepSeconds = 1;
  std::vector<ReleaseRow> releases;  // by service, and then in the order in which they took over
  std::vector<Deploy> deploys;       // the oldest first
};

}  // namespace hotframe
