// Counts one PHP thread's exceptions and diagnostics, and keeps track of which of them would be to
// blame if its request or job failed.
//
// A fatal error or an uncaught exception is always to blame. Among caught exceptions, it blames:
// 1. The one whose catch clause was running when a status of 500 or more was set.
// 2. Otherwise the last that a clause for Throwable, Exception or Error caught, as frameworks do.
// 3. Otherwise the last that the application's own code caught by its class.
// In a web request, 2 and 3 count only if the clause uses the exception for its response, or names
// a 5xx status. An exception that is thrown while another is being handled does not replace it.
#pragma once

#include "agent/core/sampler.h"
#include "agent/php/errors/catcher.h"
#include "agent/php/errors/incident.h"

namespace hotframe::php {

// In MINIT and MSHUTDOWN.
void watchErrors() noexcept;
void stopWatchingErrors() noexcept;

class ErrorWatch {
 public:
  // True if that was all there is to do, as it is in a loop that keeps raising errors.
  bool countQuickly(agent::Sampler& sampler, zend_object& exception) noexcept;
  static bool countQuickly(agent::Sampler& sampler, int level, const zend_string& file,
                           std::uint32_t line) noexcept;
  void onThrow(agent::Sampler& sampler, zend_object& exception);
  // The exception that was on its way has given way to another.
  void onReplaced() noexcept { escapesAt_ = nullptr; }
  void onDiagnostic(agent::Sampler& sampler, const Incident& incident);
  // PHP is reporting an exception. False if it has not been thrown by any code, as when the script
  // itself cannot be compiled.
  bool onUncaught(agent::Sampler& sampler);
  // The program says that its job has failed of this.
  void blame(agent::Sampler& sampler, const zend_object& exception);
  // The program has set a status of 500 or more. A `catch` clause that does so names the cause.
  void onFailureSet(agent::Sampler& sampler);
  bool hasThrown() const noexcept { return lastThrown_ != 0; }
  // An error page is out, and what is caught from now on is not its cause.
  void onStatusSent(agent::Sampler& sampler, std::uint32_t status) noexcept;
  // Before the request's code is freed.
  void stopRequest(agent::Sampler& sampler);

  Outcome ending() const noexcept { return ending_; }

 private:
  // How likely it is to be the cause.
  enum class Rank : std::uint8_t {
    kNone,
    kGotOver,  // unless its clause turns out to set the status
    kCaughtByOwnCode,
    kCaughtWithAll,
    kAnswered,
    kCertain
  };
  struct Suspect {
    std::uint64_t span = 0;
    Rank rank = Rank::kNone;
    std::uint32_t site = 0;  // 0 unless what was sent stands for its latest exception
    std::uint32_t stacks = 0;
  };

  Suspect& suspect(const agent::Sampler& sampler) noexcept;
  // Its rank, if it is to be the suspect from now on.
  Rank consider(agent::Sampler& sampler, const Catcher& catcher);
  // For an exception whose stack is gone: the site that threw it first, unless that is the suspect.
  bool suspectSite(agent::Sampler& sampler, std::uint32_t serial);
  bool hasEscaped() const noexcept {
    return escapesAt_ != nullptr && escapesAt_ == EG(opline_before_exception);
  }
  void confirmEscape(agent::Sampler& sampler);
  void end(agent::Sampler& sampler, Outcome ending);

  Suspect suspect_;
  std::uint32_t lastThrown_ = 0;  // the serial number of the site that first threw it
  // An exception that no clause was going to catch, and where it would leave the last frame.
  std::uint32_t escaping_ = 0;
  const zend_op* escapesAt_ = nullptr;
  bool mayBeFatal_ = false;  // unless the program's error handler has taken it
  Outcome ending_ = Outcome::kOk;
};

}  // namespace hotframe::php
