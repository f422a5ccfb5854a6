// Opens a message inside another. protozero's constructor for that appends to the buffer and is
// noexcept, so it would end the process if memory ran out. This makes the room first, and throws.
#pragma once

#include <protozero/pbf_builder.hpp>

namespace hotframe::agent {

template <typename Fields, typename ParentFields>
protozero::pbf_builder<Fields> submessage(protozero::pbf_builder<ParentFields>& parent,
                                          ParentFields tag) {
  constexpr std::size_t kTagAndLengthBytes = 10;
  parent.reserve(kTagAndLengthBytes);
  return {parent, tag};
}

}  // namespace hotframe::agent
