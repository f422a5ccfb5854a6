#include "agent/core/calls/call_names.h"

#include <atomic>

#include "agent/core/calls/server_name.h"
#include "agent/core/calls/spelt_names.h"
#include "agent/core/calls/sql_outline.h"
#include "agent/core/calls/sql_shape.h"
#include "agent/core/os/word_digest.h"
#include "proto/cut_text.h"

namespace hotframe::agent {

std::uint64_t digestOfText(std::string_view text, std::uint64_t seed) noexcept {
  return digestOfWords({std::hash<std::string_view>{}(text), seed});
}

CallNames::CallNames(ring::Calls& memory) : memory_(memory), catalog_(memory.names[0]) {
  addOthers(catalog_);
}

void CallNames::addOthers(FunctionCatalog& catalog) noexcept {
  for (const std::string_view name : kOtherCalls) {
    catalog.idOf({.name = name});
  }
}

void CallNames::startGeneration() noexcept {
  const std::uint32_t next = generation() + 1;
  // First, so that whoever is reading the oldest names can tell. On arm64, later writes could
  // overtake a plain store.
  std::atomic_ref(memory_.open.generation).exchange(next);
  catalog_.moveTo(FunctionList(memory_.names[next % 2]));
  addOthers(catalog_);
  known_.fill({});
  crowded_ = false;
}

FunctionId CallNames::idOf(const FunctionText& function) noexcept {
  crowded_ = catalog_.isFullerThan(3, 4);
  return catalog_.idOf(function);
}

CallNames::Marker CallNames::markerOf(const CallSubject& subject, SpeltNames* spelt) {
  const std::string_view text = subject.text.substr(0, SqlShape::kMaxStatementBytes + 1);
  const std::uint64_t form =
      static_cast<std::uint64_t>(subject.kind) << 8 |
      (subject.dialect ? static_cast<std::uint64_t>(*subject.dialect) + 1 : 0);
  const std::uint64_t place = digestOfText(subject.target, form);
  std::uint64_t key = digestOfText(text, place);
  if (knownAt(key).key != key && subject.dialect && text.size() <= SqlOutline::kMaxBytes) {
    key = digestOfText(SqlOutline(text).text(), place);
  }
  Known& known = knownAt(key);
  if (known.key != key) {
    const Marker marker =
        subject.dialect
            ? markerOfShape(
                  {subject.kind, SqlShape(*subject.dialect, subject.text).text(), subject.target},
                  ~place, spelt)
            : markerOfShape(subject, ~place, spelt);
    known = {key, marker.counted, marker.sampled};
  }
  return {known.id, known.sampled};
}

// Statements that differ in their strings meet here, and their names are looked up once.
CallNames::Marker CallNames::markerOfShape(const CallSubject& subject, std::uint64_t place,
                                           SpeltNames* spelt) {
  if (spelt == nullptr) {
    return newMarker(subject);
  }
  const std::uint64_t key = digestOfText(subject.text, place);
  Known& known = knownAt(key);
  if (known.key != key) {
    const std::string text = subject.kind == CallKind::kSql ? spelt->ofStatement(subject.text)
                                                            : std::string(subject.text);
    const Marker marker = newMarker({subject.kind, text, spelt->ofMarkedServer(subject.target)});
    known = {key, marker.counted, marker.sampled};
  }
  return {known.id, known.sampled};
}

CallNames::Marker CallNames::newMarker(const CallSubject& subject) {
  const std::string_view other = kOtherCalls[static_cast<std::size_t>(subject.kind)];
  const std::string_view prefix = other.substr(0, other.find(' ') + 1);
  const auto idFor = [&](std::string_view name, std::string_view target) {
    FunctionId id = name.empty() ? FunctionId::kNone : markerId(prefix, name, target);
    id = id != FunctionId::kNone ? id : markerId(other, "", target);
    return id != FunctionId::kNone ? id : otherOf(subject.kind);
  };
  if (subject.kind == CallKind::kHttp) {
    return {idFor(subject.text, subject.target), idFor(subject.target, subject.target)};
  }
  const FunctionId id = idFor(subject.text, subject.target);
  return {id, id};
}

FunctionId CallNames::socketMarker(std::string_view address, SpeltNames& spelt) {
  constexpr std::uint64_t kForm = 1 << 16;
  const auto name = [&] {
    const std::string peer = spelt.ofMarkedServer(serverName(address));
    return Frame{peer.empty() ? FunctionId::kNone : markerId("[socket] ", peer, peer), 0};
  };
  return frameOf(digestOfText(address, kForm), name).function;
}

// The last room is for callers, and before that for the [other] of each server.
FunctionId CallNames::markerId(std::string_view prefix, std::string_view name,
                               std::string_view target) {
  std::array<char, wire::kMaxNameBytes> whole;
  std::size_t size = prefix.copy(whole.data(), whole.size());
  size += cutText(name, whole.size() - size).copy(whole.data() + size, whole.size() - size);
  const FunctionText marker{.name = {whole.data(), size}, .file = target};
  return catalog_.isFullerThan(name.empty() ? 15 : 14, 16) ? catalog_.find(marker) : idOf(marker);
}

}  // namespace hotframe::agent
