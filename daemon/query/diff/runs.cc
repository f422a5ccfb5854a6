#include "daemon/query/diff/runs.h"

#include <numeric>

#include "daemon/profile/method.h"
#include "daemon/profile/projections/innermost_stacks.h"
#include "daemon/query/code/stack_tree.h"
#include "daemon/query/code/weights.h"
#include "daemon/query/selection.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

using ByRun = std::vector<double>;

// Of the amounts' sum, once each run's size is allowed for.
double varianceOverRuns(const ByRun& amounts, const ByRun& sizes) {
  const double size = std::reduce(sizes.begin(), sizes.end());
  if (amounts.size() < 2 || size <= 0) {
    return 0;
  }
  const double rate = std::reduce(amounts.begin(), amounts.end()) / size;
  double squares = 0;
  for (std::size_t run = 0; run < amounts.size(); ++run) {
    squares += (amounts[run] - rate * sizes[run]) * (amounts[run] - rate * sizes[run]);
  }
  const auto runs = static_cast<double>(amounts.size());
  return squares * runs / (runs - 1);
}

class RunSums {
 public:
  // Without a service it is about the whole side, and without a name about all of its rows.
  struct Key {
    std::optional<std::string> service;
    std::string name;
    std::optional<std::string> file;  // none for a route

    bool operator<(const Key& other) const {
      return std::tie(service, name, file) < std::tie(other.service, other.name, other.file);
    }
  };

  explicit RunSums(const Profile& totals) {
    const auto& contexts = totals.dictionary.contexts;
    for (const auto& sample : totals.records.samples) {
      runs_.try_emplace(std::string(contexts[sample.context].label(kRunLabel)), runs_.size());
    }
  }

  // It is 1 if some samples are of no run.
  std::size_t runs() const {
    return runs_.contains("") ? 1 : std::max<std::size_t>(runs_.size(), 1);
  }

  void addSizesAndSpeeds(const Profile& totals) {
    const auto& contexts = totals.dictionary.contexts;
    for (const auto& total : totals.records.requestTotals) {
      const auto& context = contexts[total.context];
      const auto count = static_cast<double>(total.stats.count);
      add(requests_[{context.service}], context, count);
      add(requests_[{context.service, routeWithMethod(context)}], context, count);
    }
    ByRun cpu(runs());
    ByRun work(runs());
    for (const auto& speed : totals.records.speeds) {
      add(cpu, contexts[speed.context], toSeconds(speed.cpu));
      add(work, contexts[speed.context], toSeconds(speed.work));
    }
    const double mean = std::reduce(work.begin(), work.end()) / std::reduce(cpu.begin(), cpu.end());
    for (std::size_t run = 0; run < runs(); ++run) {
      speeds_.push_back(cpu[run] > 0 && work[run] > 0 ? work[run] / cpu[run] / mean : 1);
    }
  }

  // What the machine's changes of pace add to a run is known, so it is no noise.
  void add(const Context& context, const Function& function, ThreadState state, double amount) {
    const auto run = runs_.find(context.label(kRunLabel));
    amount *= state == ThreadState::kCpu && run != runs_.end() ? speeds_[run->second] : 1;
    add(amounts_[{}], context, amount);
    add(amounts_[{{}, function.name, function.file}], context, amount);
    if (!context.route.empty()) {
      add(amounts_[{context.service}], context, amount);
      add(amounts_[{context.service, function.name, function.file}], context, amount);
      add(amounts_[{context.service, routeWithMethod(context)}], context, amount);
    }
  }

  // A service's runs are as large as their requests, and those of the whole side are all alike.
  double varianceOf(const Key& key) {
    return varianceOverRuns(amounts_[key], !key.service ? ByRun(runs(), 1)
                                           : key.file   ? requests_[{key.service}]
                                                        : requests_[key]);
  }

 private:
  void add(ByRun& sums, const Context& context, double amount) const {
    sums.resize(runs());
    if (const auto run = runs_.find(context.label(kRunLabel)); run != runs_.end()) {
      sums[run->second] += amount;
    }
  }

  std::map<std::string, std::size_t, std::less<>> runs_;
  ByRun speeds_;
  std::map<Key, ByRun> requests_;
  std::map<Key, ByRun> amounts_;
};

Context contextOfRun(const Context& context) {
  Context kept = context.brief({kRunLabel, kMethodLabel}).withRoute(context.route);
  kept.measure = context.measure;
  return kept;
}

}  // namespace

void measureRuns(const Source& source, const Parameters& parameters, const Unit& unit,
                 const Profile& totals, SideAnswer& side) {
  RunSums sums(totals);
  // A level is a mean over all the runs already.
  if (sums.runs() < 2 || unit.isLevel) {
    return;
  }
  sums.addSizesAndSpeeds(totals);
  InnermostStacks stacks({.contextOf = contextOfRun});
  source.project(parseSelector(parameters), stacks);
  const auto [names, records] = stacks.take();
  for (const auto& sample : records.samples) {
    if (isCompared(sample.state, parameters)) {
      sums.add(names.contexts[sample.context], names.leaf(blamedFrame(names, sample.stack)),
               sample.state, unit.amount(sample.weight));
    }
  }

  const auto spread = [&](MeasuredTime& part, const std::optional<std::string>& service) {
    part.totals.runs = sums.runs();
    part.totals.runVariance = sums.varianceOf({service});
    for (auto* rows : {&part.measures, &part.routes}) {
      for (RowSums& row : *rows) {
        row.runVariance = sums.varianceOf(row.latency ? RunSums::Key{row.service, row.name}
                                                      : RunSums::Key{service, row.name, row.file});
      }
    }
  };
  spread(side, std::nullopt);
  for (auto& service : side.services) {
    spread(service, service.service);
  }
}

}  // namespace hotframe
