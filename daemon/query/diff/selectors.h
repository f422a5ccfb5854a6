// Turns the ways of naming the sides of a comparison into the parameters of plain selectors.
#pragma once

#include <array>

#include "daemon/text/parameters.h"

namespace hotframe {

// The shared parameters with what a text such as "13:00..14:00,version=1.4" says in their place.
// Only those that diffSide takes are kept, and times become Unix seconds.
Parameters sideParameters(const Parameters& shared, const std::string& text);

// The texts of the base and the new side: `base` and `new`, or the two ranges around `at`.
std::array<std::string, 2> sideTexts(const Parameters& parameters);

// The text with its times in Unix seconds, so that it means the same in any time zone.
std::string withUnixTimes(const std::string& text);

}  // namespace hotframe
