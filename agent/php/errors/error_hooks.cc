// Where PHP tells of exceptions and diagnostics.
#include "agent/core/os/kept_errno.h"
#include "agent/php/errors/error_watch.h"
#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "agent/php/web_request.h"

// After PHP's own headers.
#include <zend_exceptions.h>
#include <zend_observer.h>

namespace hotframe::php {
namespace {

decltype(zend_throw_exception_hook) earlierThrowHook;
decltype(zend_class_entry::create_object) plainCreate;
// An observer cannot be removed, and other modules may have something to say as PHP shuts down.
bool isWatching = false;

// An error counts also if a worker has it while it waits for a job.
template <typename Action>
[[gnu::noinline]] void withErrorWatch(const Action& action) noexcept {
  const agent::KeptErrno kept;
  RequestLife& life = currentThread();
  life.jobs().wake();
  life.withSampler([&](agent::Sampler& sampler) { action(life.errors(), sampler); });
}

// It may get no object, or the one with which PHP unwinds a fiber.
[[gnu::always_inline]] inline void countThrow(zend_object* exception) {
  RequestLife& life = currentThread();
  if (exception != nullptr) {
    agent::Sampler* sampler = life.sampler();
    if ((sampler != nullptr ? !life.errors().countQuickly(*sampler, *exception)
                            : life.jobs().isWaiting()) &&
        instanceof_function(exception->ce, zend_ce_throwable)) {
      withErrorWatch([&](ErrorWatch& watch, auto& active) { watch.onThrow(active, *exception); });
    }
    if (life.jobs().isRunningAny()) {
      symfony::exceptionThrown(*exception);
    }
  }
}

void onThrow(zend_object* exception) {
  countThrow(exception);
  if (earlierThrowHook != nullptr) {
    earlierThrowHook(exception);
  }
}

// PHP does not call its hook for an exception that is thrown while another is on its way. Only
// built-in code runs then, and that makes an exception only to throw it. After `exit` it is
// dropped.
zend_object* createException(zend_class_entry* type) {
  zend_object* exception = plainCreate(type);
  if (EG(exception) != nullptr && !zend_is_unwind_exit(EG(exception))) [[unlikely]] {
    currentThread().errors().onReplaced();
    countThrow(exception);
  }
  return exception;
}

// Later classes inherit it.
void replaceCreation(decltype(plainCreate) present, decltype(plainCreate) wanted) {
  ZEND_HASH_FOREACH_PTR(CG(class_table), void* entry) {
    auto* type = static_cast<zend_class_entry*>(entry);
    if (type->create_object == present) {
      type->create_object = wanted;
    }
  }
  ZEND_HASH_FOREACH_END();
}

void afterHeader(LiveFrame /*call*/, const zval* /*result*/) noexcept {
  if (RequestLife& life = currentThread(); life.errors().hasThrown() && statusToBeSent() >= 500) {
    life.withSampler([&](agent::Sampler& sampler) { life.errors().onFailureSet(sampler); });
  }
}

// Only the report of an exception has this flag. That of a syntax error lacks the word.
bool reportsException(int type, std::string_view message) {
  return (type & E_DONT_BAIL) != 0 &&
         ((type & (E_PARSE | E_COMPILE_ERROR)) != 0 || message.starts_with("Uncaught "));
}

void onDiagnostic(int type, zend_string* file, std::uint32_t line, zend_string* message) {
  if (!isWatching) {
    return;
  }
  RequestLife& life = currentThread();
  if (agent::Sampler* active = life.sampler();
      active != nullptr ? file != nullptr && ErrorWatch::countQuickly(*active, type, *file, line)
                        : !life.jobs().isWaiting()) {
    return;
  }
  withErrorWatch([&](ErrorWatch& watch, agent::Sampler& sampler) {
    if (!reportsException(type, view(message)) || !watch.onUncaught(sampler)) {
      watch.onDiagnostic(sampler, Incident::ofDiagnostic(type & E_ALL, file, line, view(message)));
    }
  });
}

}  // namespace

void watchErrors() noexcept {
  isWatching = true;
  zend_observer_error_register(onDiagnostic);
  if (exceptionsAreAsExpected()) {
    installHook(zend_throw_exception_hook, onThrow, earlierThrowHook);
    plainCreate = zend_ce_exception->create_object;
    replaceCreation(plainCreate, createException);
    lookAfter<afterHeader, 0>("header");
    lookAfter<afterHeader, 1>("http_response_code");
  } else {
    logOnce("exceptions are not counted: this PHP lays them out in an unknown way");
  }
}

void stopWatchingErrors() noexcept {
  isWatching = false;
  replaceCreation(createException, plainCreate);
  removeHook(zend_throw_exception_hook, onThrow, earlierThrowHook);
}

}  // namespace hotframe::php
