// Merges what all agents send until it is sealed into a segment. Its dictionary lives on across
// segments and is shared by all connections, which is what keeps each of those small.
#pragma once

#include <functional>

#include "daemon/ingest/contexts/stored_contexts.h"
#include "daemon/ingest/segment/native_leaves.h"
#include "daemon/ingest/segment/request_picker.h"
#include "daemon/profile/tally.h"

namespace hotframe {

class OpenSegment {
 public:
  // It asks to be sealed at this many records. At four times that, it counts new ones as lost.
  static constexpr std::size_t kFullRecords = 250'000;
  // And when its dictionary has grown by this much, since a record can bring hundreds of frames.
  static constexpr std::size_t kFullNameBytes = std::size_t{32} << 20;

  OpenSegment(std::vector<std::string> ownLabelKeys, Counters& counters);

  Interner& interner() { return interner_; }
  RequestPicker& picker() { return picker_; }
  StoredContexts& contexts() { return contexts_; }
  void exempt(std::vector<std::string> ownLabelKeys) { contexts_.exempt(std::move(ownLabelKeys)); }

  void add(Sample sample);
  void add(Sample sample, NativePlace place);
  void add(Loss loss);
  void add(Request request);
  // For its timeline alone: it does not count as a request.
  void keep(Request request);
  // Counts all that was in a segment as lost.
  void addUnstored(const Profile& profile, Second now);

  std::size_t size() const { return tally_.size() + nativeSamples_.size() + picker_.size(); }
  bool isFull() const {
    return size() >= kFullRecords || interner_.bytes() >= bytesAtSeal_ + kFullNameBytes;
  }
  struct Sealed {
    Profile profile;
    std::vector<NativePlace> places;  // for addNativeLeaves
  };
  Sealed seal(Second now);

  // Drops from the dictionary whatever `importUsed` does not import. Only right after a seal.
  using ImportUsed = std::function<void(Importer&)>;
  void sweep(const ImportUsed& importUsed);
  // The same if it has grown enough to be worth it. A large application keeps bringing new stacks
  // of the same functions, so those are swept by themselves.
  void sweepIfGrown(const ImportUsed& importUsed);

 private:
  bool isOverloaded() const { return size() >= 4 * kFullRecords; }
  void offer(OfferedRequest offered);
  std::vector<Request> takeRequests(Second now);
  void move(const StoredContexts::Moves& moves);

  Interner interner_;
  std::size_t bytesAtSeal_ = 0;
  std::size_t framesOfLastSegment_ = 0;
  std::size_t nameBytesAfterSweep_ = 0;
  std::size_t stackBytesAfterSweep_ = 0;
  Tally tally_;
  std::vector<Sample> nativeSamples_;
  std::vector<NativePlace> places_;
  RequestPicker picker_;
  Second lastSeal_;
  StoredContexts contexts_;
};

}  // namespace hotframe
