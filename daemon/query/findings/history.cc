#include "daemon/query/findings/history.h"

#include <algorithm>

#include "daemon/query/findings/findings.h"
#include "daemon/query/findings/thresholds.h"
#include "daemon/query/selection.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

std::chrono::seconds historyStep(std::chrono::seconds length, std::chrono::seconds resolution) {
  constexpr int kMostSteps = 150;
  for (const int seconds : {1, 5, 15, 60, 300, 900, 3600, 21600}) {
    if (const std::chrono::seconds step(seconds);
        step >= resolution && step * kMostSteps >= length) {
      return step;
    }
  }
  return std::chrono::ceil<std::chrono::days>(length / kMostSteps);
}

// Follows one service's releases through time, and notes each that takes over.
class Succession {
 public:
  Succession(const std::string& service, const WorkByRelease& releases, History& history)
      : service_(service), history_(history) {
    std::map<Second, std::vector<const Release*>> steps;
    for (const auto& release : releases) {
      for (const auto& [time, work] : release.second) {
        steps[time].push_back(&release);
      }
    }
    for (auto& [time, running] : steps) {
      // Of those that appear together, the later one stays longer, or else has the higher number.
      std::ranges::stable_sort(running, {}, [](const Release* release) {
        return std::pair(lastOf(*release), release->first.size());
      });
      for (const auto* release : running) {
        if (firstOf(*release) == time) {
          arrive(*release);
        }
      }
      followLoneRelease(running, time);
    }
  }

  // In the order in which they took over.
  void listReleases() const {
    for (const auto* release : order_) {
      double requests = 0;
      for (const auto& [time, work] : release->second) {
        requests += work.requests;
      }
      history_.releases.push_back({service_, release->first, toUnixTime(firstOf(*release)),
                                   toUnixTime(lastOf(*release)),
                                   static_cast<std::uint64_t>(std::min(requests, 1e19))});
    }
  }

 private:
  using Release = WorkByRelease::value_type;

  static Second firstOf(const Release& release) { return release.second.begin()->first; }
  static Second lastOf(const Release& release) { return release.second.rbegin()->first; }

  // The label is a folder's name, so two applications in one pool have two. Only numbered ones are
  // taken for releases while both go on running, and a site's whole path never is.
  bool replaces(const Release& next, Second time) const {
    const auto& previous = *order_.back();
    const auto isNumbered = [](const Release& release) {
      return release.first.find_first_of("0123456789") != std::string::npos;
    };
    const bool isOver = lastOf(previous) <= time + history_.step && lastOf(previous) < lastOf(next);
    return !previous.first.starts_with('/') && !next.first.starts_with('/') &&
           (isOver || (firstOf(previous) < time && isNumbered(previous) && isNumbered(next)));
  }

  void takeOver(const Release& next, Second time) {
    history_.deploys.push_back({service_, next.first, order_.back()->first, toUnixTime(time)});
    std::erase(order_, &next);
    order_.push_back(&next);
    hasServedAlone_ = false;
  }

  // A release may get a few requests to warm it up, while the other one goes on with the traffic.
  Second endOfWarmUp(const Release& release) const {
    const auto& previous = order_.back()->second;
    double warming = 0;
    auto end = firstOf(release);
    auto step = release.second.begin();
    for (auto next = std::next(step); next != release.second.end(); step = next++) {
      warming += step->second.requests;
      double meanwhile = 0;
      for (auto at = previous.upper_bound(step->first); at != previous.lower_bound(next->first);
           ++at) {
        meanwhile += at->second.requests;
      }
      if (warming >= thresholds::kRequestsOfTraffic) {
        break;
      }
      end = meanwhile > warming ? next->first : end;
    }
    return end;
  }

  void arrive(const Release& release) {
    if (!order_.empty() && replaces(release, endOfWarmUp(release))) {
      return takeOver(release, endOfWarmUp(release));
    }
    order_.push_back(&release);
    hasServedAlone_ = false;
  }

  // A worker that still runs the old release is no rollback, and neither is a canary's quiet step.
  void followLoneRelease(const std::vector<const Release*>& running, Second time) {
    if (running.size() > 1) {
      alone_ = nullptr;
      return;
    }
    if (std::exchange(alone_, running.front()) != running.front()) {
      aloneSince_ = time;
      requestsAlone_ = 0;
    }
    requestsAlone_ += alone_->second.at(time).requests;
    if (requestsAlone_ < thresholds::kRequestsOfTraffic) {
      return;
    }
    if (alone_ != order_.back() && hasServedAlone_ && replaces(*alone_, aloneSince_)) {
      takeOver(*alone_, aloneSince_);
    }
    hasServedAlone_ = hasServedAlone_ || alone_ == order_.back();
  }

  const std::string& service_;
  History& history_;
  std::vector<const Release*> order_;  // the current one is last
  bool hasServedAlone_ = false;        // the current one
  const Release* alone_ = nullptr;
  Second aloneSince_;
  double requestsAlone_ = 0;
};

void findDeploys(History& history) {
  std::map<std::string, WorkByRelease> services;
  for (const auto& [key, releases] : history.routes) {
    for (const auto& [release, steps] : releases) {
      if (release.empty()) {
        continue;
      }
      auto& sums = services[key[0]][release];
      for (const auto& [time, work] : steps) {
        sums[time].add(work);
      }
    }
  }
  for (const auto& [service, releases] : services) {
    Succession(service, releases, history).listReleases();
  }
  std::ranges::stable_sort(history.deploys, {}, &Deploy::time);
}

}  // namespace

WorkOverTime ofAllReleases(const WorkByRelease& releases) {
  WorkOverTime all;
  for (const auto& [release, steps] : releases) {
    for (const auto& [time, work] : steps) {
      all[time].add(work);
    }
  }
  return all;
}

History::History(const Source& source, const Selector& asked) : selector(asked.withAllSamples()) {
  const auto period = source.period();
  const std::chrono::seconds lookBack(static_cast<int>(thresholds::kLookBack));
  if (period.empty() || asked.until <= period.first || asked.since > period.last) {
    selector.since = selector.until = {};
    return;
  }
  selector.since = std::max(asked.since, period.first + lookBack) - lookBack;
  selector.until = std::min(asked.until, period.last + std::chrono::seconds(1));
  step = historyStep(selector.until - selector.since,
                     source.resolution(selector.since, selector.until));
  const auto found = source.aggregate(
      selector, {.contexts = true, .step = step, .hosts = false, .histograms = false});
  partial = found.partial;

  const auto& contexts = found.profile.dictionary.contexts;
  std::vector<WorkOverTime*> byContext(contexts.size());
  const auto workOf = [&](const auto& record) -> StepWork& {
    auto& steps = byContext[indexOf(record.context)];
    if (steps == nullptr) {
      const auto& context = contexts[record.context];
      steps = &routes[routeKeyOf(context)][std::string(context.release())];
    }
    return (*steps)[record.time];
  };
  for (const auto& total : found.profile.records.requestTotals) {
    workOf(total).add({static_cast<double>(total.stats.count), toSeconds(total.stats.wall)});
  }
  for (const auto& sample : found.profile.records.samples) {
    const double seconds = toSeconds(sample.weight);
    workOf(sample).add({0, sample.state == ThreadState::kRunnable ? -seconds : 0, seconds});
  }
  findDeploys(*this);
}

ReleasesAnswer releases(const Source& source, const Parameters& parameters) {
  const auto selector = parseSelector(parameters);
  History history(source, selector);
  std::erase_if(history.deploys, [&](const Deploy& deploy) {
    return deploy.time + static_cast<double>(history.step.count()) <=
           static_cast<double>(selector.since.time_since_epoch().count());
  });
  return {{history.partial},
          toUnixTime(history.selector.since),
          history.step.count(),
          std::move(history.releases),
          std::move(history.deploys)};
}

}  // namespace hotframe
