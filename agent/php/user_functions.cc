#include "agent/php/user_functions.h"

#include "agent/php/request_life.h"
#include "proto/trace_id.h"

// After PHP's own headers.
#include <zend_exceptions.h>

namespace hotframe::php {
namespace {

using agent::Sampler;

// clang-format off
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kKeyAndValue, 0, 2, IS_VOID, 0)
  ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
  ZEND_ARG_TYPE_INFO(0, value, IS_STRING, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kRoute, 0, 1, IS_VOID, 0)
  ZEND_ARG_TYPE_INFO(0, route, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kFailure, 0, 0, IS_VOID, 0)
  ZEND_ARG_OBJ_INFO_WITH_DEFAULT_VALUE(0, failure, Throwable, 1, "NULL")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kTraceAndSpan, 0, 1, IS_VOID, 0)
  ZEND_ARG_TYPE_INFO(0, traceId, IS_STRING, 0)
  ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, spanId, IS_STRING, 1, "NULL")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kNoArguments, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()
// clang-format on

void ZEND_FASTCALL zif_hotframe_label(zend_execute_data* execute_data, zval* /*result*/) {
  zend_string* key = nullptr;
  zend_string* value = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "SS!", &key, &value) == FAILURE) {
    return;
  }
  currentThread().jobs().wake();
  currentThread().withSampler([&](Sampler& sampler) {
    if (!sampler.setLabel(view(key),
                          value != nullptr ? std::optional(view(value)) : std::nullopt)) {
      logOnce("hotframe_label() was ignored: it takes up to " +
              std::to_string(agent::LabelSet::kMaxLabels) +
              " labels, with keys of at most 64 letters, digits and _.-");
    }
  });
}

void beginJob(std::string_view route) {
  RequestLife& life = currentThread();
  if (!life.strands().isInScript()) {
    life.strands().beginJob();
  }
  life.withSampler([&](Sampler& sampler) { sampler.beginJob(route, life.result()); });
}

void ZEND_FASTCALL zif_hotframe_route(zend_execute_data* execute_data, zval* /*result*/) {
  zend_string* route = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &route) == SUCCESS) {
    RequestLife& life = currentThread();
    life.jobs().wake();
    // A fiber that is in no request names one of its own, and not the whole script.
    if (const Sampler* active = life.sampler(); active != nullptr && !life.strands().isInScript() &&
                                                !active->work().inJob &&
                                                active->work().method.empty()) {
      beginJob(view(route));
    } else {
      life.withSampler([&](Sampler& sampler) { sampler.setRoute(view(route)); });
    }
  }
}

void ZEND_FASTCALL zif_hotframe_begin(zend_execute_data* execute_data, zval* /*result*/) {
  zend_string* route = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &route) == SUCCESS) {
    currentThread().jobs().leaveToProgram();
    beginJob(view(route));
  }
}

void ZEND_FASTCALL zif_hotframe_end(zend_execute_data* execute_data, zval* /*result*/) {
  zval* failure = nullptr;
  RequestLife& life = currentThread();
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "|O!", &failure, zend_ce_throwable) == SUCCESS &&
      life.jobs().isLeftToProgram() &&
      (life.strands().isInScript() || life.strands().ownSpan() != nullptr)) {
    life.withSampler([&](Sampler& sampler) {
      Sampler::Result result = life.result();
      if (failure != nullptr && result.outcome == Outcome::kOk) {
        life.errors().blame(sampler, *Z_OBJ_P(failure));
        result.outcome = Outcome::kError;
      }
      sampler.endJob(result);
    });
    if (!life.strands().isInScript()) {
      life.strands().release();
      life.strands().follow();
    }
  }
}

void ZEND_FASTCALL zif_hotframe_trace(zend_execute_data* execute_data, zval* /*result*/) {
  zend_string* traceId = nullptr;
  zend_string* spanId = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|S!", &traceId, &spanId) == FAILURE) {
    return;
  }
  const std::string_view trace = view(traceId);
  const std::string_view span = spanId != nullptr ? view(spanId) : "";
  currentThread().jobs().wake();
  currentThread().withSampler([&](Sampler& sampler) {
    if (!trace.empty() && areTracingIds(trace, span)) {
      sampler.setTrace(trace, span);
    } else if (trace.find_first_not_of('0') !=
               trace.npos) {  // zeros come from a tracer that is off
      logOnce("hotframe_trace() was ignored: it takes 32 and 16 lowercase hexadecimal digits");
    }
  });
}

void ZEND_FASTCALL zif_hotframe_keep(zend_execute_data* execute_data, zval* /*result*/) {
  if (zend_parse_parameters_none() == SUCCESS) {
    currentThread().jobs().wake();
    currentThread().withSampler([](Sampler& sampler) { sampler.keep(); });
  }
}

// clang-format off
const zend_function_entry kFunctions[] = {
  ZEND_FE(hotframe_label, kKeyAndValue)
  ZEND_FE(hotframe_route, kRoute)
  ZEND_FE(hotframe_begin, kRoute)
  ZEND_FE(hotframe_end, kFailure)
  ZEND_FE(hotframe_trace, kTraceAndSpan)
  ZEND_FE(hotframe_keep, kNoArguments)
  ZEND_FE_END
};
// clang-format on

}  // namespace

const zend_function_entry* userFunctions() noexcept { return kFunctions; }

}  // namespace hotframe::php
