#include "daemon/profile/interner.h"

#include "daemon/profile/content_index.h"

namespace hotframe {
namespace {

std::size_t hashOf(const Function& f) { return absl::HashOf(f.name, f.file, f.firstLine); }
std::size_t hashOf(const Frame& f) { return absl::HashOf(f.caller, f.function, f.line, f.tier); }
std::size_t hashOf(const std::string& opcode) { return absl::HashOf(opcode); }
std::size_t hashOf(const Context& c) {
  return absl::HashOf(c.service, c.route, c.labels, c.measure.name);
}

std::size_t heapBytes(const Function& f) {
  return f.name.size() + f.file.size() + f.className.size();
}
std::size_t heapBytes(const Frame& /*frame*/) { return 0; }
std::size_t heapBytes(const std::string& opcode) { return opcode.size(); }
std::size_t heapBytes(const Context& context) {
  auto bytes = context.service.size() + context.route.size();
  for (const auto& [key, value] : context.labels) {
    bytes += sizeof(Label) + key.size() + value.size();
  }
  return bytes;
}

struct NameKeys {
  static std::size_t hash(const auto& entry) { return hashOf(entry); }
  static bool equal(const auto& a, const auto& b) { return a == b; }
};

template <typename Id, typename Entry>
class Index {
 public:
  explicit Index(Table<Id, Entry>& table) : table_(table), index_(table) {}

  Id intern(const Entry& entry, std::size_t& bytes) {
    return index_.findOrAdd(entry, [&] {
      bytes += sizeof(Entry) + 2 * sizeof(Id) + heapBytes(entry);
      return table_.add(entry);
    });
  }

  Id find(const Entry& entry) const { return index_.find(entry, Id{}); }
  void clear() { index_.clear(); }

 private:
  Table<Id, Entry>& table_;
  ContentIndex<Id, Table<Id, Entry>, NameKeys> index_;
};

// Most frames have one callee or none, so each one's first is found without hashing. The new
// frames of a stack then touch no random memory.
class FrameIndex {
 public:
  explicit FrameIndex(Table<StackId, Frame>& table) : table_(table), laterCallees_(table) {}

  // The table is to be emptied along with this.
  void restart(std::size_t frames) {
    laterCallees_.clear();
    firstCallee_.assign(1, StackId{});
    table_.reserve(frames);
  }

  StackId intern(const Frame& frame, std::size_t& bytes) {
    StackId id = firstCallee_.at(indexOf(frame.caller));
    if (id == StackId{}) {
      bytes += sizeof(Frame) + 2 * sizeof(StackId);
      id = firstCallee_[indexOf(frame.caller)] = table_.add(frame);
    } else if (table_[id] != frame) {
      id = laterCallees_.intern(frame, bytes);
    }
    if (indexOf(id) == firstCallee_.size()) {
      firstCallee_.emplace_back();
    }
    return id;
  }

 private:
  Table<StackId, Frame>& table_;
  std::vector<StackId> firstCallee_{StackId{}};
  Index<StackId, Frame> laterCallees_;
};

// Without a table of what is `known`, ids stay as they are.
template <typename Id, typename Entry>
Id importOnce(Id id, const Table<Id, Entry>& from, std::vector<Id>& known, Interner& to) {
  if (known.empty()) {
    return id;
  }
  auto& imported = known[indexOf(id)];
  if (imported == Id{} && id != Id{}) {
    imported = to.intern(from[id]);
  }
  return imported;
}

}  // namespace

struct Interner::State {
  Dictionary dictionary;
  Index<FunctionId, Function> functions{dictionary.functions};
  FrameIndex stacks{dictionary.stacks};
  Index<OpcodeId, std::string> opcodes{dictionary.opcodes};
  Index<ContextId, Context> contexts{dictionary.contexts};
  std::size_t bytes = 0;  // of all but the stacks
  std::size_t stackBytes = 0;
};

Interner::Interner() : state_(std::make_unique<State>()) {}
Interner::Interner(Interner&&) noexcept = default;
Interner& Interner::operator=(Interner&&) noexcept = default;
Interner::~Interner() = default;

FunctionId Interner::intern(const Function& function) {
  return state_->functions.intern(function, state_->bytes);
}

StackId Interner::intern(const Frame& frame) {
  return state_->stacks.intern(frame, state_->stackBytes);
}

OpcodeId Interner::intern(const std::string& opcode) {
  return state_->opcodes.intern(opcode, state_->bytes);
}

ContextId Interner::intern(const Context& context) {
  return state_->contexts.intern(context, state_->bytes);
}

FunctionId Interner::find(const Function& function) const {
  return state_->functions.find(function);
}

const Dictionary& Interner::dictionary() const { return state_->dictionary; }

std::size_t Interner::bytes() const { return state_->bytes + state_->stackBytes; }

std::size_t Interner::stackBytes() const { return state_->stackBytes; }

Stacks Interner::takeStacks() {
  Stacks taken = std::exchange(state_->dictionary.stacks, {});
  state_->stackBytes = 0;
  state_->stacks.restart(taken.size() + taken.size() / 8);
  return taken;
}

Dictionary Interner::take() {
  return std::move(std::exchange(state_, std::make_unique<State>())->dictionary);
}

Importer::Importer(const Dictionary& from, Interner& to)
    : from_(from),
      to_(to),
      functions_(from.functions.size()),
      stacks_(from.stacks),
      opcodes_(from.opcodes.size()),
      contexts_(from.contexts.size()) {}

Importer::Importer(const Stacks& from, Interner& to)
    : from_(to.dictionary()), to_(to), stacks_(from) {}

FunctionId Importer::operator()(FunctionId id) {
  return importOnce(id, from_.functions, functions_, to_);
}

OpcodeId Importer::operator()(OpcodeId id) { return importOnce(id, from_.opcodes, opcodes_, to_); }

ContextId Importer::operator()(ContextId id) {
  return importOnce(id, from_.contexts, contexts_, to_);
}

StackId Importer::operator()(StackId id) {
  return stacks_.copy(id, [this](Frame frame) {
    frame.function = (*this)(frame.function);
    return to_.intern(frame);
  });
}

void Importer::rewrite(std::vector<Step>& steps) {
  for (auto& step : steps) {
    step.stack = (*this)(step.stack);
  }
}

void Importer::forgetStacks() { stacks_.forget(); }

}  // namespace hotframe
