// A file descriptor of the agent's. Every one is closed in a forked child, which would otherwise
// keep its parent's connection open.
#pragma once

#include <functional>
#include <string>
#include <utility>

namespace hotframe::agent {

class Descriptor {
 public:
  Descriptor() = default;
  // Owns what `open` returns, unless that is negative. No fork can come in between.
  explicit Descriptor(const std::function<int()>& open);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// For those of /proc and /sys. Empty if it cannot be read.
std::string readSystemFile(const char* path);

}  // namespace hotframe::agent
