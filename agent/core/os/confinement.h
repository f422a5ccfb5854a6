// The limits that the operator has put on the process, and whether the agent fits in beside the
// application.
#pragma once

#include <cstdint>

namespace hotframe::agent {

// A filter cannot be read, and may kill the process for any call outside the usual ones.
bool systemCallsAreFiltered() noexcept;

// Throws std::runtime_error, naming the limit and the fix, if the agent would take memory, threads
// or descriptors that the application may need. The application's heap may grow by `heapBytes`.
void requireRoomForAgent(std::uint64_t heapBytes);

}  // namespace hotframe::agent
