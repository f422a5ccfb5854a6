// What is kept about each of one agent's unfinished requests. Its size counts against a limit that
// all of a user's agents share.
#pragma once

#include <cstdint>
#include <map>

namespace hotframe {

inline constexpr std::size_t kMaxSharedSteps = 2'000'000;
inline constexpr std::size_t kMaxUnfinished = 512;

// A Span tells its `size()` in steps.
template <typename Span>
class Unfinished {
 public:
  explicit Unfinished(std::size_t& sharedSteps) : sharedSteps_(sharedSteps) {}
  Unfinished(const Unfinished&) = delete;
  ~Unfinished() {
    forEach([&](const Span& span) { sharedSteps_ -= span.size(); });
  }

  // A request whose report was lost never finishes, so the idlest go when there are too many. Call
  // it between batches, since a batch has its reports last.
  void dropAbandoned() {
    if (spans_.size() <= kMaxUnfinished) {
      return;
    }
    std::map<std::uint64_t, std::uint64_t> byLastUse;
    for (const auto& [request, entry] : spans_) {
      byLastUse[entry.lastUse] = request;
    }
    for (auto idlest = byLastUse.begin(); spans_.size() > kMaxUnfinished / 2; ++idlest) {
      take(idlest->second);
    }
  }

 protected:
  bool hasRoom() const { return sharedSteps_ < kMaxSharedSteps; }

  void change(std::uint64_t request, auto edit) {
    auto& [span, lastUse] = spans_[request];
    lastUse = ++uses_;
    const auto before = span.size();
    edit(span);
    sharedSteps_ = sharedSteps_ - before + span.size();
  }

  // An empty one if there is none.
  Span take(std::uint64_t request) {
    auto node = spans_.extract(request);
    auto span = node ? std::move(node.mapped().span) : Span{};
    sharedSteps_ -= span.size();
    return span;
  }

  // `use` must leave the sizes as they are.
  void forEach(auto use) {
    for (auto& [request, entry] : spans_) {
      use(entry.span);
    }
  }

 private:
  struct Entry {
    Span span;
    std::uint64_t lastUse = 0;
  };

  std::map<std::uint64_t, Entry> spans_;
  std::size_t& sharedSteps_;
  std::uint64_t uses_ = 0;
};

}  // namespace hotframe
