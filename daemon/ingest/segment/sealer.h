// Takes the open segment to the sink. One is written at a time, on another thread. Meanwhile the
// next one grows, so no queue can build up.
#pragma once

#include <future>
#include <mutex>

#include "daemon/ingest/accounts/presence.h"
#include "daemon/ingest/intake.h"
#include "daemon/ingest/speed/speed_meter.h"
#include "daemon/profile/traffic.h"

namespace hotframe {

// Its functions are for the thread that reads agents.
class Sealer {
 public:
  using Post = std::function<void(std::function<void()>)>;
  struct Threads {
    Post reader;
    Post writer;
  };

  // `importUsed` is to import all that connections still refer to, when the dictionary is swept.
  Sealer(Intake& intake, const SpeedMeter& speedMeter, Sink& sink, Threads threads,
         std::function<void(Importer&)> importUsed, TrafficSink onStored);

  // To be called once a second.
  void tick();
  void sealIfFull();
  void onAgent();
  void onStop() { presence_.onStop(); }
  // Ready once all that has arrived has been written, or has failed to be.
  std::future<void> flush();
  // Why the last segment could not be stored, or nothing.
  const std::string& error() const { return error_; }
  // All that could not be stored since then, as losses, or null. Any thread.
  std::shared_ptr<const Profile> unstored() const;
  // After any of its functions, or anything that uses the open segment, has run out of memory.
  void recover();

 private:
  void seal();
  void write();
  void onWritten();
  void finishWriting();

  Intake& intake_;
  const SpeedMeter& speedMeter_;
  Sink& sink_;
  const Threads threads_;
  const std::function<void(Importer&)> importUsed_;
  const TrafficSink onStored_;

  // While `writing_`, the sealed data is the writer's.
  bool writing_ = false;
  OpenSegment::Sealed sealed_;
  AccountChanges sealedAccounts_;
  std::string writeError_;

  Presence presence_;
  Unsaved sealedTotals_;
  int unsealedSeconds_ = 0;
  std::vector<std::promise<void>> awaitingSeal_;
  std::vector<std::promise<void>> awaitingWrite_;
  std::string error_;
  mutable std::mutex unstoredMutex_;
  std::shared_ptr<const Profile> unstored_;
};

}  // namespace hotframe
