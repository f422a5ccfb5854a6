// An exact sampler for tests: a wall-clock signal on the PHP thread reads the stack on the spot.
// That cuts system calls short, so it is no profiler to use. It shares no code with the agent.
//
//   reference_start(string $file, int $microseconds)  appends a line per sample: names, leaf first
//   reference_stop()                                  stops all samplers

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <tuple>
#include <vector>

#include "stack_line.h"

namespace {

using namespace reference;

struct Sampler {
  timer_t timer;
  int file;
};
std::vector<Sampler> samplers;

void onSignal(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const int savedErrno = errno;
  addLiveStack();
  const std::string_view text = line.take();
  std::ignore = write(info->si_value.sival_int, text.data(), text.size());
  errno = savedErrno;
}

void ZEND_FASTCALL zif_reference_start(zend_execute_data* execute_data, zval* /*result*/) {
  zend_string* path = nullptr;
  zend_long microseconds = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "Pl", &path, &microseconds) == FAILURE) {
    return;
  }
  if (samplers.empty()) {
    markEngineWork();
  }
  struct sigaction action {};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN + 8;
  event.sigev_value.sival_int = open(ZSTR_VAL(path), O_WRONLY | O_CREAT | O_APPEND, 0644);
  event._sigev_un._tid = gettid();
  const timespec interval{microseconds / 1000000, microseconds % 1000000 * 1000};
  const itimerspec schedule{interval, interval};
  timer_t timer{};
  if (event.sigev_value.sival_int < 0 || sigaction(event.sigev_signo, &action, nullptr) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
      timer_settime(timer, 0, &schedule, nullptr) != 0) {
    zend_throw_error(nullptr, "cannot start the reference sampler: %s", strerror(errno));
  }
  samplers.push_back({timer, event.sigev_value.sival_int});
}

void ZEND_FASTCALL zif_reference_stop(zend_execute_data* /*call*/, zval* /*result*/) {
  for (const Sampler& sampler : samplers) {
    timer_delete(sampler.timer);
    close(sampler.file);
  }
  if (!samplers.empty()) {
    stopMarkingEngineWork();
  }
  samplers.clear();
}

// clang-format off
ZEND_BEGIN_ARG_INFO_EX(kFileAndInterval, 0, 0, 2)
  ZEND_ARG_INFO(0, file)
  ZEND_ARG_INFO(0, microseconds)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(kNoArguments, 0, 0, 0)
ZEND_END_ARG_INFO()

const zend_function_entry kFunctions[] = {
  ZEND_FE(reference_start, kFileAndInterval)
  ZEND_FE(reference_stop, kNoArguments)
  ZEND_FE_END
};

zend_module_entry entry = {
  STANDARD_MODULE_HEADER, "reference", kFunctions, nullptr, nullptr, nullptr, nullptr, nullptr,
  HOTFRAME_VERSION, STANDARD_MODULE_PROPERTIES
};
// clang-format on

}  // namespace

extern "C" zend_module_entry* get_module() { return &entry; }
