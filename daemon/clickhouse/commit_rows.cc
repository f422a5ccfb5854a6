#include "daemon/clickhouse/commit_rows.h"

#include <tuple>

#include "daemon/store/codec/id_prints.h"

namespace hotframe::clickhouse {
namespace {

Second secondAt(Second::rep count) { return Second(std::chrono::seconds(count)); }

}  // namespace

CommitRows::CommitRows(Server& server, Epoch epoch, StoredNames& stored)
    : commit_{Level::kSeconds, epoch, newCommitId()},
      names_(server, epoch, stored),
      blocks_(server, commit_) {
  for (const auto& table : dataTables()) {
    tables_.emplace_back(server, table.name());
  }
}

void CommitRows::write(TableIndex table, const auto&... values) {
  tables_[table].add(commit_.level, commit_.epoch, commit_.id, values...);
}

const std::string& CommitRows::serviceOf(ContextId context) const {
  return shared_.dictionary().contexts[context].service;
}

// Calls `writeRow` with whether the row is of time, its time, its context, and the other columns.
void CommitRows::writeTotals(const Records& records, const Dictionary& names, auto writeRow) {
  const auto row = [&](const auto& record, auto kind, std::uint32_t code, Amount weight,
                       std::uint64_t quantity, const RequestStats& more = {}) {
    writeRow(true, record.time, record.context, kind, code, weight, quantity, more.errors, more.cpu,
             more.longest, more.peakMemoryBytes);
  };
  const auto weighed = [&](const auto& record, auto kind, std::uint32_t code,
                           std::uint64_t quantity) {
    const auto& measure = names.contexts[record.context].measure;
    measure.isTime()
        ? row(record, kind, code, record.weight, quantity)
        : writeRow(false, record.time, record.context, measure.name, measure.unit,
                   static_cast<std::uint8_t>(measure.isLevel), kind, code, record.weight, quantity);
  };
  for (const auto& sample : records.samples) {
    weighed(sample, sample.state, 0, sample.ticks);
  }
  for (const auto& loss : records.losses) {
    weighed(loss, TotalKind::kLost, indexOf(loss.cause), loss.requests);
  }
  for (const auto& total : records.requestTotals) {
    row(total, TotalKind::kRequests, 0, total.stats.wall, total.stats.count, total.stats);
    for (const auto& [bucket, requests] : total.stats.histogram) {
      row(total, TotalKind::kLatency, bucket, {}, requests);
    }
  }
}

void CommitRows::add(Profile profile, bool withBriefRequests) {
  const auto& dictionary = profile.dictionary;
  auto& records = profile.records;
  commit_.period.include(profile.period());
  records_ += records.samples.size() + records.losses.size() + records.requestTotals.size() +
              records.requests.size() + records.speeds.size() + dictionary.contexts.size();
  names_.use(dictionary);
  places_.clear();
  for (std::uint32_t i = 0; i < dictionary.contexts.size(); ++i) {
    places_.push_back(i == 0 ? Place{} : placeOf(dictionary.contexts[ContextId{i}]));
  }
  blocks_.add(dictionary, records.samples);
  addTotals(dictionary, records);
  addOtherMeasures(dictionary, records.samples);
  addSamples(dictionary, records.samples);
  addFunctionTimes(dictionary, records.samples);
  for (const auto& [time, context, cpu, work, error] : records.speeds) {
    const auto& place = places_[indexOf(context)];
    write(kSpeeds, time, place.host, serviceOf(place.context), contextIds_[indexOf(place.context)],
          cpu, work, error);
  }
  for (const auto& request : records.requests) {
    if (withBriefRequests || !request.isBrief()) {
      addRequest(request, dictionary.contexts[request.context]);
    }
  }
  if (!records.requests.empty()) {
    write(kIdPrints, std::ranges::max_element(records.requests, {}, &Request::end)->end(),
          printsOf(records.requests));
  }
  writeSumsIfMany();
}

bool CommitRows::isFull() const { return records_ > 1'000'000 || shared_.bytes() > 50'000'000; }

CommitRows::Place CommitRows::placeOf(const Context& context) {
  const auto hostless = withoutHost(context);
  const Place place{context.host(), shared_.intern(hostless),
                    shared_.intern(Context{context.service})};
  contextIds_.resize(shared_.dictionary().contexts.size());
  if (auto& id = contextIds_[indexOf(place.context)]; id == ContentId{}) {
    id = names_(hostless);
  }
  return place;
}

void CommitRows::addOtherMeasures(const Dictionary& dictionary, std::vector<Sample>& samples) {
  std::erase_if(samples, [&](const Sample& sample) {
    const auto& measure = dictionary.contexts[sample.context].measure;
    if (measure.isTime()) {
      return false;
    }
    const auto& place = places_[indexOf(sample.context)];
    write(kMeasured, sample.time, place.host, serviceOf(place.context),
          contextIds_[indexOf(place.context)], measure.name, measure.unit,
          static_cast<std::uint8_t>(measure.isLevel), names_(sample.stack),
          dictionary.opcodes[sample.opcode], sample.state, sample.weight, sample.ticks);
    return true;
  });
}

void CommitRows::addSamples(const Dictionary& dictionary, const std::vector<Sample>& samples) {
  Importer imported(dictionary, shared_);
  for (const auto& sample : samples) {
    const auto& place = places_[indexOf(sample.context)];
    const auto& stack = names_(sample.stack);
    write(kHostSamples, sample.time, place.host, serviceOf(place.context),
          contextIds_[indexOf(place.context)], stack, dictionary.opcodes[sample.opcode],
          sample.state, sample.weight, sample.ticks);
    auto& [weight, ticks] = samples_[{sample.time.time_since_epoch().count(), place.context, stack,
                                      imported(sample.opcode), sample.state}];
    addTo(weight, sample.weight);
    addTo(ticks, sample.ticks);
    writeSumsIfMany();
  }
}

// Stacks are walked into a plain array, and only its sums go through the hash table.
void CommitRows::addFunctionTimes(const Dictionary& dictionary, const std::vector<Sample>& ofTime) {
  std::map<std::tuple<Second, ContextId, ThreadState>, std::vector<const Sample*>> groups;
  for (const auto& sample : ofTime) {
    if (sample.weight > Amount{}) {
      groups[{sample.time, places_[indexOf(sample.context)].service, sample.state}].push_back(
          &sample);
    }
  }
  const auto& stacks = dictionary.stacks;
  std::vector<std::pair<Amount, Amount>> sums(dictionary.functions.size());
  std::vector<FunctionId> used;
  const auto sumsOf = [&](FunctionId function) -> auto& {
    auto& sum = sums[indexOf(function)];
    if (sum.first == Amount{} && sum.second == Amount{}) {
      used.push_back(function);
    }
    return sum;
  };
  for (const auto& [group, samples] : groups) {
    for (const auto* sample : samples) {
      addTo(sumsOf(stacks[sample->stack].function).first, sample->weight);
      for (auto at = sample->stack; at != StackId{}; at = stacks[at].caller) {
        if (names_.isOutermost(at)) {
          addTo(sumsOf(stacks[at].function).second, sample->weight);
        }
      }
    }
    const auto [time, service, state] = group;
    for (const auto function : used) {
      const auto [self, total] = std::exchange(sums[indexOf(function)], {});
      auto& all =
          functionTimes_[{time.time_since_epoch().count(), service, names_(function), state}];
      addTo(all.first, self);
      addTo(all.second, total);
    }
    used.clear();
    writeSumsIfMany();
  }
}

void CommitRows::addTotals(const Dictionary& dictionary, const Records& records) {
  Tally byState;
  for (auto sample : records.samples) {
    sample.stack = {};
    sample.opcode = {};
    byState.add(sample);
  }
  const Records own{byState.take().samples, records.losses, records.requestTotals};
  writeTotals(own, dictionary,
              [&](bool ofTime, Second time, ContextId context, const auto&... rest) {
                const auto& place = places_[indexOf(context)];
                write(ofTime ? kHostTotals : kHostMeasuredTotals, time, place.host,
                      serviceOf(place.context), contextIds_[indexOf(place.context)], rest...);
              });
  const auto share = [&](const auto& list) {
    for (auto record : list) {
      record.context = places_[indexOf(record.context)].context;
      totals_.add(record);
    }
  };
  share(own.samples);
  share(own.losses);
  share(own.requestTotals);
}

void CommitRows::addRequest(const Request& request, const Context& context) {
  std::vector<Duration> offsets;
  std::vector<Duration> weights;
  std::vector<ContentId> stacks;
  std::vector<ThreadState> states;
  for (const auto& step : request.steps) {
    offsets.push_back(step.start - request.start);
    weights.push_back(step.weight);
    stacks.push_back(names_(step.stack));
    states.push_back(step.state);
  }
  const auto& place = places_[indexOf(request.context)];
  const std::uint32_t status =
      std::min(request.status, Request::kHighestStatus) + kOutcomeFactor * indexOf(request.ending);
  const auto writeTo = [&](TableIndex table, const auto&... more) {
    write(table, request.end(), place.host, context.service, contextIds_[indexOf(place.context)],
          request.id, request.method, status, request.pid, request.start, request.wall, request.cpu,
          request.peakMemoryBytes, request.draw, request.omitted, context.route, context.uid(),
          offsets, weights, stacks, states, more...);
  };
  if (!request.isBrief()) {
    writeTo(kRequests);
  }
  if (request.keeping != Keeping::kUntilDisplaced || !request.traceId.empty()) {
    writeTo(kRequestDetails, request.traceId, request.spanId, request.keeping);
  }
}

// A key may have several rows in a commit, since every reader adds them up.
void CommitRows::writeSumsIfMany() {
  if (samples_.size() + functionTimes_.size() > 900'000) {
    writeSums();
  }
}

void CommitRows::writeSums() {
  for (const auto& [key, sums] : std::exchange(samples_, {})) {
    const auto& [time, context, stack, opcode, state] = key;
    write(kFleetSamples, secondAt(time), serviceOf(context), contextIds_[indexOf(context)], stack,
          shared_.dictionary().opcodes[opcode], state, sums.first, sums.second);
  }
  for (const auto& [key, sums] : std::exchange(functionTimes_, {})) {
    const auto& [time, service, function, state] = key;
    write(kFunctionTimes, secondAt(time), serviceOf(service), function, state, sums.first,
          sums.second);
  }
  writeTotals(totals_.take(), shared_.dictionary(),
              [&](bool ofTime, Second time, ContextId context, const auto&... rest) {
                write(ofTime ? kFleetTotals : kFleetMeasuredTotals, time, serviceOf(context),
                      contextIds_[indexOf(context)], rest...);
              });
}

const Commit& CommitRows::finish() {
  names_.flush();
  blocks_.finish();
  writeSums();
  for (auto& table : tables_) {
    table.flush();
  }
  return commit_;
}

}  // namespace hotframe::clickhouse
