#include "daemon/ingest/sealer.h"

#include "daemon/os/log.h"
#include "daemon/text/timestamp.h"

namespace hotframe {

Sealer::Sealer(Intake& intake, const SpeedMeter& speedMeter, Sink& sink, Threads threads,
               std::function<void(Importer&)> importUsed)
    : intake_(intake),
      speedMeter_(speedMeter),
      sink_(sink),
      threads_(std::move(threads)),
      importUsed_(std::move(importUsed)) {}

void Sealer::tick() {
  // With an agent's own delay, a crash then costs less than five seconds.
  constexpr int kSealSeconds = 4;
  if (++unsealedSeconds_ >= kSealSeconds) {
    intake_.ledger.expire(currentSecond());
    seal();
  }
}

void Sealer::sealIfFull() {
  if (intake_.segment.isFull()) {
    seal();
  }
}

std::future<void> Sealer::flush() {
  auto done = awaitingSeal_.emplace_back().get_future();
  seal();
  return done;
}

void Sealer::seal() {
  if (writing_) {
    return;
  }
  writing_ = true;
  unsealedSeconds_ = 0;
  awaitingWrite_.swap(awaitingSeal_);
  sealed_ = intake_.segment.seal(currentSecond());
  sealedAccounts_ = intake_.ledger.takeChanges();
  for (auto& [uid, user] : intake_.users) {
    user.openRecords = 0;
  }
  if (intake_.segment.needsSweep()) {
    intake_.segment.sweep(importUsed_);
  }
  threads_.writer([this] { write(); });
}

// On the writer thread.
void Sealer::write() {
  std::string error;
  try {
    if (!sealed_.places.empty()) {
      sealed_.profile = addNativeLeaves(sealed_.profile, sealed_.places, intake_.symbols);
    }
    sealed_.profile.records.speeds = speedMeter_.speedsOf(sealed_.profile.records.samples);
    if (!sealed_.profile.records.empty() || !sealedAccounts_.empty()) {
      sink_.append(sealed_.profile, sealedAccounts_);
    }
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  threads_.reader([this, error] { onWritten(error); });
}

void Sealer::onWritten(const std::string& error) {
  if (error.empty()) {
    intake_.counters.segments += sealed_.profile.records.empty() ? 0 : 1;
  } else {
    ++intake_.counters.storeFailures;
    intake_.segment.addUnstored(sealed_.profile, currentSecond());
    intake_.ledger.markChanged(sealedAccounts_);
    if (error != error_) {
      logWarning("samples count as lost until they can be stored again: " + error);
    }
  }
  error_ = error;
  sealed_ = {};
  writing_ = false;
  for (auto& waiter : std::exchange(awaitingWrite_, {})) {
    waiter.set_value();
  }
  if (!awaitingSeal_.empty()) {
    seal();
  }
}

}  // namespace hotframe
