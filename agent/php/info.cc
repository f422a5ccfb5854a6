#include "agent/php/info.h"

#include <php_ini.h>
#include <ext/standard/info.h>

#include <system_error>
#include <vector>

#include "agent/core/agent.h"
#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

using namespace std::chrono_literals;
using Rows = std::vector<std::pair<const char*, std::string>>;

std::string spelled(agent::Nanos time) {
  return time % 1ms == 0ns ? std::to_string(time / 1ms) + "ms" : std::to_string(time / 1us) + "us";
}

Rows describe(RequestLife& life) {
  const Configuration& configuration = life.configuration();
  const agent::Settings& settings = configuration.settings();
  Rows rows{{"Version", HOTFRAME_VERSION}};
  const agent::Sampler* sampler = life.sampler();
  if (sampler == nullptr) {
    const std::string& cause = settings.interval == 0ns ? configuration.problem() : life.failure();
    rows.emplace_back("Sampling",
                      "off: " + (cause.empty() ? "PERF_INTERVAL is unset or off" : cause));
    return rows;
  }

  const agent::Collector::Status status = sampler->agent().collector().status();
  rows.emplace_back("Sampling", status.interval == 0ns ? "paused" : "on");
  std::string interval = spelled(settings.interval);
  if (status.interval > settings.interval) {
    interval += ", lengthened to " + spelled(status.interval) + " by PERF_BUDGET";
  }
  rows.emplace_back("Interval", interval);
  const agent::CpuTimer* timer = sampler->thread().cpuTimer();
  const std::string cause = life.failure().empty() ? "the application uses SIGURG" : life.failure();
  if (timer == nullptr) {
    rows.emplace_back("Exact lines", "off: " + cause);
  } else if (timer->resolution() > settings.interval) {
    rows.emplace_back("Exact lines", "on, but only every " + spelled(timer->resolution()) +
                                         " of CPU time, since perf_event is not allowed");
  } else {
    rows.emplace_back("Exact lines", "on");
  }
  if (settings.native) {
    rows.emplace_back("Native samples", timer != nullptr ? "on" : "off: " + cause);
  }
  rows.emplace_back("Memory sampling", life.memory().describe());
  if (const std::string_view reason = reasonNotToInterrupt(); !reason.empty()) {
    rows.emplace_back("Engine fault", reason);
  }
  rows.emplace_back("Socket", settings.socket);
  const std::string error = std::generic_category().message(status.connectError);
  rows.emplace_back("Daemon", status.connected           ? "connected"
                              : status.connectError != 0 ? "not connected: " + error
                                                         : "connecting");
  const std::string& service = settings.grouping.service;
  rows.emplace_back("Service", service.empty() ? "the script's name" : service);
  rows.emplace_back("Time sent",
                    spelled(std::chrono::floor<std::chrono::milliseconds>(status.sent)));
  return rows;
}

}  // namespace

void printInfo(zend_module_entry* module) {
  // Not a local, because writing to a client that has gone leaves by longjmp.
  static thread_local Rows rows;
  try {
    rows = describe(currentThread());
  } catch (const std::bad_alloc&) {
    rows.clear();
  }
  php_info_print_table_start();
  for (const auto& [name, value] : rows) {
    php_info_print_table_row(2, name, value.c_str());
  }
  php_info_print_table_end();
  display_ini_entries(module);
}

}  // namespace hotframe::php
