#include "daemon/ingest/intake.h"

#include <algorithm>

#include "daemon/ingest/spans/open_spans.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/profile/method.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

std::vector<std::string> ownKeys(const std::vector<Label>& labels) {
  std::vector<std::string> keys{kUidLabel, kMethodLabel};
  for (const auto& [key, value] : labels) {
    keys.push_back(key);
  }
  return keys;
}

}  // namespace

Intake::Intake(std::vector<Label> ownLabels, const Sink& sink)
    : labels(std::move(ownLabels)),
      storeId(sink.id()),
      segment(ownKeys(labels), counters),
      ledger(sink.accounts()) {}

void Intake::add(const Profile& profile) {
  auto& total = unsaved.totalOf({}, currentSecond());
  addTo(total.weight, profile.sampledTime());
  addTo(total.weight, profile.lostTime());
  Importer imported(profile.dictionary, segment.interner());
  std::vector<ContextId> contexts;
  for (std::uint32_t i = 0; i < profile.dictionary.contexts.size(); ++i) {
    contexts.push_back(stamp(profile.dictionary.contexts[ContextId{i}]));
  }
  for (Sample sample : profile.records.samples) {
    sample.context = contexts[indexOf(sample.context)];
    sample.stack = imported(sample.stack);
    sample.opcode = imported(sample.opcode);
    segment.add(sample);
  }
  for (Loss loss : profile.records.losses) {
    loss.context = contexts[indexOf(loss.context)];
    segment.add(loss);
  }
  for (Request request : profile.records.requests) {
    request.context = contexts[indexOf(request.context)];
    imported.rewrite(request.steps);
    segment.keep(std::move(request));
  }
}

ContextId Intake::stamp(Context context) {
  for (const auto& [key, value] : labels) {
    context.setLabel(key, value);
  }
  return segment.interner().intern(context);
}

bool Intake::hasAllowance(std::uint32_t uid) {
  return users[uid].allowance.isLeft(userQuota, std::chrono::steady_clock::now());
}

std::chrono::seconds Intake::longestWait() const {
  const auto waits = [](const auto& user) { return user.second.waitingSamples > 0; };
  return std::ranges::any_of(users, waits) ? OpenSpans::kLongestWait : std::chrono::seconds(0);
}

void Intake::relabel(std::vector<Label> ownLabels) {
  labels = std::move(ownLabels);
  segment.exempt(ownKeys(labels));
}

// The old one goes first, since the new one may need its memory.
void Intake::giveUpSegment() {
  const bool keepsAll = segment.picker().keepsAll();
  std::destroy_at(&segment);
  retryWhileOutOfMemory([this] { std::construct_at(&segment, ownKeys(labels), counters); });
  if (keepsAll) {
    segment.picker().keepAll();
  }
  for (auto& [uid, user] : users) {
    user.dictionaryBytes = user.stackBytes = user.openRecords = 0;
  }
  for (auto [key, loss] : unsaved.totals()) {
    Context context{key.second};
    if (key.first) {
      context.setLabel(kUidLabel, std::to_string(*key.first));
    }
    loss.context = stamp(std::move(context));
    if (loss.weight > Duration{} || loss.requests > 0) {
      segment.add(loss);
    }
  }
}

bool Intake::noteRefusal(const std::string& reason, const AgentInfo& agent, Second now) {
  constexpr std::size_t kMaxReasons = 16;
  ++counters.refusals;
  const auto known = std::find_if(refusals.begin(), refusals.end(),
                                  [&](const Refusal& refusal) { return refusal.reason == reason; });
  if (known != refusals.end()) {
    *known = {reason, known->processes + 1, agent, now};
    return false;
  }
  if (refusals.size() == kMaxReasons) {
    refusals.erase(refusals.begin());
  }
  refusals.push_back({reason, 1, agent, now});
  return true;
}

}  // namespace hotframe
