// The templates that a thread's PHP code was compiled from, so that their frames can have the name
// and the lines that their author knows.
//
// Twig's compiled code has a table of its lines. Blade's has only the template's path, so the agent
// reads the template too, and aligns the two texts by their words.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct _zend_op_array;

namespace hotframe::php {

struct Template {
  std::string name;
  std::string path;
  // For each line of the compiled code, counting from 1. The last stands for those after it.
  std::vector<std::uint32_t> lines;

  std::uint32_t lineOf(std::uint32_t compiled) const noexcept {
    return lines.empty() ? 0 : lines[std::min<std::size_t>(compiled, lines.size() - 1)];
  }
  bool operator==(const Template&) const = default;
};

// Nothing if that engine did not write this code.
std::optional<Template> readTwig(std::string_view compiled);
std::optional<Template> readBlade(std::string_view compiled);
// The class that Twig's code declares, or whose embedded template this is the class of.
std::string_view twigClassIn(std::string_view text) noexcept;

// Empty unless it is a regular file of a template's size.
std::string readSmallFile(const std::string& path);

// One PHP thread's, which alone adds to it. Any thread may ask, and none waits.
class Templates {
 public:
  // Of a template, until `clear`.
  enum class Number : std::uint16_t { kNone };

  // The engines name a file by a hash, in hexadecimal digits. Drupal's has 43 of base 64.
  [[gnu::always_inline]] static bool mayBeCompiled(std::string_view path) noexcept {
    constexpr std::size_t kExtension = std::string_view(".php").size();
    if (path.size() < kExtension + 34) {
      return false;
    }
    const char* end = path.end() - kExtension;
    for (const char* at = end - 1; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); --at) {
      if (end - at == 32) {
        return true;
      }
    }
    return end - path.begin() > 43 && end[-44] == '/' && isDrupals(path);
  }

  Templates() = default;
  Templates(const Templates&) = delete;
  ~Templates() { clear(); }

  // For one that may be compiled. It reads the file only the first time, and when that has changed.
  [[gnu::noinline]] void fileLoaded(const _zend_op_array& script) noexcept;
  void codeEvaluated(std::string_view code) noexcept;
  void requestEnded() noexcept { ++requests_; }

  Number find(std::string_view file, std::string_view className) const noexcept;
  const Template& operator[](Number number) const noexcept;

  // Most requests use the templates of the last one, so they are kept until they pile up.
  bool pilingUp() const noexcept { return count_ > kMost / 4 * 3 || bytes_ > kMaxBytes / 2; }
  // Between requests, while no other thread asks.
  void clear() noexcept;

 private:
  // The frames of later ones keep the names of their compiled code.
  static constexpr std::size_t kMost = 4096;
  static constexpr std::size_t kMaxBytes = std::size_t{8} << 20;

  struct Entry {
    const std::string key;  // the compiled file, or the class of evaluated code
    const std::optional<Template> found;
    std::uint64_t load = 0;  // tells whether the same code has been loaded again
    std::uint64_t file = 0;  // and whether the file has changed
    std::unique_ptr<Entry> replaced{};
  };
  using Slots = std::array<std::atomic<Entry*>, 2 * kMost>;

  [[gnu::noinline]] static bool isDrupals(std::string_view path) noexcept;
  // The slot that has the key, or else the free one for it.
  static std::size_t slotOf(const Slots& slots, std::string_view key) noexcept;
  Entry* entryOf(std::string_view key) const noexcept;
  Entry* keep(std::string_view key, std::optional<Template> found);

  std::atomic<Slots*> slots_ = nullptr;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t requests_ = 0;
};

}  // namespace hotframe::php
