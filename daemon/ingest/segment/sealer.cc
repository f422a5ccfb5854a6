#include "daemon/ingest/segment/sealer.h"

#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

Profile unstoredLosses(const Profile& profile) {
  Tally losses;
  forEachAsLoss(profile.records, LossCause::kStoreFailed,
                [&](const Loss& loss) { losses.add(loss); });
  return extract(profile.dictionary, losses.take());
}

}  // namespace

Sealer::Sealer(Intake& intake, const SpeedMeter& speedMeter, Sink& sink, Threads threads,
               std::function<void(Importer&)> importUsed, TrafficSink onStored)
    : intake_(intake),
      speedMeter_(speedMeter),
      sink_(sink),
      threads_(std::move(threads)),
      importUsed_(std::move(importUsed)),
      onStored_(std::move(onStored)),
      presence_(intake, currentSecond()) {
  // An absence gets a segment of its own, which is all that an older central daemon then refuses.
  if (intake_.segment.size() > 0) {
    threads_.reader([this] { seal(); });
  }
}

void Sealer::tick() {
  // With an agent's own delay, a crash then costs less than five seconds.
  constexpr int kSealSeconds = 4;
  if (++unsealedSeconds_ >= kSealSeconds) {
    intake_.ledger.expire(secondOf(currentSecond() - sink_.clockDoubt(Ledger::kExpiry)));
    seal();
  }
}

void Sealer::sealIfFull() {
  if (intake_.segment.isFull()) {
    seal();
  }
}

void Sealer::onAgent() {
  if (presence_.onAgent()) {
    flush();
  }
}

std::future<void> Sealer::flush() {
  auto done = awaitingSeal_.emplace_back().get_future();
  seal();
  return done;
}

std::shared_ptr<const Profile> Sealer::unstored() const {
  const std::lock_guard guard(unstoredMutex_);
  return unstored_;
}

void Sealer::recover() {
  if (!writing_) {
    sealed_.profile.records = {};
  }
  intake_.giveUpSegment();
  if (!writing_) {
    intake_.ledger.markChanged(sealedAccounts_);
    finishWriting();
  }
}

void Sealer::seal() {
  if (writing_) {
    return;
  }
  unsealedSeconds_ = 0;
  presence_.note(currentSecond());
  sealed_ = intake_.segment.seal(currentSecond());
  sealedAccounts_ = intake_.ledger.takeChanges();
  for (auto& [uid, user] : intake_.users) {
    user.openRecords = 0;
  }
  intake_.segment.sweepIfGrown(importUsed_);
  threads_.writer([this] { write(); });
  // Only now, when nothing can fail any more.
  writing_ = true;
  awaitingWrite_.swap(awaitingSeal_);
  sealedTotals_.takeFrom(intake_.unsaved);
}

// On the writer thread.
void Sealer::write() {
  writeError_.clear();
  try {
    if (!sealed_.places.empty()) {
      sealed_.profile = addNativeLeaves(sealed_.profile, sealed_.places, intake_.symbols);
    }
    auto& profile = sealed_.profile;
    profile.records.speeds = speedMeter_.speedsOf(profile.records.samples);
    std::erase_if(profile.records.speeds, [&](const Speed& speed) {
      return !profile.dictionary.contexts[speed.context].measure.isTime();
    });
    const Traffic traffic = onStored_ ? trafficOf(profile) : Traffic();
    if (!sealed_.profile.records.empty() || !sealedAccounts_.empty()) {
      sink_.append(sealed_.profile, sealedAccounts_);
    }
    // What is stored must not count as lost too.
    if (!traffic.empty()) {
      retryWhileOutOfMemory([&] { onStored_(traffic); });
    }
  } catch (const std::bad_alloc&) {
    retryWhileOutOfMemory([this] { writeError_ = "the daemon is out of memory"; });
  } catch (const std::exception& failure) {
    retryWhileOutOfMemory([&] { writeError_ = failure.what(); });
  }
  retryWhileOutOfMemory([this] { threads_.reader([this] { onWritten(); }); });
}

void Sealer::onWritten() {
  writing_ = false;
  error_.swap(writeError_);
  std::shared_ptr<const Profile> unstored;
  if (error_.empty()) {
    sealedTotals_ = {};
    intake_.counters.segments += sealed_.profile.records.empty() ? 0 : 1;
  } else {
    intake_.unsaved.takeFrom(sealedTotals_);
    ++intake_.counters.storeFailures;
    intake_.segment.addUnstored(sealed_.profile, currentSecond());
    intake_.ledger.markChanged(sealedAccounts_);
    unstored = std::make_shared<Profile>(unstoredLosses(sealed_.profile));
    if (error_ != writeError_) {
      logWarning("samples count as lost until they can be stored again: " + error_);
    }
  }
  std::unique_lock lock(unstoredMutex_);
  unstored_.swap(unstored);
  lock.unlock();
  finishWriting();
}

void Sealer::finishWriting() {
  for (auto& waiter : std::exchange(awaitingWrite_, {})) {
    waiter.set_value();
  }
  sealed_ = {};
  if (!awaitingSeal_.empty()) {
    seal();
  }
}

}  // namespace hotframe
