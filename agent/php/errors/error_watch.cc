#include "agent/php/errors/error_watch.h"

#include "agent/php/calls/call_state.h"
#include "agent/php/web_request.h"

namespace hotframe::php {
namespace {

using agent::ErrorTally;
using agent::Sampler;

// A site that a span has visited this often is only counted, unless its frame is another.
constexpr std::uint32_t kFewVisits = 16;
constexpr std::uint32_t kManyVisits = 256;
// After so many whole stacks of suspects, a span sends only their places.
constexpr std::uint32_t kMostStacks = 64;

// A rethrow counts once, so an exception has to carry the serial number of its first site. That
// goes into the spare bits beside its trace, which PHP clears in a new object, and reads only the
// lowest three of, for a property that has no value.
constexpr int kMarkShift = 8;

std::uint32_t markOf(const zend_object& exception) {
  return Z_EXTRA_P(OBJ_PROP_NUM(&exception, kTraceSlot)) >> kMarkShift;
}

void mark(zend_object& exception, std::uint32_t serial) {
  Z_EXTRA_P(OBJ_PROP_NUM(&exception, kTraceSlot)) |= serial << kMarkShift;
}

bool isFamiliar(const ErrorTally::Site& site, const zend_execute_data* frame) {
  return site.visits >= (site.frame == addressOf(frame) ? kFewVisits : kManyVisits);
}

ErrorTally::Site& siteOf(Sampler& sampler, const Incident& incident) {
  ErrorTally& tally = sampler.errors();
  ErrorTally::Site* site = tally.find(incident.key());
  return site != nullptr ? *site : tally.add(incident.key(), incident.site(sampler.calls()));
}

void putStack(Sampler& sampler, const ring::ReadingHead& reading, const Incident& incident,
              bool whole) {
  const auto alone = sampler.excludeReaders();
  if (!alone) {
    sampler.loseReading(reading);
  } else if (whole && incident.isWherePhpIs()) {
    const std::string name = incident.markerName();
    const agent::FunctionText marker{.name = name, .file = incident.kind};
    sampler.putReading(reading, sampler.liveFrames(&marker));
  } else {
    sampler.putReading(reading, incident.frames(sampler.functionSink()));
  }
}

void countWithStack(Sampler& sampler, ErrorTally::Site& site, const Incident& incident) {
  if (const std::uint32_t weight = sampler.errors().count(site); weight > 0) {
    putStack(sampler, {ring::Reading::kErrors, 1, weight}, incident, true);
  }
}

}  // namespace

bool ErrorWatch::countQuickly(Sampler& sampler, zend_object& exception) noexcept {
  const zend_execute_data* frame = innermostUserFrame();
  ErrorTally* tally = sampler.errorsIfAny();
  ErrorTally::Site* site =
      frame != nullptr && tally != nullptr ? tally->find(keyOfThrow(*frame, exception)) : nullptr;
  if (site == nullptr || !isFamiliar(*site, frame) || hasEscaped()) {
    return false;
  }
  if (markOf(exception) == 0) {
    if (!tally->countQuickly(*site)) {
      return false;
    }
    mark(exception, site->serial);
  }
  lastThrown_ = markOf(exception);
  return true;
}

bool ErrorWatch::countQuickly(Sampler& sampler, int level, const zend_string& file,
                              std::uint32_t line) noexcept {
  ErrorTally* tally = sampler.errorsIfAny();
  ErrorTally::Site* site =
      tally != nullptr ? tally->find(keyOfDiagnostic(level, ZSTR_H(&file), line)) : nullptr;
  return site != nullptr && site->visits >= kFewVisits && tally->countQuickly(*site);
}

void ErrorWatch::onThrow(Sampler& sampler, zend_object& exception) {
  confirmEscape(sampler);
  const Incident incident = Incident::ofThrow(exception);
  ErrorTally::Site& site = siteOf(sampler, incident);
  const bool familiar = isFamiliar(site, incident.frame);
  ++site.visits;
  site.frame = addressOf(incident.frame);
  const bool isNew = markOf(exception) == 0;
  if (isNew) {
    mark(exception, site.serial);
    countWithStack(sampler, site, incident);
  }
  lastThrown_ = markOf(exception);
  // The stack that was sent for this site is that of an earlier exception.
  if (Suspect& present = suspect(sampler); isNew && present.site == site.serial) {
    present.site = 0;
  }
  if (familiar) {
    return;
  }
  const Catcher catcher = catcherOf(exception);
  const Rank rank = consider(sampler, catcher);
  if (rank != Rank::kNone && (isNew || !suspectSite(sampler, lastThrown_))) {
    // The last before it becomes familiar would stand for all that follow.
    suspect_.site = isFamiliar(site, incident.frame) ? 0 : lastThrown_;
    putStack(sampler, {ring::Reading::kFailure}, incident,
             (catcher.frame == nullptr || catcher.catchesAll) && ++suspect_.stacks <= kMostStacks);
  }
}

bool ErrorWatch::suspectSite(Sampler& sampler, std::uint32_t serial) {
  const ErrorTally::Site* site = sampler.errors().find(serial);
  if (site != nullptr && std::exchange(suspect(sampler).site, serial) != serial) {
    sampler.putFailure(site->names);
  }
  return site != nullptr;
}

ErrorWatch::Suspect& ErrorWatch::suspect(const Sampler& sampler) noexcept {
  if (suspect_.span != sampler.spanNumber()) {
    suspect_ = {sampler.spanNumber()};
  }
  return suspect_;
}

// Libraries throw and catch all the time, also while they render an error page. So the cause is
// the last exception that went as far as a clause for all, outside the handling of an earlier one.
ErrorWatch::Rank ErrorWatch::consider(Sampler& sampler, const Catcher& catcher) {
  Rank rank = Rank::kCaughtWithAll;
  if (catcher.frame == nullptr) {
    escaping_ = lastThrown_;
    escapesAt_ = catcher.lastPosition;
  } else if (lastPositionOf(*catcher.frame) == escapesAt_) {
    onReplaced();  // as by a `finally`
  }
  if (catcher.frame != nullptr && !catcher.catchesAll) {
    CallState* state = callState();
    rank = state != nullptr && state->ownCode.has(*catcher.frame) ? Rank::kCaughtByOwnCode
                                                                  : Rank::kNone;
  }
  // A job has no status by which its clause could be told.
  if (catcher.frame != nullptr && !catcher.answersWithFailure && !sampler.work().method.empty()) {
    rank = std::min(rank, Rank::kGotOver);
  }
  Suspect& present = suspect(sampler);
  const bool outranks = catcher.isInHandler ? rank > present.rank : rank >= present.rank;
  return outranks ? present.rank = rank : Rank::kNone;
}

// PHP does not tell when it gives an exception to the program's handler, and built-in code may
// swallow one on its way. But it notes each position that an exception leaves.
void ErrorWatch::confirmEscape(Sampler& sampler) {
  if (hasEscaped()) {
    onUncaught(sampler);
  }
}

bool ErrorWatch::onUncaught(Sampler& sampler) {
  if (hasEscaped()) {
    lastThrown_ = escaping_;  // a `finally` or a destructor may have thrown others since
  }
  escapesAt_ = nullptr;
  const std::uint32_t thrown = std::exchange(lastThrown_, 0);
  if (thrown == 0) {
    return false;
  }
  if (const ErrorTally::Site* site = sampler.errors().find(thrown)) {
    sampler.errors().countUncaught(site->names);
  }
  if (ending_ == Outcome::kOk) {
    suspectSite(sampler, thrown);
  }
  end(sampler, Outcome::kError);
  return true;
}

void ErrorWatch::onDiagnostic(Sampler& sampler, const Incident& incident) {
  ErrorTally::Site& site = siteOf(sampler, incident);
  ++site.visits;
  countWithStack(sampler, site, incident);
  if (incident.ending == Outcome::kOk) {
    return;
  }
  confirmEscape(sampler);
  if (ending_ == Outcome::kOk) {
    putStack(sampler, {ring::Reading::kFailure}, incident, true);
  }
  const auto level = static_cast<int>(incident.type);
  if ((level & (E_USER_ERROR | E_RECOVERABLE_ERROR) & EG(user_error_handler_error_reporting)) !=
          0 &&
      Z_TYPE(EG(user_error_handler)) != IS_UNDEF) {
    mayBeFatal_ = true;
    suspect(sampler).site = site.serial;
    suspect_.rank = std::max(suspect_.rank, Rank::kCaughtByOwnCode);
  } else {
    sampler.errors().countUncaught(site.names);
    end(sampler, incident.ending);
  }
}

// What goes wrong afterwards, as in a shutdown function, is not the cause.
void ErrorWatch::end(Sampler& sampler, Outcome ending) {
  suspect(sampler).rank = Rank::kCertain;
  ending_ = ending_ == Outcome::kOk ? ending : ending_;
  sampler.countAsRequest();
}

void ErrorWatch::blame(Sampler& sampler, const zend_object& exception) {
  if (!suspectSite(sampler, markOf(exception))) {
    putStack(sampler, {ring::Reading::kFailure}, Incident::ofObject(exception), false);
  }
}

void ErrorWatch::onFailureSet(Sampler& sampler) {
  const std::optional<const zend_object*> handled = exceptionBeingHandled();
  if (!handled || suspect(sampler).rank >= Rank::kAnswered) {
    return;
  }
  if (*handled != nullptr && markOf(**handled) != 0) {
    blame(sampler, **handled);
  }
  suspect_.rank = Rank::kAnswered;
}

void ErrorWatch::onStatusSent(Sampler& sampler, std::uint32_t status) noexcept {
  if (status < 500) {
    return;
  }
  if (suspect(sampler).rank == Rank::kGotOver) {
    sampler.putReading({ring::Reading::kFailure}, {});
    suspect_.site = 0;
  }
  suspect_.rank = std::max(suspect_.rank, Rank::kAnswered);
}

void ErrorWatch::stopRequest(Sampler& sampler) {
  constexpr int kStatusOfAFatalError = 255;
  confirmEscape(sampler);
  if (mayBeFatal_ && EG(exit_status) == kStatusOfAFatalError) {
    end(sampler, Outcome::kError);
  }
  // Without any output, the headers go out later still.
  if (suspect(sampler).rank == Rank::kGotOver) {
    onStatusSent(sampler, statusToBeSent());
  }
}

}  // namespace hotframe::php
