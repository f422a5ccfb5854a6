// curl and curl_multi. A handle's URL and method are noted as the program sets them, since after a
// redirect curl tells only those of the last request.

#include <algorithm>

#include "agent/core/calls/url_shape.h"
#include "agent/php/calls/call_hooks.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/question.h"
#include "agent/php/error_log.h"

namespace hotframe::php {
namespace {

// As in curl.h, which never changes a number.
enum CurlNumber : zend_long {
  kNoBody = 44,
  kUpload = 46,
  kPost = 47,
  kPut = 54,
  kHttpGet = 80,
  kUrl = 10002,
  kPostFields = 10015,
  kCustomRequest = 10036,
  kEffectiveUrl = 0x100001,
  kResponseCode = 0x200002,
  kTotalTime = 0x300003,
};

// A handle's `detail`.
enum CurlMethod : std::uint64_t { kByGet, kByPost, kByPut, kByHead };

zend_internal_function* curlGetInfo;
zend_class_entry* curlHandleClass;
std::atomic<zend_object_clone_obj_t> plainCurlClone;

Question infoOf(zend_object* handle, CurlNumber what) {
  return {curlGetInfo, handle, {zvalOf(what)}};
}

bool hasErrorStatus(zend_object* handle) {
  constexpr zend_long kFirstError = 400;
  return Call::numberOf(infoOf(handle, kResponseCode).answer()) >= kFirstError;
}

std::string requestOf(const Handle& handle) {
  constexpr std::array<std::string_view, 4> kMethods{"GET", "POST", "PUT", "HEAD"};
  return handle.url.request(handle.method.empty() ? kMethods[handle.detail % kMethods.size()]
                                                  : handle.method);
}

CallSite locateRequest(Call& call, const Handle& handle) {
  return call.locate({CallKind::kHttp, requestOf(handle), handle.url.server});
}

bool isLocalFile(const Handle& handle) { return handle.url.otherScheme == "FILE"; }

// At once, while the code that spells out its path is still running.
agent::UrlShape shapeOfUrl(const Call& call, std::string_view url) {
  return {url, &call.state().pathWords};
}

void noteOption(const Call& call, zend_long option, const zval& value) {
  constexpr std::size_t kLongestMethod = 32;
  const bool isOn = Z_TYPE(value) == IS_TRUE || Call::numberOf(value) != 0;
  switch (option) {
    case kUrl:
      call.handle().url =
          shapeOfUrl(call, Call::textOf(Z_TYPE(value) == IS_STRING
                                            ? value
                                            : infoOf(call.receiver(), kEffectiveUrl).answer()));
      break;
    case kCustomRequest:
      call.handle().method = Call::textOf(value).substr(0, kLongestMethod);
      break;
    case kPostFields:
      call.handle().detail = call.handle().detail == kByHead ? kByHead : kByPost;
      break;
    case kPost:
    case kPut:
    case kUpload:
      call.handle().detail = !isOn ? kByGet : option == kPost ? kByPost : kByPut;
      break;
    case kHttpGet:
      call.handle().detail = isOn ? kByGet : call.handle().detail;
      break;
    case kNoBody:
      if (isOn || call.handle().detail == kByHead) {
        call.handle().detail = isOn ? kByHead : kByGet;
      }
      break;
    default:
      break;
  }
}

void copyHandle(CallState& state, const zend_object* original, const zend_object* copy) {
  if (original != nullptr && copy != nullptr) {
    Handle handle = state.handles[original->handle];
    state.handles[copy->handle] = std::move(handle);
  }
}

zend_object* cloneCurlHandle(zend_object* original) {
  zend_object* copy = plainCurlClone.load()(original);
  try {
    if (CallState* state = callState()) {
      copyHandle(*state, original, copy);
    }
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
  return copy;
}

void onCurlInit(Call& call) {
  call.pass();
  if (const zend_object* made = call.resultObject()) {
    call.newHandle(made).url = shapeOfUrl(call, call.text(0));
    wrapObjectHandler(*made, &zend_object_handlers::clone_obj, cloneCurlHandle, plainCurlClone);
  }
}

void onCurlCopy(Call& call) {
  call.pass();
  copyHandle(call.state(), call.receiver(), call.resultObject());
}

void onCurlReset(Call& call) { call.newHandle(call.receiver()); }

void onCurlOption(Call& call) {
  call.pass();
  if (!call.failed()) {
    noteOption(call, call.number(0), call.argument(1));
  }
}

void onCurlOptions(Call& call) {
  call.pass();
  if (!call.threw() && Z_TYPE(call.argument(0)) == IS_ARRAY) {
    zend_ulong option = 0;
    zval* value = nullptr;
    ZEND_HASH_FOREACH_NUM_KEY_VAL(Z_ARR(call.argument(0)), option, value) {
      ZVAL_DEREF(value);
      noteOption(call, static_cast<zend_long>(option), *value);
    }
    ZEND_HASH_FOREACH_END();
  }
}

void onCurlExec(Call& call) {
  if (const Handle& handle = call.handle(); !isLocalFile(handle)) {
    const CallSite site = locateRequest(call, handle);
    agent::CallAmount amount = call.run(site);
    amount.failed = amount.failed || hasErrorStatus(call.receiver());
    Call::add(site, amount);
  }
}

// A transfer of a curl_multi counts when it starts. The time that the thread then spends in the
// multi handle's functions is divided between the transfers that are running.

Transfers& transfersOf(const Call& call) {
  return call.state().transfers[call.receiver() != nullptr ? call.receiver()->handle : 0];
}

// Null if it is gone.
zend_object* objectOf(const Transfer& transfer) {
  const zend_objects_store& objects = EG(objects_store);
  zend_object* object =
      transfer.handle < objects.top ? objects.object_buckets[transfer.handle] : nullptr;
  return object != nullptr && IS_OBJ_VALID(object) && object->ce == curlHandleClass ? object
                                                                                    : nullptr;
}

// Curl tells only how many are running. The clock of one that has ended stands still.
void findRunning(Transfers& transfers, std::size_t running) {
  const bool allRun = running >= transfers.open.size();
  for (Transfer& transfer : transfers.open) {
    if (allRun) {
      transfer.isRunning = true;
      continue;
    }
    const Question time = infoOf(objectOf(transfer), kTotalTime);
    const double age = Z_TYPE(time.answer()) == IS_DOUBLE ? Z_DVAL(time.answer()) : 0;
    transfer.isRunning = std::exchange(transfer.age, age) != age;
  }
}

void shareTime(Transfers& transfers) {
  const auto running = std::ranges::count_if(transfers.open, &Transfer::isRunning);
  const auto sharers = running > 0 ? running : std::ssize(transfers.open);
  const agent::Instant now = agent::Clock::now();
  for (const Transfer& transfer : transfers.open) {
    if (transfer.isCounted && (transfer.isRunning || running == 0)) {
      Call::add(transfer.site, {now, transfers.unshared / sharers, 0, false});
    }
  }
  transfers.unshared = {};
}

// `failure` is none if the program has not asked curl how it went.
void endTransfer(Transfers& transfers, std::uint32_t handle, std::optional<bool> failure) {
  const auto transfer = std::ranges::find(transfers.open, handle, &Transfer::handle);
  if (transfer == transfers.open.end()) {
    return;
  }
  if (transfers.unshared != agent::Nanos{}) {
    shareTime(transfers);
  }
  const bool hasNoAnswer = Call::numberOf(infoOf(objectOf(*transfer), kResponseCode).answer()) == 0;
  if (transfer->isCounted &&
      (failure.value_or(hasNoAnswer) || hasErrorStatus(objectOf(*transfer)))) {
    Call::add(transfer->site, {agent::Clock::now(), {}, 0, true});
  }
  transfers.open.erase(transfer);
}

// Samples show the oldest transfer that is running.
void waitForTransfers(Call& call) {
  const std::vector<Transfer>& open = transfersOf(call).open;
  const auto shown = std::ranges::find_if(open, &Transfer::isRunning);
  if (open.empty()) {
    call.pass();
    return;
  }
  const CallSite site = (shown != open.end() ? *shown : open.front()).site;
  const agent::Nanos time = call.run(site, 0).time;
  transfersOf(call).unshared += time;
}

void onMultiInit(Call& call) {
  call.pass();
  if (const zend_object* made = call.resultObject()) {
    call.state().transfers[made->handle] = {};
  }
}

void onMultiAdd(Call& call) {
  call.pass();
  if (Z_TYPE(call.result()) == IS_LONG && Z_LVAL(call.result()) == 0) {
    const zend_object* added = Z_OBJ(call.argument(0));
    if (const Handle& handle = call.handleOf(added); !isLocalFile(handle)) {
      transfersOf(call).open.push_back(
          {added->handle, locateRequest(call, handle), handle.url.server + requestOf(handle)});
    }
  }
}

void startTransfer(Call& call, Transfer& transfer) {
  // Its URL may have been set since it was added.
  const Handle& handle = call.state().handles[transfer.handle];
  const agent::CallRecorder* calls = Call::recorder();
  if (calls == nullptr || !calls->isValid(transfer.site) ||
      handle.url.server + requestOf(handle) != transfer.request) {
    transfer.site = locateRequest(call, handle);
  }
  transfer.isCounted = true;
  Call::add(transfer.site, {agent::Clock::now(), {}, 1, false});
}

void onMultiExec(Call& call) {
  for (Transfer& transfer : transfersOf(call).open) {
    if (!transfer.isCounted) {
      startTransfer(call, transfer);
    }
  }
  waitForTransfers(call);
  Transfers& transfers = transfersOf(call);
  findRunning(transfers, call.threw() ? transfers.open.size() : call.number(0));
  shareTime(transfers);
}

void onMultiInfo(Call& call) {
  call.pass();
  if (Z_TYPE(call.result()) == IS_ARRAY) {
    const zval* handle = zend_hash_str_find(Z_ARR(call.result()), ZEND_STRL("handle"));
    const zval* error = zend_hash_str_find(Z_ARR(call.result()), ZEND_STRL("result"));
    if (handle != nullptr && Z_TYPE_P(handle) == IS_OBJECT && error != nullptr) {
      endTransfer(transfersOf(call), Z_OBJ_HANDLE_P(handle), Call::numberOf(*error) != 0);
    }
  }
}

void onMultiRemove(Call& call) {
  if (Z_TYPE(call.argument(0)) == IS_OBJECT) {
    endTransfer(transfersOf(call), Z_OBJ_HANDLE(call.argument(0)), std::nullopt);
  }
}

void onMultiClose(Call& call) {
  for (Transfers& transfers = transfersOf(call); !transfers.open.empty();) {
    endTransfer(transfers, transfers.open.back().handle, std::nullopt);
  }
}

struct CurlFunction {
  const char* name;
  CallHooks::Watcher watcher;
};

constexpr auto kCurlFunctions = std::to_array<CurlFunction>({
    {"curl_init", onCurlInit},
    {"curl_copy_handle", onCurlCopy},
    {"curl_reset", onCurlReset},
    {"curl_setopt", onCurlOption},
    {"curl_setopt_array", onCurlOptions},
    {"curl_exec", onCurlExec},
    {"curl_multi_init", onMultiInit},
    {"curl_multi_add_handle", onMultiAdd},
    {"curl_multi_exec", onMultiExec},
    {"curl_multi_select", waitForTransfers},
    {"curl_multi_info_read", onMultiInfo},
    {"curl_multi_remove_handle", onMultiRemove},
    {"curl_multi_close", onMultiClose},
});

struct CurlCopy {
  zend_internal_function* original;
  const zend_internal_function* copy;
  zif_handler plain;  // the copy's, without the hook
};

std::array<CurlCopy, kCurlFunctions.size()> curlCopies;

}  // namespace

void watchCurl(CallHooks& hooks) {
  curlGetInfo = builtInFunction("curl_getinfo");
  curlHandleClass = builtInClass("curlhandle");
  plainCurlClone = nullptr;
  for (const auto& [name, watcher] : kCurlFunctions) {
    hooks.add(name, watcher);
  }
}

void watchCurlOfSwoole(CallHooks& hooks, const std::string& prefix) {
  for (std::size_t index = 0; const auto& [name, watcher] : kCurlFunctions) {
    const zend_internal_function* copy = builtInFunction(prefix + name);
    zend_internal_function* original = builtInFunction(name);
    if (copy != nullptr && original != nullptr) {
      curlCopies[index++] = {original, copy, copy->handler};
      hooks.add(*copy, watcher, {});
    }
  }
}

void followCurlOfSwoole() noexcept {
  for (const auto& [original, copy, plain] : curlCopies) {
    if (original == nullptr || original->handler != plain) {
      return;
    }
    original->handler = copy->handler;
  }
}

}  // namespace hotframe::php
