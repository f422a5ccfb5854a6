#include "agent/php/calls/own_code.h"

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

inline std::uint64_t OwnCode::marksOfCaller(const zend_execute_data& frame) noexcept {
  const std::uint64_t known = slotOf(frame.opline);
  return known != 0 && (known & ~kMarks) == addressOf(frame.opline) ? known : learnCaller(frame);
}

std::uint64_t OwnCode::learnCaller(const zend_execute_data& frame) noexcept {
  const std::uint64_t marks = marksOf(frame);
  const std::uintptr_t position = addressOf(frame.opline);
  if (RequestLife& life = currentThread(); life.sampler() != nullptr &&
                                           life.thread().opcache().keepsUntilRestart(position) &&
                                           opcodesOf(frame.func->op_array).holds(position)) {
    slotOf(frame.opline) = position | (marks & kMarks);
  }
  return marks;
}

const zend_execute_data* OwnCode::from(const zend_execute_data* frame, int mostFrames) noexcept {
  if (RequestLife& life = currentThread(); life.sampler() != nullptr) {
    const std::uintptr_t restarts = life.thread().opcache().restarts();
    if (std::exchange(opcacheRestarts_, restarts) != restarts) {
      positions_ = {};
    }
  }
  std::uint64_t marks = 0;
  for (; frame != nullptr && mostFrames > 0; frame = frame->prev_execute_data, --mostFrames) {
    if (runsUserCode(*frame)) {
      const bool callsKernel = (std::exchange(marks, marksOfCaller(*frame)) & kKernel) != 0;
      if ((marks & kOwn) != 0) {
        return callsKernel && frame->prev_execute_data == nullptr ? nullptr : frame;
      }
    }
  }
  return nullptr;
}

}  // namespace hotframe::php
