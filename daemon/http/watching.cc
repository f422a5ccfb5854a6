#include "daemon/http/watching.h"

#include <fmt/core.h>

#include "daemon/profile/method.h"
#include "daemon/query/queries.h"
#include "daemon/query/selection.h"
#include "daemon/store/profile_source.h"
#include "daemon/store/recording.h"
#include "daemon/text/quantity.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;

WatchOrder parseOrder(const Parameters& parameters) {
  for (const auto* name : {"service", "route", "id"}) {
    if (const auto text = parameters.get(name);
        text && (text->empty() || text->size() > wire::kMaxValueBytes)) {
      throw UsageError(fmt::format("--{}: give 1 to {} bytes", name, wire::kMaxValueBytes));
    }
  }
  WatchOrder order{{.service = parameters.get("service"), .route = parameters.get("route")},
                   parameters.get("id").value_or(""),
                   parameters.parse("count", parseCount).value_or(parameters.has("id") ? 1 : 10),
                   parameters.parse("for", parseDuration).value_or(1min)};
  if (order.count == 0 || order.count > WatchOrder::kMaxCount) {
    throw UsageError(fmt::format("--count: give a number from 1 to {}", WatchOrder::kMaxCount));
  }
  if (order.length == 0s || order.length > WatchOrder::kLongest) {
    throw UsageError("--for: give a time above 0, and up to 1h");
  }
  return order;
}

std::uint64_t numberOfWatch(const Parameters& parameters) {
  return parameters.parse("watch", parseCount).value_or(0);
}

// After its end a watch is closed, unless a request that began in its time is still under way. An
// agent sends all that it has before it says what it is doing.
WatchProgress settled(Ingest& ingest, const WatchProgress& watch) {
  if (!watch.isOn || !watch.ended) {
    return watch;
  }
  const auto asked = std::chrono::system_clock::now();
  const auto processes = ingest.inspect(std::nullopt, Inspected::kLeaves);
  const auto answered = std::chrono::system_clock::now();
  const auto isAwaited = [&, ended = *watch.ended](const ThreadReport& thread) {
    Context context{thread.service, thread.route};
    setMethod(context, thread.method);
    return !thread.requestId.empty() && answered - thread.age >= watch.began &&
           asked - thread.age <= ended && watch.selector.matches(context);
  };
  const bool waits = std::ranges::any_of(processes, [&](const ProcessReport& process) {
    return process.threads && std::ranges::any_of(*process.threads, isAwaited);
  });
  return waits ? ingest.watchProgress(watch.number) : ingest.endWatch(watch.number);
}

WatchAnswer presentProgress(const WatchProgress& progress) {
  std::string note = progress.isFull ? "the watch has ended early, since it is too large" : "";
  if (!progress.isOn && progress.coarse > 0) {
    note = joinNotes(note, counted(progress.coarse, "request") +
                               " had only the usual interval: the agent is of an earlier release, "
                               "or had only just started");
  }
  return {{false, note}, progress.number, progress.isOn, progress.taken, progress.wanted};
}

}  // namespace

WatchAnswer beginWatch(const Host& host, const Parameters& parameters) {
  auto answer = presentProgress(host.ingest.beginWatch(parseOrder(parameters)));
  if (host.ingest.status().agents.empty()) {
    answer.note = "no process is connected yet, and a watch reaches only those of this host";
  } else if (!host.pauses.current().empty()) {
    answer.note = "paused services are not watched: see \"hotframe status\"";
  }
  return answer;
}

WatchAnswer endWatch(const Host& host, const Parameters& parameters) {
  return presentProgress(settled(host.ingest, host.ingest.endWatch(numberOfWatch(parameters))));
}

WatchAnswer watchProgress(const Host& host, const Parameters& parameters) {
  return presentProgress(
      settled(host.ingest, host.ingest.watchProgress(numberOfWatch(parameters))));
}

RequestsAnswer watchedRequests(const Host& host, const Parameters& parameters) {
  auto profile = host.ingest.watchedProfile(numberOfWatch(parameters));
  return profile.records.requests.empty()
             ? RequestsAnswer{}
             : requests(ProfileSource(std::move(profile)), {{"limit", "0"}});
}

std::string watchedRecording(const Host& host, const Parameters& parameters) {
  return encodeRecording(host.ingest.watchedProfile(numberOfWatch(parameters)));
}

}  // namespace hotframe
