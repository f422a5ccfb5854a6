// What the sessions of all agents share. Only the ingest thread touches it.
#pragma once

#include "daemon/ingest/accounts/ledger.h"
#include "daemon/ingest/accounts/user.h"
#include "daemon/ingest/reports.h"
#include "daemon/ingest/segment/open_segment.h"
#include "daemon/ingest/segment/unsaved.h"
#include "daemon/ingest/watch/watch.h"

namespace hotframe {

struct Intake {
  Intake(std::vector<Label> ownLabels, const Sink& sink);

  // Samples from outside the agent socket.
  void add(const Profile& profile);
  // Interns it with the daemon's own labels.
  ContextId stamp(Context context);
  // Whether the user's samples may be stored.
  bool hasAllowance(std::uint32_t uid);
  // How old a sample may be that still waits for its request's end. Zero if none waits.
  std::chrono::seconds longestWait() const;
  void relabel(std::vector<Label> ownLabels);
  // Puts the unsaved totals, as losses, in place of the open segment. Nothing may refer to that.
  void giveUpSegment();
  // Returns whether the reason is new.
  bool noteRefusal(const std::string& reason, const AgentInfo& agent, Second now);

  // Stamped on everything, along with the peer's uid.
  std::vector<Label> labels;
  const std::string storeId;
  Counters counters;
  // Any thread may use these two. They outlive the segment, which holds parts of them.
  JitSymbols symbols{{}};
  LibraryCache libraries;
  OpenSegment segment;
  Unsaved unsaved;
  Ledger ledger;
  std::vector<Refusal> refusals;
  std::uint64_t userQuota = 0;
  std::map<std::uint32_t, User> users;
  std::optional<Watch> watch;  // the last one
};

}  // namespace hotframe
