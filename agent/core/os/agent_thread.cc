#include "agent/core/os/agent_thread.h"

#include <csignal>
#include <system_error>

namespace hotframe::agent {
namespace {

// One such variable makes glibc give every thread all of the library's thread-local storage as the
// thread starts. Otherwise a thread's first exception would allocate it, and abort the process if
// there were no memory, which is when exceptions are thrown.
#ifdef __GLIBC__
[[gnu::tls_model("initial-exec")]]
#endif
constinit thread_local bool onAgentThread = false;

}  // namespace

bool AgentThread::isCurrent() noexcept { return onAgentThread; }

AgentThread::AgentThread(const char* name, std::function<void()> body)
    : name_(name), body_(std::move(body)) {
  // The default follows `ulimit -s`, which some PHP hosts raise to gigabytes.
  constexpr std::size_t kStackBytes = std::size_t{256} << 10;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);

  // The mask is inherited, so there is no moment at which the new thread takes signals.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const auto enter = [](void* self) -> void* {
    onAgentThread = true;
    // From another thread this would go through /proc.
    pthread_setname_np(pthread_self(), static_cast<AgentThread*>(self)->name_);
    static_cast<AgentThread*>(self)->body_();
    return nullptr;
  };
  const int error = pthread_create(&thread_, &attributes, enter, this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }
  pthread_getcpuclockid(thread_, &cpuClock_);
}

AgentThread::~AgentThread() {
  if (!joined_) {
    pthread_join(thread_, nullptr);
  }
}

bool AgentThread::join(Nanos patience) noexcept {
  const timespec deadline = toTimespec(readClock(CLOCK_REALTIME) + patience);
  joined_ = joined_ || pthread_timedjoin_np(thread_, nullptr, &deadline) == 0;
  return joined_;
}

}  // namespace hotframe::agent
