#include "daemon/ingest/segment/native_leaves.h"

#include <map>
#include <set>

#include "daemon/profile/interner.h"
#include "daemon/profile/tally.h"
#include "daemon/symbols/jit_frame.h"

namespace hotframe {
namespace {

// Files that agents chose cannot keep everybody's samples from the store for longer than this and
// one more file. What is left unread is tried again with the next segment.
constexpr std::chrono::seconds kReadingTime{5};

class LeafNamer {
 public:
  LeafNamer(Interner& interner, JitSymbols& symbols) : interner_(interner), symbols_(symbols) {}

  StackId addLeaf(StackId stack, const NativePlace& place) {
    Frame leaf = place.library ? inLibrary(*place.library, place.address)
                 : place.jit   ? inGeneratedCode(place)
                               : unresolved();
    leaf.caller = stack;
    return interner_.intern(leaf);
  }

 private:
  bool mayRead() const { return CodeTime::clock::now() < deadline_; }

  Frame unresolved() {
    return {.function =
                interner_.intern(Function{"[unresolved]", {}, {}, 0, FunctionKind::kMarker})};
  }

  Frame inLibrary(Library& library, std::uint64_t offset) {
    if (!library.isLoaded() && !mayRead()) {
      return unresolved();
    }
    FunctionId& function = functions_[{&library, library.startOf(offset)}];
    if (function == FunctionId{}) {
      function = interner_.intern(library.functionAt(offset));
    }
    return {.function = function};
  }

  Frame inGeneratedCode(const NativePlace& place) {
    if (mayRead() && followed_.insert(place.jit.get()).second) {
      for (const JitSymbols::Handle& file : place.jit->files) {
        symbols_.follow(file);
      }
    }
    std::optional<Frame> frame;
    symbols_.read([&](const ProcessCode& all) {
      if (const std::optional<Code> code =
              all.find(place.jit->process, place.address, place.time)) {
        const auto [known, isNew] = generated_.try_emplace(std::string(code->name));
        if (isNew) {
          const JitFrame named = frameOf(*code, place.address);
          known->second = {.function = interner_.intern(named.function), .tier = named.tier};
        }
        frame = known->second;
      }
    });
    return frame
               ? *frame
               : Frame{.function =
                           interner_.intern(Function{"[jit]", {}, {}, 0, FunctionKind::kGenerated}),
                       .tier = JitTier::kCompiled};
  }

  Interner& interner_;
  JitSymbols& symbols_;
  const CodeTime deadline_ = CodeTime::clock::now() + kReadingTime;
  std::set<const JitSources*> followed_;
  std::map<std::pair<const Library*, std::uint64_t>, FunctionId> functions_;
  std::map<std::string, Frame> generated_;
};

}  // namespace

Profile addNativeLeaves(const Profile& profile, std::span<const NativePlace> places,
                        JitSymbols& symbols) {
  // Taken in order, every entry keeps its id.
  Interner interner;
  const auto internAll = [&]<typename Id, typename Entry>(const Table<Id, Entry>& table) {
    for (std::uint32_t i = 1; i < table.size(); ++i) {
      interner.intern(table[Id{i}]);
    }
  };
  internAll(profile.dictionary.functions);
  internAll(profile.dictionary.stacks);
  internAll(profile.dictionary.opcodes);
  internAll(profile.dictionary.contexts);

  Records records = profile.records;
  const std::size_t first = records.samples.size() - places.size();
  LeafNamer namer(interner, symbols);
  Tally named;
  for (std::size_t i = 0; i < places.size(); ++i) {
    Sample sample = records.samples[first + i];
    sample.stack = namer.addLeaf(sample.stack, places[i]);
    named.add(sample);
  }
  records.samples.resize(first);
  for (const Sample& sample : named.take().samples) {
    records.samples.push_back(sample);
  }
  return {interner.take(), std::move(records)};
}

}  // namespace hotframe
