// PHP's fibers. Each switch is a call of one of four methods, which returns when its caller runs
// again. A fiber observer would be told before the switch, on the wrong stack.

#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/servers/servers.h"

// After PHP's own headers.
#include <zend_exceptions.h>
#include <zend_fibers.h>

namespace hotframe::php {
namespace {

enum class Switch { kStart, kResume, kThrow, kSuspend };

template <Switch kSwitch>
zif_handler plainSwitch;

bool hasFinished(const zval& fiber) {
  return Z_TYPE(fiber) == IS_OBJECT &&
         reinterpret_cast<const zend_fiber*>(Z_OBJ(fiber))->context.status ==
             ZEND_FIBER_STATUS_DEAD;
}

template <Switch kSwitch>
void ZEND_FASTCALL onSwitch(zend_execute_data* frame, zval* result) {
  if (!isProfiled() || hasFinished(frame->This)) {
    plainSwitch<kSwitch>(frame, result);
    return;
  }
  Strands& strands = currentThread().strands();
  strands.leave(frame);
  if (kSwitch == Switch::kStart) {
    strands.spawn();
    strands.follow();
  }
  plainSwitch<kSwitch>(frame, result);
  // PHP is destroying the fiber, and will go back to whatever freed it with no further sign.
  if (EG(exception) != nullptr && zend_is_graceful_exit(EG(exception))) {
    strands.discard(frame);
    return;
  }
  if (hasFinished(frame->This)) {
    strands.release();
  }
  strands.enter(frame);
  strands.follow();
}

template <Switch kSwitch>
void wrapSwitch(std::string_view method) {
  wrapBuiltIn(method, onSwitch<kSwitch>, plainSwitch<kSwitch>);
}

}  // namespace

void watchFibers() noexcept {
  wrapSwitch<Switch::kStart>("fiber::start");
  wrapSwitch<Switch::kResume>("fiber::resume");
  wrapSwitch<Switch::kThrow>("fiber::throw");
  wrapSwitch<Switch::kSuspend>("fiber::suspend");
}

}  // namespace hotframe::php
