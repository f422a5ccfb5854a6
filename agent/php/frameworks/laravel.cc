// Laravel's routes and queue jobs. Its dispatcher calls class_implements() with the class of every
// event, just before the listeners run.

#include <algorithm>

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"

namespace hotframe::php::laravel {
namespace {

constexpr std::string_view kWorker = R"(Illuminate\Queue\Worker)";
constexpr std::string_view kJob = R"(Illuminate\Queue\Jobs\Job)";
// From the dispatcher's innermost frame to the code that has raised the event.
constexpr int kDispatchDepth = 8;

std::string_view eventOf(LiveFrame call) {
  return call.caller().is(R"(Illuminate\Events\Dispatcher)", "addInterfaceListeners")
             ? call.argument(0).text()
             : "";
}

void onWebEvent(LiveFrame call) noexcept {
  if (eventOf(call) != R"(Illuminate\Routing\Events\RouteMatched)" || !awaitsRoute()) {
    return;
  }
  const Value route =
      call.nearest(R"(Illuminate\Routing\Router)", kDispatchDepth).variable("route");
  const std::string_view uri = route.property("uri").text();
  // The route that answers OPTIONS is made from the client's path, and has no router.
  if (!uri.empty() && route.property("router").exists() && !route.property("isFallback").isTrue()) {
    offerRoute({uri.starts_with('/') ? "" : "/", uri});
  }
}

void onQueueEvent(LiveFrame call) noexcept {
  constexpr std::string_view kNamespace = R"(Illuminate\Queue\Events\)";
  Jobs& jobs = currentThread().jobs();
  jobs.wakeIfWorkerHasLeft();
  std::string_view event = eventOf(call);
  if (!event.starts_with(kNamespace)) {
    return;
  }
  event.remove_prefix(kNamespace.size());
  if (event == "JobFailed") {
    if (call.nearest(kJob, kDispatchDepth).self().object() == jobs.announced) {
      jobs.fail();
    }
    return;
  }
  // The `sync` queue raises the same events, in the middle of a command or of another job.
  const LiveFrame worker = call.nearest(kWorker, kDispatchDepth);
  if (!worker) {
    return;
  }
  if (event == "JobProcessing") {
    jobs.wake();
    jobs.announced = worker.variable("job").object();
  } else if (event == "JobProcessed" || event == "JobExceptionOccurred") {
    jobs.announced = nullptr;
    if (jobs.isRunning(&kWorker)) {
      if (event != "JobProcessed") {
        jobs.fail();
      }
      jobs.end();
    }
  } else if (event == "Looping") {
    jobs.wait(worker.caller());
  } else if (event == "WorkerStopping") {
    jobs.wake();
  }
}

// A job may give itself any name to display. Listeners and mail give the class that they stand for.
bool looksLikeClass(std::string_view name) {
  const auto belongs = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '\\';
  };
  return name.find('\\') != name.npos && std::ranges::all_of(name, belongs);
}

// The worker decodes the payload before it runs anything of the job.
void onPayload(LiveFrame call, const zval* result) noexcept {
  Jobs& jobs = currentThread().jobs();
  if (jobs.announced == nullptr || jobs.isRunning(&kWorker) ||
      call.caller().method() != "payload" || call.caller().self().object() != jobs.announced) {
    return;
  }
  const Value payload(result);
  for (const std::string_view name :
       {looksLikeClass(payload["displayName"].text()) ? payload["displayName"].text() : "",
        payload["data"]["commandName"].text(), payload["job"].text(),
        classNameOf(*call.caller().self().object())}) {
    if (!name.empty()) {
      jobs.begin(name, &kWorker);
      return;
    }
  }
}

// These start other processes, and sleep in between.
bool isSupervisor(LiveFrame frame) {
  return frame.is(R"(Laravel\Horizon\MasterSupervisor)", "monitor") ||
         frame.is(R"(Laravel\Horizon\Supervisor)", "monitor") ||
         frame.className() == R"(Illuminate\Console\Scheduling\ScheduleWorkCommand)";
}

// After --rest, in maintenance mode and with --once, the worker sleeps outside the events above.
void beforeSleep(LiveFrame call) noexcept {
  if (call.caller().is(kWorker, "sleep") || isSupervisor(call.caller())) {
    currentThread().jobs().wait(call.caller().caller());
  }
}

void afterSleep(LiveFrame call, const zval* /*result*/) noexcept {
  if (isSupervisor(call.caller()) || call.caller().caller().is(kWorker, "runNextJob")) {
    currentThread().jobs().wake();
  }
}

}  // namespace

void watchRoutes() noexcept { lookBefore<onWebEvent>("class_implements"); }

void watchQueue() noexcept {
  lookBefore<onQueueEvent>("class_implements");
  lookAfter<onPayload>("json_decode");
  lookBefore<beforeSleep, 1>("sleep");
  lookBefore<beforeSleep, 2>("usleep");
  lookAfter<afterSleep, 1>("sleep");
  lookAfter<afterSleep, 2>("usleep");
}

}  // namespace hotframe::php::laravel
