#include "tests/fuzz/uses.h"

#include <algorithm>

#include "daemon/query/catalog.h"
#include "daemon/query/exports/export.h"
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/forwarding.h"
#include "tests/fuzz/target.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::fuzz {
namespace {

struct Question {
  std::string_view query;
  Parameters parameters;
};

// The names are those of seedProfile. There is no `lines`, which would open the input's paths.
std::vector<Question> questions() {
  const Parameters::Entry base{"base", "route=/cart"};
  const Parameters::Entry changed{"new", "route=/pay"};
  std::vector<Question> all{
      {"top", {{"focus", "f1"}, {"ignore", "f2"}, {"time", "cpu"}, {"sort", "total"}}},
      {"callers", {{"function", "f1"}}},
      {"tree", {}},
      {"tree", {{"function", "f2"}, {"min", "0"}}},
      {"diff", {base, changed, {"noise", "1"}}},
      {"diff", {base, changed, {"per", "share"}, {"fail-over", "5%"}}},
      {"diff", {{"base", "..1800000002"}, {"new", "1800000002.."}, {"by", "route"}}},
      {"flame-diff", {base, changed}},
      {"routes", {}},
      {"requests", {}},
      {"request", {{"id", "1"}}},
      {"flame", {{"limit", "5"}}},
      {"activity", {}},
      {"choices", {}},
      {"export", {{"format", "speedscope"}, {"request", "1"}}},
      {"export", {{"format", "firefox"}, {"request", "1"}}},
  };
  for (const char* by : {"function", "line", "file", "class", "opcode", "engine", "host", "route",
                         "service", "label:version"}) {
    all.push_back({"top", {{"by", by}}});
  }
  for (const char* format :
       {"folded", "pprof", "speedscope", "firefox", "callgrind", "otlp", "svg"}) {
    all.push_back({"export", {{"format", format}}});
  }
  return all;
}

}  // namespace

void ask(const Source& source, std::string_view input) {
  static const auto kQuestions = questions();
  const auto& question = kQuestions[std::hash<std::string_view>()(input) % kQuestions.size()];
  const auto& queries = storedQueries();
  const auto query = std::find_if(queries.begin(), queries.end(), [&](const StoredQuery& known) {
    return known.name == question.query;
  });
  insist(query != queries.end(), "the API has this query");
  try {
    if (question.query == "export") {
      download(source, question.parameters);
      return;
    }
    const std::string json = query->answer({source, question.parameters}, question.parameters);
    insist(std::all_of(json.begin(), json.end() - 1,
                       [](unsigned char c) { return c >= ' ' && c < 0x80; }),
           "an answer is one line of ASCII");
  } catch (const std::runtime_error&) {
    // No such function, an empty side, or past a limit.
  }
}

void insistOnStorable(const Profile& profile) {
  const std::string blob = encodeSegment("fuzz", 1, profile);
  insist(decodeSegment(blob).profile == profile, "a segment reads back as it was written");
  checkSegment(blob, [](Context&) {});
}

Profile seedProfile(unsigned seed) {
  constexpr int kSamples = 8;
  Profile profile = madeUpProfile(seed, kMadeUpTime + std::chrono::seconds(seed), kSamples);
  auto& [names, records] = profile;
  const ContextId pay = names.contexts.add({"shop", "/pay", {{"env", "a\"b"}, {"host", "web2"}}});
  for (const Function& function :
       {Function{"{closure:vendor/acme/cart/a.php:3}", "vendor/acme/cart/a.php", "", 3},
        Function{"memcpy", "libc.so.6", "", 0, FunctionKind::kNative},
        Function{"TRACE-1$f1$2", "", "", 0, FunctionKind::kGenerated},
        Function{"[gc]", "", "", 0, FunctionKind::kMarker},
        Function{"A\\<b>::\xff\x1b;", "c d.php", "A\\<b>", 1}}) {
    Sample sample = records.samples[records.samples.size() % kSamples];
    sample.stack = names.stacks.add({sample.stack, names.functions.add(function), 4});
    sample.context = pay;
    sample.time += std::chrono::seconds(records.samples.size() % 3);
    records.samples.push_back(sample);
  }
  records.requestTotals.push_back(records.requestTotals.front());
  records.requestTotals.back().context = pay;
  return profile;
}

std::string plainBytes(std::string_view compressed) {
  return decompress(compressed, kMaxSegmentBytes).value();
}

}  // namespace hotframe::fuzz
