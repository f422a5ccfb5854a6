// What the product does with a profile once a parser has taken it.
#pragma once

#include "daemon/store/source.h"

namespace hotframe::fuzz {

// Puts one of the API's questions, chosen by the input's hash. All of them would take twenty times
// as long, and inputs that differ only a little get the others.
void ask(const Source& source, std::string_view input);

// What a daemon has made must read back as it was, and be taken by a central daemon.
void insistOnStorable(const Profile& profile);

// With recursion, closures, machine code, odd names, and several routes and seconds.
Profile seedProfile(unsigned seed);
// Before compression.
std::string plainBytes(std::string_view compressed);

}  // namespace hotframe::fuzz
