// How one user's data leaves an hour, and the names that only it needed.
#include <algorithm>
#include <map>
#include <set>

#include "daemon/profile/tally.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/hours/hour_writer.h"

namespace hotframe {
namespace {

// The time and the requests of a user's totals as losses, by minute, service and host. They must
// take far less room than the totals did, so only the first few services and uids keep their names.
class EvictedLosses {
 public:
  explicit EvictedLosses(const std::string& user)
      : uid_(user.starts_with(kExcessOwner) ? "[other]" : user) {}

  void add(const Dictionary& names, const Records& records) {
    forEachAsLoss(records, LossCause::kEvicted, [&](Loss loss) {
      loss.time = minuteOf(loss.time);
      loss.context = briefOf(names, loss.context);
      tally_.add(loss);
    });
  }

  Profile take() { return {names_.take(), tally_.take()}; }

 private:
  ContextId briefOf(const Dictionary& names, ContextId id) {
    constexpr std::size_t kNamedServices = 16;
    auto& brief = briefs_[id];
    if (brief == ContextId{}) {
      const auto& context = names.contexts[id];
      const std::pair own(context.service, std::string(context.uid()));
      if (services_.size() < kNamedServices) {
        services_.insert(own);
      }
      const auto [service, uid] = services_.contains(own) ? own : decltype(own)("[other]", uid_);
      auto kept = context.brief({kHostLabel});
      kept.service = service;
      kept.setLabel(kUidLabel, uid);
      brief = names_.intern(kept);
    }
    return brief;
  }

  std::string uid_;  // of the rest
  std::set<std::pair<std::string, std::string>> services_;
  std::map<ContextId, ContextId> briefs_;
  Interner names_;
  Tally tally_;
};

// Blocks refer to names by number, so an unused name leaves a short one in its place.
template <typename Id, typename Entry>
void copyUsedNames(const Table<Id, Entry>& from, const std::vector<bool>& used, Interner& to,
                   auto standIn) {
  const auto end = used.rend() - std::find(used.rbegin(), used.rend(), true);
  for (std::uint32_t i = 1; i < end; ++i) {
    requireSound(to.intern(used[i] ? from[Id{i}] : standIn(i)) == Id{i}, "a name is there twice");
  }
}

}  // namespace

void HourWriter::evict(const std::string& user, Second now) {
  constexpr std::int64_t kNamesWorthDropping = 16'384;
  WriteTransaction transaction(database_);
  EvictedLosses losses(user);
  for (const auto& block : reader_.blocksWhere("parent = 0 AND kind = ? AND user = ? ORDER BY id",
                                               indexOf(BlockKind::kTotals), user)) {
    try {
      Stacks none;
      const auto& names = names_.dictionary();
      losses.add(names, decodeRecords(reader_.content(block), names, none));
    } catch (const DamagedError&) {
      write("UPDATE state SET partial = 1");
    }
  }
  remove("user = ?", user);
  write("DELETE FROM requests WHERE user = ?", user);
  if (scalar(database_, "SELECT name_bytes FROM users WHERE user = ?", user) >
      kNamesWorthDropping) {
    dropUnusedNames();
  }
  write("DELETE FROM users WHERE user = ?", user);
  foldAsNobodys(losses.take(), now);
  transaction.commit();
}

// A block's children use no other names than it does.
UsedNames HourWriter::usedNames() {
  const auto& names = names_.dictionary();
  UsedNames used{std::vector<bool>(names.functions.size()), std::vector<bool>(names.opcodes.size()),
                 std::vector<bool>(names.contexts.size())};
  const auto markContexts = [&](const auto&... lists) {
    const auto mark = [&](const auto& record) { used.contexts[indexOf(record.context)] = true; };
    (std::for_each(lists.begin(), lists.end(), mark), ...);
  };
  const auto dictionary = reader_.requestDictionary();
  const auto markRecords = [&](const std::string& blob) {
    Stacks stacks;
    const auto records = decodeRecords(blob, names, stacks, dictionary);
    markContexts(records.samples, records.losses, records.requestTotals, records.requests,
                 records.speeds);
    for (std::uint32_t i = 1; i < stacks.size(); ++i) {
      used.functions[indexOf(stacks[StackId{i}].function)] = true;
    }
  };
  for (const auto& block : reader_.blocksWhere("parent = 0")) {
    if (block.kind == BlockKind::kStacks) {
      markUsedNames(reader_.content(block), names, used);
    } else if (block.kind != BlockKind::kFunctions) {
      markRecords(reader_.content(block));
    }
  }
  for (Sql row(database_, "SELECT request, rivals FROM requests"); row.executeStep();) {
    markRecords(row.bytes(0));
    used.contexts[indexOf(requiredId(row.number(1), names.contexts))] = true;
  }
  return used;
}

void HourWriter::dropUnusedNames() {
  UsedNames used;
  try {
    used = usedNames();
  } catch (const DamagedError&) {
    // A damaged block's children may still be read, and nobody knows which names they need.
    return;
  }
  const auto old = names_.take();
  // Nobody can have sent a name with this in it.
  const auto mark = newStoreId().substr(0, 15);
  copyUsedNames(old.functions, used.functions, names_,
                [&](std::uint32_t i) { return Function{.name = mark, .firstLine = i}; });
  copyUsedNames(old.opcodes, used.opcodes, names_,
                [&](std::uint32_t i) { return mark + std::to_string(i); });
  copyUsedNames(old.contexts, used.contexts, names_, [&](std::uint32_t i) {
    return Context{mark, std::to_string(i)};
  });
  saveNames(true);
}

}  // namespace hotframe
