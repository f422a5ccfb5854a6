// The names in one thread's calls: markers, built-in functions and callers. They are kept apart
// from those of samples, so that they need no lock, and a flood of statements costs no sample its
// names. Only the sampled thread uses this.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "agent/core/calls/sql_lexer.h"
#include "agent/core/sampling/function_catalog.h"

namespace hotframe::agent {

class SpeltNames;

std::uint64_t digestOfText(std::string_view text, std::uint64_t seed = 0) noexcept;

// What a call is about. A statement may be given as the program has it, with its values.
struct CallSubject {
  CallKind kind = CallKind::kSql;
  std::string_view text{};              // empty if it is not known
  std::string_view target{};            // its server or database
  std::optional<SqlDialect> dialect{};  // none for a text that has no values
};

class CallNames final : public FunctionSink {
 public:
  struct Marker {
    FunctionId counted;
    FunctionId sampled;
  };

  explicit CallNames(ring::Calls& memory);

  // That of the kind's [other] if there is no room for another.
  // `spelt` is null for a subject that has no names from outside the program.
  Marker markerOf(const CallSubject& subject, SpeltNames* spelt);
  // For samples of a wait that is no call. kNone if there is no room.
  FunctionId socketMarker(std::string_view address, SpeltNames& spelt);
  FunctionId idOf(const FunctionText& function) noexcept override;
  // Asks `name` only for a key that it does not remember.
  template <typename Name>
  Frame frameOf(std::uint64_t key, const Name& name) {
    Known& known = knownAt(key);
    if (known.key != key) {
      const Frame frame = name();
      known = {key, frame.function, FunctionId::kNone, frame.line};
    }
    return {known.id, known.line};
  }

  ring::Function read(FunctionId id) const { return catalog_.read(id, {}); }

  // What FunctionSink::idOfCall takes.
  std::uint32_t ticketOf(FunctionId marker) const noexcept {
    return generation() << 16 | static_cast<std::uint16_t>(marker);
  }
  std::uint32_t generation() const noexcept {
    return std::atomic_ref(memory_.open.generation).load(std::memory_order_relaxed);
  }
  bool crowded() const noexcept { return crowded_; }
  // Voids all ids, and overwrites the generation before this one.
  void startGeneration() noexcept;

  static FunctionId otherOf(CallKind kind) noexcept {
    return static_cast<FunctionId>(static_cast<int>(kind) + 1);
  }
  // Into an empty catalog.
  static void addOthers(FunctionCatalog& catalog) noexcept;

 private:
  struct Known {
    std::uint64_t key = 0;
    FunctionId id = FunctionId::kNone;
    FunctionId sampled = FunctionId::kNone;
    std::uint32_t line = 0;
  };

  struct alignas(64) Set : std::array<Known, 4> {};
  static_assert(sizeof(Set) == 64);

  // The entry that has the key, or else the one to replace.
  Known& knownAt(std::uint64_t key) noexcept {
    Set& set = known_[(key >> 32) % known_.size()];
    for (Known& known : set) {
      if (known.key == key || known.key == 0) {
        return known;
      }
    }
    return set[++evictions_ % set.size()];
  }
  Marker markerOfShape(const CallSubject& subject, std::uint64_t place, SpeltNames* spelt);
  Marker newMarker(const CallSubject& subject);
  FunctionId markerId(std::string_view prefix, std::string_view name, std::string_view target);

  ring::Calls& memory_;
  bool crowded_ = false;  // here, since the catalog is cold by the time of the next call
  FunctionCatalog catalog_;
  std::uint8_t evictions_ = 0;
  std::array<Set, 256> known_{};
};

}  // namespace hotframe::agent
