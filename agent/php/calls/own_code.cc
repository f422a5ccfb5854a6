#include "agent/php/calls/own_code.h"

#include <span>
#include <utility>

#include "agent/php/request_life.h"
#include "proto/package.h"

namespace hotframe::php {

bool OwnCode::has(const zend_execute_data& frame) noexcept { return (marksOf(frame) & kOwn) != 0; }

std::uint64_t OwnCode::marksOfPath(std::string_view path) noexcept {
  // A compiled template belongs to whoever wrote its source.
  const Templates& templates = currentThread().sourceNames().templates();
  if (const auto number = templates.find(path, ""); number != Templates::Number::kNone) {
    path = templates[number].path;
  }
  // Some folders tell only at the top of a site, as Drupal's core does.
  const agent::Sampler* sampler = currentThread().sampler();
  const std::string_view script = sampler != nullptr ? sampler->work().script : std::string_view();
  const std::string_view site = script.substr(0, script.rfind('/') + 1);
  const bool isOwn = !path.empty() && package::of(path).isOwn &&
                     (!path.starts_with(site) || package::of(path.substr(site.size())).isOwn);
  return (isOwn ? kOwn : 0) | (package::isKernel(path) ? kKernel : 0);
}

std::uint64_t OwnCode::marksOf(const zend_execute_data& frame) noexcept {
  constexpr std::uint64_t kMarks = kOwn | kKernel;
  zend_string* file = runsUserCode(frame) ? frame.func->op_array.filename : nullptr;
  if (file == nullptr) {
    return 0;
  }
  const std::uint64_t digest = zend_string_hash_val(file) * std::uint64_t{0x9e3779b97f4a7c15};
  auto& [newer, older] = files_[(digest >> 32) % files_.size()];
  if ((older | kMarks) == (digest | kMarks)) {
    return older;
  }
  if ((newer | kMarks) != (digest | kMarks)) {
    older = std::exchange(newer, (digest & ~kMarks) | marksOfPath(view(file)));
  }
  return newer;
}

// Running a function does not touch its file's name, so each of these reads misses the caches. They
// are asked for together, for several frames at a time.
const zend_execute_data* OwnCode::from(const zend_execute_data* frame, int mostFrames) noexcept {
  std::array<const zend_execute_data*, 12> frames;
  std::uint64_t marks = 0;
  while (frame != nullptr && mostFrames > 0) {
    std::size_t count = 0;
    for (; frame != nullptr && mostFrames > 0 && count < frames.size();
         frame = frame->prev_execute_data, --mostFrames) {
      if (runsUserCode(*frame)) {
        __builtin_prefetch(&frame->func->op_array.filename);
        frames[count++] = frame;
      }
    }
    const auto some = std::span(frames).first(count);
    for (const zend_execute_data* each : some) {
      __builtin_prefetch(each->func->op_array.filename);
    }
    for (const zend_execute_data* each : some) {
      const bool callsKernel = (std::exchange(marks, marksOf(*each)) & kKernel) != 0;
      if ((marks & kOwn) != 0) {
        return callsKernel && each->prev_execute_data == nullptr ? nullptr : each;
      }
    }
  }
  return nullptr;
}

}  // namespace hotframe::php
