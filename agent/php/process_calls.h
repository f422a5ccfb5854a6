// pcntl's functions that the agent's threads do not survive, or would be in the way of.
#pragma once

namespace hotframe::php {

// In MINIT.
void wrapProcessCalls() noexcept;

}  // namespace hotframe::php
