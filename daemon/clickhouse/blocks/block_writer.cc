#include "daemon/clickhouse/blocks/block_writer.h"

#include "daemon/clickhouse/content_id.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/codec/stack_block.h"

namespace hotframe::clickhouse {

BlockWriter::BlockWriter(Server& server, const Commit& commit)
    : server_(server), commit_(commit), table_(server, kBlocks) {}

void BlockWriter::add(const Dictionary& dictionary, const std::vector<Sample>& samples) {
  // Each block has names of its own, so further services share one.
  constexpr std::size_t kMostApart = 64;
  // Several commits of seconds are made at once.
  const std::size_t maxBytes = std::size_t{commit_.level == Level::kSeconds ? 64U : 512U} << 20;

  std::map<Sum*, std::vector<Sample>> bySum;
  std::map<std::pair<Second, ContextId>, std::vector<Sample>*> places;
  for (auto sample : samples) {
    sample.time = roundedDown(storable(sample.time), commit_.level);
    const auto hour = roundedDown(sample.time, Level::kHours);
    auto*& place = places[{hour, sample.context}];
    if (place == nullptr) {
      const Key own{hour, dictionary.contexts[sample.context].service};
      const bool isApart = sums_.size() < kMostApart || sums_.contains(own);
      place = &bySum[&sums_[isApart ? own : Key{hour, std::nullopt}]];
    }
    place->push_back(sample);
  }
  for (const auto& [sum, own] : bySum) {
    Importer imported(dictionary, sum->names);
    std::vector<ContextId> contexts(dictionary.contexts.size());
    for (auto sample : own) {
      auto& context = contexts[indexOf(sample.context)];
      if (context == ContextId{}) {
        context = sum->names.intern(withoutHost(dictionary.contexts[sample.context]));
      }
      sample.context = context;
      sample.stack = imported(sample.stack);
      sample.opcode = imported(sample.opcode);
      sum->samples.add(sample);
    }
  }
  std::size_t bytes = 0;
  for (const auto& [key, sum] : sums_) {
    bytes += sum.names.bytes() + sum.samples.bytes();
  }
  if (bytes > maxBytes) {
    writeSums();
  }
}

void BlockWriter::add(StoredBlock block) {
  // Only a few such blocks could be added up in the memory that there is.
  constexpr std::size_t kLargeBytes = 2'000'000;
  if (commit_.level == Level::kHours && block.stacks.size() > kLargeBytes) {
    return insertBlock(table_, commit_, std::move(block));
  }
  auto names = block.names();
  std::vector<Sample> samples;
  decodeStackBlock(block.stacks, block.head.start(), names, names.stacks, samples);
  add(names, samples);
}

bool BlockWriter::rollUp(const std::vector<Commit>& sources) {
  const Select select = [this](const std::string& sql) { return server_.select(sql, 3 * kBrief); };
  const Reading reading{.commits = sources};
  const auto blocks = readHeads(select, {reading});
  std::vector<BlockHead> heads;
  for (const auto& source : sources) {
    if (const auto own = blocks.find(source.id); own != blocks.end()) {
      heads.insert(heads.end(), own->second.begin(), own->second.end());
    } else if (!source.period.empty()) {
      return false;
    }
  }
  // What adds up comes together.
  std::ranges::stable_sort(heads, {},
                           [](const BlockHead& head) { return Key(head.start(), head.service); });
  try {
    for (const auto& batch : inBatches(heads)) {
      for (auto& block : readBlocks(select, reading, batch, StoredBlock::kParts)) {
        add(std::move(block));
      }
    }
  } catch (const DamagedError& error) {
    logWarning(std::string("a roll-up gets no blocks, so questions about it are slower: ") +
               error.what());
    return false;
  }
  return true;
}

void BlockWriter::writeSums() {
  for (auto& [key, sum] : std::exchange(sums_, {})) {
    const auto names = sum.names.take();
    const auto records = sum.samples.take();
    StoredBlock block;
    block.head.period = periodOf(records);
    block.head.service = key.second;
    block.code = encodeCodeNames(names, 1, 1);
    block.contexts = encodeContexts(names, 1);
    auto encoded = encodeWithDigest(names.stacks, records.samples, key.first, names,
                                    {.routes = commit_.level != Level::kSeconds});
    block.stacks = std::move(encoded.content);
    block.digest = std::move(encoded.digest).value_or(Digest{});
    RowWriter routes;
    for (const auto& route : encoded.routes) {
      routes.put(route.contexts, route.functions, route.crown);
    }
    block.routes = routes.take();
    insertBlock(table_, commit_, std::move(block));
  }
}

void BlockWriter::finish() {
  writeSums();
  insertEnd(table_, commit_);
  table_.flush();
}

}  // namespace hotframe::clickhouse
