// Lets the next daemon on this store tell when none was running, or one had not yet stored what it
// was sent. The ledger keeps that moment, as an account that no agent can have.
#pragma once

#include "daemon/ingest/intake.h"

namespace hotframe {

class Presence {
 public:
  // Adds the time since then to the open segment, as an absence.
  Presence(Intake& intake, Second now);

  // Until the first agent comes, a store has nothing to miss and is not written for this. Returns
  // whether this is that agent, in which case a segment should be sealed at once.
  bool onAgent() { return !std::exchange(matters_, true); }
  // No agent can send any more.
  void onStop() { hasStopped_ = true; }
  // Just before a segment is sealed.
  void note(Second now);

 private:
  Intake& intake_;
  const Second started_;
  Second noted_;
  bool matters_ = false;
  bool hasStopped_ = false;
};

}  // namespace hotframe
