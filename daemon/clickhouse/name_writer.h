// Stores the functions, stacks and contexts that a commit refers to. Each day has its own copy of
// those that it uses, so they go with its data. Storing one twice does no harm.
#pragma once

#include "daemon/clickhouse/commit.h"
#include "daemon/clickhouse/content_id.h"
#include "daemon/clickhouse/table_writer.h"
#include "daemon/profile/hash_tables.h"

namespace hotframe::clickhouse {

// The ids that were lately stored for one day. Whoever fails to store one must forget them all.
class StoredNames {
 public:
  void useDay(Epoch day);
  // Whether it is new.
  bool add(const ContentId& id);

 private:
  Epoch day_ = 0;
  HashSet<ContentId> recent_;
  HashSet<ContentId> earlier_;
};

class NameWriter {
 public:
  NameWriter(Server& server, Epoch epoch, StoredNames& stored);

  // The ids below are this dictionary's, which must stay in place.
  void use(const Dictionary& dictionary);
  const ContentId& operator()(FunctionId function) const { return functionIds_[indexOf(function)]; }
  const ContentId& operator()(StackId stack);
  bool isOutermost(StackId stack) const { return outermost_[indexOf(stack)]; }

  ContentId operator()(const Context& context);

  void flush();

 private:
  void addStack(StackId stack);

  Epoch day_;
  StoredNames& stored_;
  TableWriter functions_;
  TableWriter stacks_;
  TableWriter contexts_;

  const Dictionary* dictionary_ = nullptr;
  std::vector<ContentId> functionIds_;
  std::vector<ContentId> stackIds_;
  std::vector<bool> outermost_;
  std::vector<bool> met_;  // by stack
};

}  // namespace hotframe::clickhouse
