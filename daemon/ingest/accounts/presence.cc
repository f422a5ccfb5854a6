#include "daemon/ingest/accounts/presence.h"

#include <algorithm>

#include "daemon/profile/absence.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

// The kernel gives no user this id.
constexpr AgentKey kOwnAccount{~std::uint32_t{0}, 0};

}  // namespace

Presence::Presence(Intake& intake, Second now) : intake_(intake), started_(now) {
  const Second left = intake.ledger.accountOf(kOwnAccount).updated;
  matters_ = left != Second{};
  if (!matters_) {
    return;
  }
  const ContextId context = intake.stamp({.measure = absenceMeasure()});
  for (Second from = std::max<Second>(left, now - kLongestAbsence); from <= now;) {
    const Second to = std::min<Second>(endOfAbsencePiece(from, now), now + 1s);
    intake.segment.add(Loss{from, context, LossCause::kDaemonAway, Duration(to - from)});
    from = to;
  }
}

void Presence::note(Second now) {
  const bool isEmpty = intake_.segment.size() == 0;
  matters_ = matters_ || !isEmpty;
  // An idle daemon leaves the disk alone most of the time.
  if (!matters_ || (isEmpty && !hasStopped_ && std::chrono::abs(now - noted_) < 1min)) {
    return;
  }
  const auto unstored = hasStopped_ ? 0s : 1s + intake_.longestWait();
  intake_.ledger.credit(kOwnAccount, {}, 0,
                        std::max<Second>(now - unstored, std::min(started_, now)));
  noted_ = now;
}

}  // namespace hotframe
