// Builds the dictionary of an answer: numbers the ids that its rows have, and then looks them up.
#pragma once

#include "daemon/clickhouse/content_id.h"
#include "daemon/clickhouse/row_binary.h"
#include "daemon/profile/hash_tables.h"
#include "daemon/store/source.h"

namespace hotframe::clickhouse {

// Gives each key a number, from 1 in the order of their first appearance.
template <typename Id, typename Key>
class Numbering {
 public:
  Id operator()(const Key& key) {
    const auto [at, isNew] = ids_.try_emplace(key, static_cast<Id>(keys_.size() + 1));
    if (isNew) {
      keys_.push_back(key);
    }
    return at->second;
  }
  const std::vector<Key>& keys() const { return keys_; }

 private:
  HashMap<Key, Id> ids_;
  std::vector<Key> keys_;
};

class NameReader {
 public:
  FunctionId function(const ContentId& id) { return functions_(id); }
  ContextId context(const ContentId& id, const std::string& host, const Measure& measure = {}) {
    return contexts_({id, host, measure.name, measure.unit, measure.isLevel});
  }
  OpcodeId opcode(const std::string& name) { return name.empty() ? OpcodeId{} : opcodes_(name); }
  // A stand-in, which `finish` replaces.
  StackId laterStack(const ContentId& id) {
    return id == ContentId{} ? StackId{} : laterStacks_(id);
  }

  // Roughly the memory that the stacks take.
  std::size_t bytes() const { return 64 * frames_.keys().size(); }

  // `days` is a condition on the tables of names. What they lack makes the answer partial.
  void finish(const Select& select, const std::string& days, Selection& answer);

 private:
  // Root first.
  StackId stack(const std::vector<ContentId>& functions, const std::vector<std::uint32_t>& lines,
                const std::vector<JitTier>& tiers);
  std::vector<StackId> readStacks(const Select& select, const std::string& days);
  void readFunctions(const Select& select, const std::string& days, Dictionary& dictionary);
  void readContexts(const Select& select, const std::string& days, Dictionary& dictionary);

  Numbering<FunctionId, ContentId> functions_;
  Numbering<ContextId, std::tuple<ContentId, std::string, std::string, Measure::Of, bool>>
      contexts_;
  Numbering<OpcodeId, std::string> opcodes_;
  Numbering<StackId, std::tuple<StackId, FunctionId, std::uint32_t, JitTier>> frames_;
  Numbering<StackId, ContentId> laterStacks_;
  bool missing_ = false;
};

}  // namespace hotframe::clickhouse
