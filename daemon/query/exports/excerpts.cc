#include "daemon/query/exports/excerpts.h"

#include <fmt/core.h>

#include "daemon/profile/interner.h"
#include "daemon/query/code/found_tree.h"
#include "daemon/query/exports/pieces.h"
#include "daemon/query/gaps.h"
#include "daemon/query/named_request.h"
#include "daemon/query/selection.h"
#include "daemon/text/escape.h"
#include "daemon/text/timestamp.h"

namespace hotframe {
namespace {

// Adds a stack of one frame that is no code, unless the filters would drop it. Time without a
// stack has no known state either.
std::optional<StackId> addMarkerStack(Dictionary& dictionary, const char* name,
                                      const Selector& selector) {
  const auto matches = [&](const Pattern& pattern) { return pattern.matches(name); };
  if (selector.state || !std::ranges::all_of(selector.focus, matches) ||
      std::ranges::any_of(selector.ignore, matches)) {
    return std::nullopt;
  }
  return dictionary.stacks.add(
      {{}, dictionary.functions.add({.name = name, .kind = FunctionKind::kMarker})});
}

void showLosses(Profile& profile, const Selector& selector) {
  if (profile.lost() > Amount{}) {
    if (const auto stack = addMarkerStack(profile.dictionary, kLostFrame, selector)) {
      for (const auto& loss : profile.records.losses) {
        profile.records.samples.push_back(
            {loss.time, loss.context, *stack, {}, ThreadState::kBlocked, loss.weight});
      }
    }
  }
  profile.records.losses.clear();
}

std::string titleOf(const Excerpt& excerpt, const Selector& selector, const std::string& subject) {
  auto title =
      (excerpt.unit.isSampledTime() ? excerpt.measure() + " time" : excerpt.measure()) + subject;
  const auto add = [&](const char* name, std::string_view value) {
    title += fmt::format(", {} {}", name, printable(value));
  };
  if (selector.service) {
    add("service", *selector.service);
  }
  if (selector.route) {
    add("route", *selector.route);
  }
  for (const auto& [key, value] : selector.labels) {
    add("label", fmt::format("{}={}", key, value));
  }
  if (selector.own) {
    title += ", own code";
  }
  for (const auto& pattern : selector.focus) {
    add("focus", pattern.text());
  }
  for (const auto& pattern : selector.ignore) {
    add("ignore", pattern.text());
  }
  return title;
}

// A range with both ends is taken at its word, since a scraper divides by its length.
std::pair<Second, Second> rangeOf(const Source& source, const Selector& selector) {
  if (selector.since >= Second{} && selector.until <= currentSecond()) {
    return {selector.since, selector.until};
  }
  const auto period = source.period();
  if (period.empty() || period.last < selector.since || period.first >= selector.until) {
    return {};
  }
  return {std::max(selector.since, period.first),
          std::min(selector.until, period.last + std::chrono::seconds(1))};
}

// As fine as the data and the size of the timeline allow. Zero if that leaves a single stretch.
std::chrono::seconds stepFor(const Source& source, Second since, Second until,
                             std::uint64_t stretches) {
  const auto finest = source.resolution(since, until);
  const auto step = ((until - since) / finest / static_cast<std::int64_t>(stretches) + 1) * finest;
  return step < until - since ? step : std::chrono::seconds{};
}

// Where most of the time passed in kept requests, as in a recording, their steps tell when. A few
// among thousands would only tear holes in the picture.
void addKeptRequests(const Source& source, const Selector& selector, Duration all,
                     Selection& selection) {
  RequestSearch search{.selector = selector.withAllSamples(), .limit = 100'000};
  Duration kept{};
  for (const auto& request : source.findRequests(search).profile.records.requests) {
    addTo(kept, request.wall);
  }
  if (kept <= all / 2) {
    return;
  }
  search.timelines = true;
  auto found = source.findRequests(search).profile;
  keepSampledSteps(found, selector.own);
  auto& [dictionary, records] = selection.profile;
  Interner names;
  Importer fromSamples(dictionary, names);
  for (auto& sample : records.samples) {
    sample = {sample.time,
              fromSamples(sample.context),
              fromSamples(sample.stack),
              {},
              sample.state,
              sample.weight,
              sample.ticks};
  }
  Importer fromRequests(found.dictionary, names);
  for (auto& request : found.records.requests) {
    request.context = fromRequests(request.context);
    fromRequests.rewrite(request.steps);
  }
  records = {.samples = std::move(records.samples), .requests = std::move(found.records.requests)};
  dictionary = names.take();
}

Excerpt describedRange(Profile profile, const Unit& unit, const Selector& selector,
                       std::pair<Second, Second> range, std::chrono::seconds step = {}) {
  const auto [since, until] = range;
  // Another tool's file has one time for all its samples, or none.
  const bool lasts = until - since > std::chrono::seconds(1) || selector.until == until;
  Excerpt excerpt{std::move(profile),
                  unit,
                  selector.state,
                  "",
                  since,
                  lasts ? until - since : Duration{},
                  step};
  const auto when = lasts ? fmt::format(" from {} to {}", formatTime(since), formatTime(until))
                          : " at " + formatTime(since);
  excerpt.title = titleOf(excerpt, selector, since == Second{} ? "" : when);
  return excerpt;
}

// Replaces the profile's totals with a stack for each call, and tells whether any were cut off. A
// tree does not count ticks, so they are shared out by weight.
bool placeTree(const CallTree& tree, ThreadState state, Profile& profile) {
  auto& dictionary = profile.dictionary;
  auto& records = profile.records;
  const auto& nodes = tree.nodes;
  const auto tick =
      static_cast<double>(profile.ticks()) / std::max(nodes[0].total, Amount(1)).real();
  records = {.losses = std::move(records.losses)};
  for (auto& loss : records.losses) {
    loss.context = {};
  }
  const auto addSample = [&](StackId stack, Amount weight) {
    records.samples.push_back({{},
                               {},
                               stack,
                               {},
                               state,
                               weight,
                               static_cast<std::uint64_t>(scaled(weight, tick).count())});
  };
  for (const auto& node : std::span(nodes).subspan(1)) {
    const auto tier = node.isGenerated() ? JitTier::kCompiled : JitTier::kUnknown;
    const auto stack =
        dictionary.stacks.add({StackId{node.parent}, FunctionId{node.function}, 0, tier});
    if (node.self > Amount{}) {
      addSample(stack, node.self);
    }
  }
  FunctionId small{};
  const auto cutOff = tree.cutOff();
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    if (cutOff[i] > Amount{}) {
      if (small == FunctionId{}) {
        small = dictionary.functions.add(
            {.name = CallTree::kSmallCalls, .kind = FunctionKind::kMarker});
      }
      addSample(dictionary.stacks.add({StackId{i}, small}), cutOff[i]);
    }
  }
  return small != FunctionId{};
}

}  // namespace

GatheredExcerpt excerptOfRange(const Source& source, const Selector& selector,
                               ExportDetail detail) {
  const auto [since, until] = rangeOf(source, selector);
  Grouping grouping{.stacks = true, .contexts = detail.contexts};
  const auto all =
      detail.timelineSamples > 0 ? source.aggregate(selector.withAllSamples(), {}) : Selection{};
  const bool small = all.profile.ticks() <= detail.timelineSamples;
  if (detail.timelineSamples > 0 && small) {
    grouping.step = stepFor(source, since, until, std::numeric_limits<std::int64_t>::max());
  }
  auto selection = source.aggregate(selector, grouping);
  const bool empty = selection.profile.records.samples.empty();
  if (!small && !empty) {
    const auto stretches = detail.timelineSamples / selection.profile.records.samples.size();
    grouping.step = stepFor(source, since, until, std::max<std::uint64_t>(1, stretches));
    if (grouping.step.count() > 0) {
      selection = source.aggregate(selector, grouping);
    }
  }
  showLosses(selection.profile, selector);
  const auto unit = source.unit(selector);
  if (detail.timelineSamples > 0 && small && unit.isSampledTime()) {
    addKeptRequests(source, selector, all.profile.sampledTime(), selection);
  }
  return {
      describedRange(std::move(selection.profile), unit, selector, {since, until}, grouping.step),
      selection.partial,
      empty ? explainNoSamples(source, selector) : explainGaps(source, selector)};
}

GatheredExcerpt excerptOfCutTree(const Source& source, const Selector& selector, TreeShape shape) {
  const auto range = rangeOf(source, selector);
  const auto share = shape.share;
  auto found = findTree(source, selector, std::move(shape));
  auto& profile = found.profile;
  const bool empty = profile.records.samples.empty();
  const auto isCut =
      placeTree(found.crown.tree, selector.state.value_or(ThreadState::kBlocked), profile);
  showLosses(profile, selector);
  auto note = std::string(
      "there are too many stacks to merge, so this has calls by function, with no lines or "
      "timeline");
  if (isCut) {
    note += fmt::format(", and calls under {:g}% of the total may be in {}", 100 * share,
                        CallTree::kSmallCalls);
  }
  return {
      describedRange(std::move(profile), source.unit(selector), selector, range), found.partial,
      empty ? explainNoSamples(source, selector) : joinNotes(note, explainGaps(source, selector))};
}

GatheredExcerpt excerptOfTotals(const Source& source, const Selector& selector, bool contexts) {
  const auto range = rangeOf(source, selector);
  Grouping grouping{.contexts = contexts, .histograms = false};
  Selection totals;
  try {
    totals = source.aggregate(selector.withAllSamples(), grouping);
  } catch (const QueryLimitError&) {
    // Only the lost time then lacks its hosts.
    grouping.hosts = false;
    totals = source.aggregate(selector.withAllSamples(), grouping);
  }
  return {describedRange(std::move(totals.profile), source.unit(selector), selector, range),
          totals.partial,
          joinNotes("there are too many stacks to merge, so they are in no order and may repeat",
                    explainGaps(source, selector))};
}

bool writePieces(const Source& source, Selector selector, bool contexts, const Excerpt& totals,
                 PieceWriter& writer) {
  Profile lost{totals.profile.dictionary, {.losses = totals.profile.records.losses}};
  showLosses(lost, selector);
  writer.add(lost);
  // What arrives while the file is written is not in the range that it states.
  if (totals.length > Duration{}) {
    selector.until = secondOf(totals.start + totals.length);
  }
  return forEachPiece(source, selector, contexts, [&](const Profile& piece) { writer.add(piece); });
}

GatheredExcerpt excerptOfRequest(const Source& source, const std::string& id,
                                 const Selector& selector) {
  auto [profile, partial, subset] = findNamedRequests(source, id);
  profile.records.requests.resize(1);
  keepSampledSteps(profile, selector.own);
  auto& [dictionary, records] = profile;
  auto& request = records.requests.front();
  const auto context = dictionary.contexts[request.context];
  const Selector filters{
      .state = selector.state, .focus = selector.focus, .ignore = selector.ignore};

  // A step does not count its ticks, so they are worked out from the service's interval.
  const Selector around{std::chrono::floor<std::chrono::hours>(request.start),
                        request.end() + std::chrono::seconds(1), context.service};
  const auto interval = Excerpt{source.aggregate(around, {}).profile}.interval();
  const Matcher matcher(filters, dictionary);
  std::erase_if(request.steps,
                [&](const Step& step) { return !matcher.matches(step.stack, step.state); });
  for (const auto& step : request.steps) {
    records.samples.push_back(
        {secondOf(step.start),
         request.context,
         step.stack,
         {},
         step.state,
         step.weight,
         static_cast<std::uint64_t>((step.weight + interval / 2) / interval)});
  }
  if (request.omitted > Duration{}) {
    if (const auto stack = addMarkerStack(dictionary, kOmittedFrame, filters)) {
      const auto start = request.start + std::max(request.wall - request.omitted, Duration{});
      request.steps.push_back({start, request.omitted, *stack, ThreadState::kBlocked});
      records.samples.push_back(
          {secondOf(start), request.context, *stack, {}, ThreadState::kBlocked, request.omitted});
    }
  }

  const auto subject = printable(
      fmt::format(" of request {} ({}{}{})", id, request.method, request.method.empty() ? "" : " ",
                  context.route.empty() ? context.service : context.route));
  const auto* why = filters.choosesAmongSamples() ? "nothing in this request matches the filters"
                                                  : "no tick fell inside this request";
  const auto* note = records.samples.empty() ? why : "";
  Excerpt excerpt{{},           source.unit(selector),  selector.state, "", request.start,
                  request.wall, std::chrono::seconds(1)};
  excerpt.profile = std::move(profile);
  excerpt.title = titleOf(excerpt, filters, subject);
  return {std::move(excerpt), partial, note};
}

}  // namespace hotframe
