#include "agent/core/agent.h"

#include <sys/random.h>

namespace hotframe::agent {
namespace {

Hello newHello(const Settings& settings, Runtime runtime) {
  // The time stays in place if the kernel has no randomness to give, as early in a boot.
  auto id = static_cast<std::uint64_t>(readClock(CLOCK_REALTIME).count());
  std::ignore = getrandom(&id, sizeof id, GRND_NONBLOCK);
  return {.agentId = id, .runtime = std::move(runtime), .interval = settings.interval};
}

}  // namespace

Agent::Agent(const Settings& settings, const Hello& hello)
    : ticker_(monitor_, settings.interval), collector_(monitor_, ticker_, settings, hello) {}

std::shared_ptr<Agent> Agent::start(const Settings& settings, Runtime runtime) {
  const auto end = [](Agent* agent) {
    // A collector that hangs, say on a dead network file system, keeps its memory.
    if (agent->collector_.stop()) {
      delete agent;
    }
  };
  return {new Agent(settings, newHello(settings, std::move(runtime))), end};
}

bool Agent::refuse(const Settings& settings, Runtime runtime, std::string reason) {
  DaemonLink link(settings.socket);
  if (settings.interval != Nanos{} && link.connect() == 0) {
    Hello hello = newHello(settings, std::move(runtime));
    hello.refusal = std::move(reason);
    appendHello(hello, link.unsent());
    appendGoodbye(link.unsent());
    link.send();
  }
  return link.connected();
}

}  // namespace hotframe::agent
