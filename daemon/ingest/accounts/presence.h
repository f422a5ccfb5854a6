// Records up to when this daemon has stored all that it was sent. The next daemon on the store then
// knows for how long samples may be missing. The ledger keeps that time, under an account id that
// no agent can have.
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
