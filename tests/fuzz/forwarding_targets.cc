// A forwarded batch, with its segments before compression. `batch` stops short of the disk and is
// quick. `store` goes on through a real store's journal and compaction.
#include "daemon/fleet/batch.h"
#include "daemon/fleet/receiver.h"
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/profile_source.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/uses.h"
#include "tests/unit/agent/scratch_folder.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::fuzz {
namespace {

class MemoryInbox final : public Inbox {
 public:
  std::size_t receive(const HostRecord& from, const std::vector<CheckedSegment>& got) override {
    host = from;
    segments = got;
    return got.size();
  }
  std::vector<HostRecord> hosts() const override { return {host}; }

  HostRecord host;
  std::vector<CheckedSegment> segments;
};

bool post(std::string_view input, MemoryInbox& inbox) {
  try {
    ForwardedBatch batch = decodeBatch(input);
    for (std::string& segment : batch.segments) {
      segment = compress(segment);
    }
    const HttpRequest request{
        "POST", kBatchPath, {{"Content-Type", kBatchType}}, encodeBatch(batch)};
    const std::string tiedHost = input.size() % 2 == 0 ? batch.report.host : "";
    return routeBatch(inbox, request, tiedHost).handler(request).status == 200;
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool runBatch(std::string_view input) {
  MemoryInbox inbox;
  if (!post(input, inbox)) {
    return false;
  }
  insist(decodeReport(inbox.host.details).host == inbox.host.host, "a report reads back");
  for (const CheckedSegment& segment : inbox.segments) {
    ask(ProfileSource(decodeSegment(segment.blob).profile), input);
  }
  return true;
}

bool runStore(std::string_view input) {
  using std::chrono::years;
  MemoryInbox inbox;
  if (!post(input, inbox)) {
    return false;
  }
  const agent::ScratchFolder folder;
  const auto store = openSqliteStore(folder.path(), {.age = years(100)});
  store->receive(inbox.host, inbox.segments);
  const Profile before = store->aggregate({}, {}).profile;
  for (const auto age : {std::chrono::hours(2), std::chrono::hours(100)}) {
    store->maintain(kMadeUpTime + age);
    const Selection after = store->aggregate({}, {.stacks = true, .contexts = true});
    insist(store->summary().error.empty() && !after.partial, "what was taken can be compacted");
    insist(after.profile.sampledTime() == before.sampledTime() &&
               after.profile.lostTime() == before.lostTime(),
           "compaction keeps the totals");
    ask(*store, input);
  }
  return true;
}

Seeds batchSeeds() {
  ForwardedBatch batch{{"web1", "0.1.0", 1'800'000'000'000, 2, 3000, 4, 5, 6, "the disk is full"}};
  Seeds seeds{encodeBatch(batch)};
  for (const unsigned seed : {1, 2}) {
    batch.segments.push_back(plainBytes(encodeSegment("origin", seed, seedProfile(seed))));
    seeds.push_back(encodeBatch(batch));
  }
  return seeds;
}

}  // namespace

Target batchTarget() { return {"batch", runBatch, batchSeeds, true}; }
Target storeTarget() { return {"store", runStore, batchSeeds, true}; }

}  // namespace hotframe::fuzz
