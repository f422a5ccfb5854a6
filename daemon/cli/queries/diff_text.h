// A comparison in words, for a terminal and for a pull request.
#pragma once

#include "daemon/query/diff/answers.h"

namespace hotframe {

std::string signedAmount(double amount, const std::string& unit);
std::string remarkOn(const DiffRow& row);
std::string verdictInWords(const DiffRow& row, const std::string& unit);

// GitHub's dialect, which GitLab also reads.
std::string toMarkdown(const DiffAnswer& answer);

}  // namespace hotframe
