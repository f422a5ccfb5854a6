#include "daemon/formats/tracks.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "daemon/profile/hash_tables.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

// The samples, less what has found its place on a track. A kept request's time is in the samples
// too, so its steps are taken from here and nothing counts twice. A step that the filters left out
// finds nothing to take.
class Unplaced {
 public:
  explicit Unplaced(const Excerpt& excerpt)
      : dictionary_(excerpt.profile.dictionary),
        step_(excerpt.step),
        samples_(excerpt.profile.records.samples) {
    std::stable_sort(samples_.begin(), samples_.end(),
                     [](const Sample& a, const Sample& b) { return a.time < b.time; });
    if (!excerpt.profile.records.requests.empty()) {
      for (auto& sample : samples_) {
        same_[{sample.stack, sample.state}].push_back(&sample);
        beneath_[placeOf(sample.stack, sample.state)].push_back(&sample);
      }
    }
  }

  // An agent's step ends in PHP, while its samples may go on into machine code and know a tier.
  void take(Step wanted, std::vector<Step>& steps) {
    const auto latest = secondOf(wanted.start + wanted.weight) + std::chrono::seconds(1);
    const auto tooEarly = [&, start = wanted.start](const Sample* sample) {
      return step_.count() > 0 && sample->time + step_ <= start;
    };
    for (const auto* list :
         {&same_[{wanted.stack, wanted.state}], &beneath_[placeOf(wanted.stack, wanted.state)]}) {
      for (auto at = std::partition_point(list->begin(), list->end(), tooEarly);
           at != list->end() && (*at)->time <= latest && wanted.weight > Duration{}; ++at) {
        if (const auto part = std::min((*at)->weight.time(), wanted.weight); part > Duration{}) {
          steps.push_back({wanted.start, part, (*at)->stack, wanted.state});
          (*at)->weight = (*at)->weight - part;
          wanted.weight -= part;
          wanted.start += part;
        }
      }
    }
  }

  const std::vector<Sample>& samples() const { return samples_; }

 private:
  using Place = std::tuple<StackId, FunctionId, std::uint32_t, ThreadState>;

  Place placeOf(StackId stack, ThreadState state) const {
    while (isMachineCode(dictionary_.leaf(stack).kind) &&
           dictionary_.stacks[stack].caller != StackId{}) {
      stack = dictionary_.stacks[stack].caller;
    }
    const auto& frame = dictionary_.stacks[stack];
    return {frame.caller, frame.function, frame.line, state};
  }

  const Dictionary& dictionary_;
  std::chrono::seconds step_;
  std::vector<Sample> samples_;
  HashMap<std::pair<StackId, ThreadState>, std::vector<Sample*>> same_;
  HashMap<Place, std::vector<Sample*>> beneath_;
};

// The threads of one process serve requests at the same time, so it may need several tracks.
void placeRequests(const Excerpt& excerpt, Unplaced& unplaced, std::vector<Track>& tracks) {
  std::vector<const Request*> requests;
  for (const auto& request : excerpt.profile.records.requests) {
    requests.push_back(&request);
  }
  std::stable_sort(requests.begin(), requests.end(),
                   [](const Request* a, const Request* b) { return a->start < b->start; });

  HashMap<std::pair<std::string_view, std::uint32_t>, std::vector<std::size_t>> lanes;
  for (const auto* request : requests) {
    std::vector<Step> steps;
    for (const auto& wanted : request->steps) {
      unplaced.take(wanted, steps);
    }
    if (steps.empty()) {
      continue;
    }
    const auto& context = excerpt.profile.dictionary.contexts[request->context];
    auto& own = lanes[{context.host(), request->pid}];
    auto lane = std::find_if(own.begin(), own.end(), [&](std::size_t i) {
      const auto& last = *tracks[i].requests.back();
      return last.start + last.wall - last.wall / 100 <= request->start;  // Clocks differ a little.
    });
    if (lane == own.end()) {
      lane = own.insert(lane, tracks.size());
      tracks.push_back({fmt::format("{}, pid {}", printable(context.service), request->pid), true,
                        request->pid});
    }
    auto& track = tracks[*lane];
    track.requests.push_back(request);
    for (auto step : steps) {
      step.start =
          std::max(step.start, track.steps.empty() ? excerpt.start : track.steps.back().start);
      track.steps.push_back(step);
    }
  }
}

// Lays steps that share a start end to end. Several processes together spend more time than passes,
// and then the steps move closer and keep their weights.
void spread(std::span<Step> steps, const Excerpt& excerpt) {
  const auto begin = std::max(steps.front().start, excerpt.start);
  auto room = std::max<Duration>(steps.front().start + excerpt.step - begin, {});
  Amount total;
  for (const auto& step : steps) {
    addTo(total, step.weight);
  }
  if (excerpt.step.count() == 0) {
    room = excerpt.unit.isTime() ? std::min<Duration>(total.time(), std::chrono::years(1))
                                 : Duration(std::chrono::seconds(1));
  }
  const bool fits = excerpt.unit.isTime() && total <= room;
  const double scale = fits ? 1 : static_cast<double>(room.count()) / total.real();
  for (Amount before; auto& step : steps) {
    step.start = begin + Duration(static_cast<Duration::rep>(before.real() * scale));
    addTo(before, step.weight);
  }
}

void placeTheRest(const Excerpt& excerpt, const Unplaced& unplaced, std::vector<Track>& tracks) {
  std::map<std::string_view, std::vector<Step>> byService;
  for (const auto& sample : unplaced.samples()) {
    // It may be more than one step can have.
    for (auto left = sample.weight; left > Amount{}; left = left - left.time()) {
      byService[excerpt.profile.dictionary.contexts[sample.context].service].push_back(
          {sample.time, left.time(), sample.stack, sample.state});
    }
  }
  for (auto& [service, steps] : byService) {
    for (auto first = steps.begin(); first != steps.end();) {
      const auto last = std::find_if(first, steps.end(),
                                     [&](const Step& step) { return step.start != first->start; });
      spread({first, last}, excerpt);
      first = last;
    }
    const auto name = service.empty() ? "all" : printable(service);
    tracks.push_back({.name = excerpt.step.count() == 0
                                  ? name + ", in no order"
                                  : fmt::format("{}, to the nearest {}", name,
                                                formatSeconds(toSeconds(excerpt.step))),
                      .steps = std::move(steps)});
  }
}

}  // namespace

std::vector<Track> tracksOf(const Excerpt& excerpt) {
  Unplaced unplaced(excerpt);
  std::vector<Track> tracks;
  placeRequests(excerpt, unplaced, tracks);
  placeTheRest(excerpt, unplaced, tracks);

  std::multimap<Amount, Track, std::greater<>> byWeight;
  for (auto& track : tracks) {
    Amount weight;
    for (const auto& step : track.steps) {
      addTo(weight, step.weight);
    }
    byWeight.emplace(weight, std::move(track));
  }
  tracks.clear();
  for (auto& entry : byWeight) {
    tracks.push_back(std::move(entry.second));
  }
  if (tracks.empty()) {
    tracks.push_back({"no samples"});
  }
  return tracks;
}

}  // namespace hotframe
