// An exact sampler for tests: a wall-clock signal on the PHP thread reads the stack on the spot.
// That cuts system calls short, so it is no profiler to use. It shares no code with the agent.
//
//   reference_start(string $file, int $microseconds)  appends a line per sample: the innermost line
//                                                     of PHP, its function, and names, leaf first
//   reference_stop()                                  stops all samplers

#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <tuple>
#include <vector>

#include "stack_line.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

namespace {

using namespace reference;

struct Sampler {
  timer_t timer;
  int file;
};
std::vector<Sampler> samplers;

#ifdef __aarch64__
constexpr int kOplineRegister = 28;
std::uintptr_t oplineRegisterOf(const ucontext_t& c) { return c.uc_mcontext.regs[28]; }
#else
constexpr int kOplineRegister = 15;
std::uintptr_t oplineRegisterOf(const ucontext_t& c) { return c.uc_mcontext.gregs[REG_R15]; }
#endif

struct Search {
  const zend_op_array& code;
  const zend_op* opline = nullptr;

  bool finds(std::uintptr_t address) {
    const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(code.opcodes);
    if (offset < code.last * sizeof(zend_op) && offset % sizeof(zend_op) == 0) {
      opline = reinterpret_cast<const zend_op*>(address);
    }
    return opline != nullptr;
  }
};

// The interpreter has its position in a register. Where a function that it called has reused that,
// the unwind tables tell what it was. Only JIT code has none, which leaves the saved position.
std::uint32_t lineOf(const zend_execute_data* frame, const ucontext_t& context) {
  Search search{frame->func->op_array};
  if (frame == EG(current_execute_data) && !search.finds(oplineRegisterOf(context))) {
    _Unwind_Backtrace(
        [](_Unwind_Context* native, void* argument) {
          return static_cast<Search*>(argument)->finds(_Unwind_GetGR(native, kOplineRegister))
                     ? _URC_END_OF_STACK
                     : _URC_NO_REASON;
        },
        &search);
  }
  const bool found = search.opline || search.finds(reinterpret_cast<std::uintptr_t>(frame->opline));
  return found ? search.opline->lineno : 0;
}

void onSignal(int /*signal*/, siginfo_t* info, void* context) {
  // The thread was off its core. All samplers would now see the same moment.
  if (info->si_overrun > 0) {
    return;
  }
  const int savedErrno = errno;
  const zend_execute_data* frame = EG(current_execute_data);
  while (frame != nullptr && (frame->func == nullptr || !ZEND_USER_CODE(frame->func->type) ||
                              (frame->func->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) != 0)) {
    frame = frame->prev_execute_data;
  }
  if (frame != nullptr) {
    line.add(lineOf(frame, *static_cast<const ucontext_t*>(context)));
    line.add(" ");
    addFunction(*frame->func);
  } else {
    line.add("0 ;");
  }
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
  // The agent would otherwise find this handler's registers.
  sigfillset(&action.sa_mask);
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN + 8;
  event.sigev_value.sival_int = open(ZSTR_VAL(path), O_WRONLY | O_CREAT | O_APPEND, 0644);
  event.sigev_notify_thread_id = gettid();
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
