// One connection to the agent socket, through its session to sealed segments. Wrapped fields are
// messages. A number seals the segment and sets the daemon's clock, in seconds.
#include "daemon/ingest/session/session.h"
#include "daemon/store/profile_source.h"
#include "tests/fuzz/agent_seeds.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/framed.h"
#include "tests/fuzz/uses.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::fuzz {
namespace {

// What is around a session in the daemon.
class Surroundings final : public Sink, public Session::Listener {
 public:
  std::string id() const override { return "store"; }
  std::map<AgentKey, Account> accounts() const override { return {}; }
  void append(const Profile& /*profile*/, const AccountChanges& /*changes*/) override {}

  void onHello() override {}
  void onRefusal(const std::string& /*reason*/) override {}
  void onInspection(std::uint64_t /*token*/, std::vector<ThreadReport> /*threads*/) override {}
};

Profile seal(Intake& intake, Session& session, Time now) {
  const auto sealed = intake.segment.seal(secondOf(now));
  Profile profile = addNativeLeaves(sealed.profile, sealed.places, intake.symbols);
  insist(profile.sampledTime() == sealed.profile.sampledTime(), "naming keeps the total");
  intake.segment.sweep([&](Importer& importer) { session.batches().rewrite(importer); });
  if (!profile.records.empty()) {
    insistOnStorable(profile);
  }
  return profile;
}

bool runAgent(std::string_view input) {
  // Outside our PID namespace, so that no message makes the daemon look at a real process.
  constexpr Peer kPeer{0, 65534};
  Surroundings around;
  Intake intake({{"host", "web1"}}, around);
  if (input.size() % 4 == 0) {
    intake.segment.picker().keepAll();
  }
  Session session(intake, kPeer, around);
  FrameReader reader;
  Time now = kMadeUpTime;
  bool taken = true;
  try {
    for (const Field& field : splitFields(input)) {
      if (field.number) {
        seal(intake, session, now);
        now =
            Time(std::chrono::seconds(std::clamp<std::uint64_t>(*field.number, 1 << 30, 1U << 31)));
      }
      reader.feed(field.tag == Field::kWrapped ? framed(field.bytes) : field.bytes,
                  [&](std::string_view message) { session.receive(message, now); });
    }
  } catch (const ProtocolError&) {
    taken = false;
  }
  session.end(now);
  ask(ProfileSource(seal(intake, session, now)), input);
  return taken;
}

}  // namespace

Target agentTarget() { return {"agent", runAgent, agentSeeds, true}; }

}  // namespace hotframe::fuzz
