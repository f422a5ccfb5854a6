#include "daemon/clickhouse/blocks/block_writer.h"

#include "daemon/clickhouse/content_id.h"
#include "daemon/clickhouse/schema.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/codec/stack_block.h"

namespace hotframe::clickhouse {

BlockWriter::BlockWriter(Server& server, const Commit& commit)
    : commit_(commit),
      table_(server, kBlocks),
      nextId_(static_cast<std::uint32_t>(newCommitId())) {}

// A host's few seconds are not worth adding up, nor a block for each service and measure.
void BlockWriter::add(const Dictionary& dictionary, const std::vector<Sample>& samples) {
  addToFleet(dictionary, samples);
  std::vector<HostKey> hosts;
  hosts.reserve(dictionary.contexts.size());
  for (const auto& context : dictionary.contexts.all()) {
    hosts.push_back(keyOfHost(context.host()));
  }
  std::map<std::pair<HostKey, Second>, Records> apart;
  for (auto sample : samples) {
    sample.time = roundedTime(sample);
    apart[{hosts[indexOf(sample.context)], roundedDown(sample.time, Level::kHours)}]
        .samples.push_back(sample);
  }
  for (auto& [place, records] : apart) {
    write(extract(dictionary, std::move(records)), place.first);
  }
}

void BlockWriter::add(StoredBlock block) {
  // Only a few such blocks could be added up in the memory that there is.
  constexpr std::size_t kLargeBytes = 2'000'000;
  const auto host = block.head.host();
  if (commit_.level == Level::kHours && block.stacks.size() > kLargeBytes) {
    return insert(std::move(block), host);
  }
  auto names = block.names();
  std::vector<Sample> samples;
  decodeStackBlock(block.stacks, block.head.start, names, names.stacks, samples);
  addUp(names, samples, host);
}

void BlockWriter::addUp(const Dictionary& dictionary, const std::vector<Sample>& samples,
                        HostKey host) {
  // Each block has names of its own, so further services share theirs.
  constexpr std::size_t kMostApart = 64;
  // Several commits of seconds are made at once, and so are the blocks of several hosts.
  const bool isAlone = commit_.level != Level::kSeconds && host == kWholeFleet;
  const std::size_t maxBytes = std::size_t{isAlone ? 512U : 128U} << 20;
  if (host != summed_) {
    writeSums();
    summed_ = host;
  }

  std::map<Sum*, std::vector<Sample>> bySum;
  std::map<std::pair<Second, ContextId>, std::vector<Sample>*> places;
  for (auto sample : samples) {
    sample.time = roundedTime(sample);
    const auto hour = roundedDown(sample.time, Level::kHours);
    auto*& place = places[{hour, sample.context}];
    if (place == nullptr) {
      const auto& [service, route, labels, measure] = dictionary.contexts[sample.context];
      if (services_.size() < kMostApart) {
        services_.insert(service);
      }
      const auto own = services_.contains(service) ? std::optional(service) : std::nullopt;
      place = &bySum[&sums_[{hour, own, measure.name}]];
    }
    place->push_back(sample);
  }
  for (const auto& [sum, own] : bySum) {
    Importer imported(dictionary, sum->names);
    std::vector<ContextId> contexts(dictionary.contexts.size());
    for (auto sample : own) {
      auto& context = contexts[indexOf(sample.context)];
      if (const auto& whole = dictionary.contexts[sample.context]; context == ContextId{}) {
        context = sum->names.intern(host == kWholeFleet ? withoutHost(whole) : whole);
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

void BlockWriter::writeSums() {
  services_.clear();
  for (auto& [key, sum] : std::exchange(sums_, {})) {
    const auto& [hour, service, measure] = key;
    write({sum.names.take(), sum.samples.take()}, summed_,
          {.service = service, .measure = measure});
  }
}

void BlockWriter::write(const Profile& profile, HostKey host, BlockHead head) {
  const auto& [names, records] = profile;
  head.period = profile.period();
  head.start = head.period.first;
  StoredBlock block{head, encodeCodeNames(names, 1, 1), encodeContexts(names, 1)};
  if (!head.measure) {
    block.stacks = encodeStackBlock(names.stacks, records.samples, head.start);
    return insert(std::move(block), host);
  }
  const bool isRollUp = commit_.level != Level::kSeconds;
  auto encoded = encodeWithDigest(names.stacks, records.samples, head.start, names,
                                  {.routes = isRollUp, .innermost = isRollUp});
  block.stacks = std::move(encoded.content);
  block.digest = std::move(encoded.digest).value_or(Digest{});
  block.innermost = std::move(encoded.innermost);
  RowWriter routes;
  for (const auto& route : encoded.routes) {
    routes.put(route.contexts, route.functions, route.crown);
  }
  block.routes = routes.take();
  insert(std::move(block), host);
}

void BlockWriter::insert(StoredBlock block, HostKey host) {
  block.head.id = std::uint64_t{host} << 32 | nextId_++;
  lists_[host].heads.push_back(insertBlock(table_, commit_, std::move(block)));
}

void BlockWriter::listHosts() {
  writeSums();
  for (const auto& [host, list] : lists_) {
    if (host != kWholeFleet) {
      insertList(table_, commit_, host, list);
    }
  }
}

void BlockWriter::finishHosts() {
  listHosts();
  table_.flush();
}

void BlockWriter::finish(Coverage coverage) {
  // A roll-up may count already, so its list has to come whole, and after its blocks.
  commit_.level == Level::kSeconds ? listHosts() : finishHosts();
  insertList(table_, commit_, kWholeFleet, {coverage, lists_[kWholeFleet].heads});
  table_.flush();
}

}  // namespace hotframe::clickhouse
