// UNTRIED on macOS: this has only met a stand-in for Apple's header.
#include "agent/jit/signpost_output.h"

#if __has_include(<os/signpost.h>)
#include <os/signpost.h>

#include <cinttypes>

namespace hotframe::jit {
namespace {

class SignpostOutput final : public Output {
 public:
  SignpostOutput() { os_signpost_interval_begin(log_, interval_, "Generated code"); }
  ~SignpostOutput() override { os_release(log_); }

  // A signpost has the time of its delivery, so the text has that of the call.
  void add(const Record& record) override {
    const auto length = static_cast<int>(record.nameBytes);
    if (record.kind == Event::kLoad) {
      os_signpost_event_emit(log_, interval_, "Load",
                             "%{public}.*s at 0x%" PRIx64 ", %" PRIu32 " bytes, time %" PRIu64,
                             length, record.name().data(), record.address, record.size,
                             record.time);
    } else if (record.kind == Event::kMove) {
      os_signpost_event_emit(log_, interval_, "Move",
                             "%{public}.*s from 0x%" PRIx64 " to 0x%" PRIx64 ", time %" PRIu64,
                             length, record.name().data(), record.address, record.newAddress,
                             record.time);
    } else {
      os_signpost_event_emit(log_, interval_, "Unload", "0x%" PRIx64 ", time %" PRIu64,
                             record.address, record.time);
    }
  }
  void write() override {}
  void finish() override { os_signpost_interval_end(log_, interval_, "Generated code"); }

 private:
  os_log_t log_ = os_log_create("libhotframe-jit", OS_LOG_CATEGORY_POINTS_OF_INTEREST);
  os_signpost_id_t interval_ = os_signpost_id_generate(log_);
};

}  // namespace
}  // namespace hotframe::jit
#endif

std::unique_ptr<hotframe::jit::Output> hotframe::jit::openSignposts() {
#if __has_include(<os/signpost.h>)
  return std::make_unique<SignpostOutput>();
#else
  return nullptr;
#endif
}
