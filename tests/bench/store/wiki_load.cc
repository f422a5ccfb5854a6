#include "tests/bench/store/wiki_load.h"

#include <algorithm>
#include <cmath>

#include "daemon/profile/calls.h"

namespace hotframe {
namespace {

constexpr double kDiscount = 0.7;
constexpr double kConcentration = 200;
constexpr std::size_t kRoutes = 20;
constexpr std::size_t kMaxDepth = 64;

}  // namespace

WikiLoad::WikiLoad(std::uint64_t seed) : random_(seed) {
  for (int i = 0; i < 300; ++i) {
    internals_.push_back(names_.intern(
        Function{word() + "_" + std::to_string(i), "", "", 0, FunctionKind::kInternal}));
  }
  lines_.resize(dictionary().functions.size());
  stacks_.push_back(enter({}, newFunction()));
  samples_ = 1;
}

std::size_t WikiLoad::skewed(std::size_t limit) {
  return static_cast<std::size_t>(std::pow(static_cast<double>(limit + 1), uniform())) - 1;
}

// One of 2,000, and always the same for its number.
std::string WikiLoad::word() {
  std::minstd_rand letters(7919 * (1 + skewed(2000)));
  std::string word(1, static_cast<char>('A' + letters() % 26));
  for (auto pairs = 2 + letters() % 3; pairs > 0; --pairs) {
    word += "aeiou"[letters() % 5];
    word += "bcdfglmnprstv"[letters() % 13];
  }
  return word;
}

FunctionId WikiLoad::newFunction() {
  if (classes_.empty() || chance(0.2)) {
    classes_.push_back("MediaWiki\\" + word() + "\\" + word() + word());
  }
  const auto& owner = classes_[below(classes_.size())];
  auto file = "includes" + owner.substr(owner.find('\\')) + ".php";
  std::replace(file.begin(), file.end(), '\\', '/');
  const auto id = names_.intern(Function{owner + "::get" + word() + word(), file, owner,
                                         static_cast<std::uint32_t>(20 + below(1500))});
  lines_.resize(dictionary().functions.size());
  lines_[indexOf(id)].resize(1 + skewed(24));
  return id;
}

// The application has some 12,000 functions that ever run, and calls the popular ones from most.
FunctionId WikiLoad::anyCallee() {
  if (chance(0.2)) {
    return internals_[skewed(internals_.size())];
  }
  const double unseen = 1 - dictionary().functions.size() / 12'000.0;
  called_.push_back(called_.empty() || chance(0.72 * unseen * unseen)
                        ? newFunction()
                        : called_[below(called_.size())]);
  return called_.back();
}

WikiLoad::Line& WikiLoad::lineOf(const Frame& frame) {
  const auto first = dictionary().functions[frame.function].firstLine;
  return lines_[indexOf(frame.function)][(frame.line - first) / 2];
}

StackId WikiLoad::enter(StackId caller, FunctionId function) {
  const auto lines = lines_[indexOf(function)].size();
  const auto first = dictionary().functions[function].firstLine;
  const Frame frame{caller, function,
                    lines == 0 ? 0 : first + 2 * static_cast<std::uint32_t>(skewed(lines))};
  if (lines != 0 && lineOf(frame).opcodes[0] == OpcodeId{}) {
    for (auto& opcode : lineOf(frame).opcodes) {
      opcode = names_.intern("OPCODE_" + std::to_string(skewed(80)));
    }
  }
  return names_.intern(frame);
}

// Leaves a known stack a few frames up, and goes down the call graph from there.
StackId WikiLoad::newStack() {
  for (;;) {
    const auto path = dictionary().path(stacks_[below(stacks_.size())]);
    auto depth = path.size();
    while (depth > 1 && chance(depth > 24 ? 0.75 : 0.5)) {
      --depth;
    }
    const auto fork = dictionary().stacks[path[depth - 1]];
    auto stack = enter(fork.caller, fork.function);
    for (; depth < kMaxDepth && dictionary().leaf(stack).kind == FunctionKind::kUser &&
           chance(depth < 18 ? 0.95 : 0.72);
         ++depth) {
      const auto frame = dictionary().stacks[stack];
      const auto known = lineOf(frame).callees.size();
      if (known == 0 || (known < 8 && chance(0.01))) {
        const auto callee = anyCallee();
        lineOf(frame).callees.push_back(callee);
      }
      const auto& callees = lineOf(frame).callees;
      stack = enter(stack, callees[skewed(callees.size())]);
    }
    sampled_.resize(dictionary().stacks.size());
    if (!sampled_[indexOf(stack)]) {
      sampled_[indexOf(stack)] = true;
      return stack;
    }
  }
}

// A known stack is drawn in proportion to its samples less the discount.
Sample WikiLoad::draw() {
  constexpr std::size_t kMaxRepeats = 1 << 24;
  const auto known = static_cast<double>(stacks_.size());
  const double at = uniform() * (kConcentration + samples_++) - kConcentration;
  StackId stack{};
  if (at < kDiscount * known) {
    stack = newStack();
    stacks_.push_back(stack);
  } else {
    const auto& from = at < known || repeats_.empty() ? stacks_ : repeats_;
    stack = from[below(from.size())];
    (repeats_.size() < kMaxRepeats ? repeats_.emplace_back() : repeats_[below(kMaxRepeats)]) =
        stack;
  }
  const auto& frame = dictionary().stacks[stack];
  const bool internal = frame.line == 0;
  const bool waits = internal && indexOf(frame.function) % 3 == 1;
  return {.stack = stack,
          .opcode = internal ? OpcodeId{} : lineOf(frame).opcodes[chance(0.25) ? 1 : 0],
          .state = chance(0.03)           ? ThreadState::kRunnable
                   : waits && chance(0.8) ? ThreadState::kBlocked
                                          : ThreadState::kCpu,
          .weight = kInterval,
          .ticks = 1};
}

Profile WikiLoad::segment(const Span& span) {
  std::vector<ContextId> contexts;
  for (std::size_t i = 0; i < kRoutes; ++i) {
    contexts.push_back(names_.intern(Context{
        "wiki", "/index.php?action=" + std::to_string(i), {{"host", span.host}, {"uid", "33"}}}));
  }
  Tally tally;
  Records kept;
  double samples = 0;
  double requests = 0;
  for (auto time = span.start; time < span.start + std::chrono::seconds(span.seconds);
       time += std::chrono::seconds(1)) {
    for (samples += 100.0 * span.workers / span.thinning; samples >= 1; --samples) {
      auto sample = draw();
      // The roots of a stack mostly tell its route. Here a stack is as good as its own root.
      const double own = (indexOf(sample.stack) * 2654435761U >> 8) * 0x1p-24;
      const auto route = std::pow(kRoutes + 1.0, chance(0.7) ? own : uniform()) - 1;
      sample.time = time;
      sample.context = contexts[static_cast<std::size_t>(route)];
      sample.weight = kInterval * span.thinning;
      sample.ticks *= span.thinning;
      tally.add(sample);
    }
    for (requests += 7.4 * span.workers / span.thinning; requests >= 1; --requests) {
      RequestTotal total;
      addRequest(time, contexts, span, kept, total);
      tally.add(total);
    }
    if (span.measures) {
      addMeasures(time, span, contexts, tally);
    }
  }
  auto records = tally.take();
  records.requests = std::move(kept.requests);
  return extract(dictionary(), std::move(records));
}

StackId WikiLoad::callOf(std::size_t number, std::uint32_t repeats) {
  auto& stack = calls_[{number, repeats}];
  if (stack == StackId{}) {
    const auto marker = names_.intern(
        Function{"[sql] SELECT * FROM table" + std::to_string(number / 3) + " WHERE id = ?",
                 "db:3306", "", 0, FunctionKind::kMarker});
    lines_.resize(dictionary().functions.size());
    const auto caller = dictionary().stacks[stacks_[number % stacks_.size()]].function;
    stack = names_.intern(Frame{{}, caller, 1});
    stack = repeats > 0 ? stack : names_.intern(Frame{stack, internals_[0]});
    stack = names_.intern(Frame{stack, marker, repeats});
  }
  return stack;
}

// For every 100 ticks: 25 samples of allocations, 5 of retained memory, an error, 40 runs of five
// statements and 4 repeats. Each route has 30 statements of its own.
void WikiLoad::addMeasures(Second time, const Span& span, const std::vector<ContextId>& contexts,
                           Tally& tally) {
  const auto add = [&](const Measure& measure, int count, std::int64_t weight, auto stackOf) {
    std::vector<ContextId> own;
    for (const auto id : contexts) {
      auto context = dictionary().contexts[id];
      context.measure = measure;
      own.push_back(names_.intern(context));
    }
    for (int i = 0; i < count * span.workers; ++i) {
      const auto route = skewed(kRoutes);
      tally.add(Sample{time,
                       own[route],
                       stackOf(route),
                       {},
                       ThreadState::kCpu,
                       Amount(weight),
                       measure == callTimeMeasure(CallKind::kSql) ? 5U : 1U});
    }
  };
  const auto anywhere = [&](std::size_t /*route*/) { return draw().stack; };
  add({"allocated", Measure::Of::kBytes}, 25, 512 << 10, anywhere);
  add({"retained", Measure::Of::kBytes, true}, 5, 512 << 10, anywhere);
  add({"errors", Measure::Of::kCount}, 1, 1, anywhere);
  add(callTimeMeasure(CallKind::kSql), 40, 1'000'000,
      [&](std::size_t route) { return callOf(30 * route + skewed(30), 0); });
  add(repeatedCallsMeasure(), 4, 2'000'000, [&](std::size_t route) {
    return callOf(30 * route + skewed(5), 2 + static_cast<std::uint32_t>(skewed(20)));
  });
}

// It takes 25 to 400 ms. The nth of its window is among the best eight so far 8 times in n.
void WikiLoad::addRequest(Second end, const std::vector<ContextId>& contexts, const Span& span,
                          Records& records, RequestTotal& total) {
  const Duration wall(static_cast<std::int64_t>(25e6 * std::pow(16, uniform())));
  const auto context = contexts[skewed(kRoutes)];
  const std::uint64_t count = span.thinning;
  const std::uint64_t memory = 20'000'000 + below(1 << 24);
  total = {end,
           context,
           {count,
            0,
            wall * span.thinning,
            wall * span.thinning * 4 / 5,
            wall,
            memory,
            {{RequestStats::bucketOf(wall), count}}}};

  auto& [window, seen] = requests_[context];
  const auto current = end - end.time_since_epoch() % kRequestWindow;
  seen = std::exchange(window, current) == current ? seen + span.thinning : span.thinning;
  if (chance(static_cast<double>(kSlowestRequests + kRandomRequests) / seen)) {
    const bool slow = chance(5.0 / 8);
    Request request{.id = std::to_string(random_()),
                    .context = context,
                    .method = "GET",
                    .status = 200,
                    .pid = static_cast<std::uint32_t>(1000 + below(64)),
                    .wall = slow ? std::chrono::milliseconds(400) - wall / seen : wall,
                    .cpu = wall * 4 / 5,
                    .peakMemoryBytes = memory,
                    .draw = static_cast<std::uint32_t>(random_()) / (slow ? 1 : seen)};
    request.start = end - request.wall;
    for (auto at = request.start; at + kInterval < end; at += kInterval) {
      const auto sample = draw();
      request.steps.push_back({at, kInterval, sample.stack, sample.state});
    }
    records.requests.push_back(std::move(request));
  }
}

}  // namespace hotframe
