#include "daemon/web/file/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "daemon/query/code/answers.h"
#include "daemon/query/findings/answers.h"
#include "daemon/query/host/answers.h"
#include "daemon/query/views/answers.h"

namespace hotframe {
namespace {

// What the views ask for.
constexpr const char* kRankedRows = "200";
constexpr const char* kFailedRows = "50";
constexpr const char* kRequestRows = "500";
constexpr const char* kOverviewRows = "8";

// How many rows of a list have their links followed.
constexpr std::size_t kMainFindings = 50;
constexpr std::size_t kMainRows = 20;
constexpr std::size_t kFewRows = 5;
constexpr std::size_t kMemoryRoutes = 6;

// The order in which links are followed, until a limit is reached.
enum class Rank { kEvidence, kMain, kOfRoute, kMinor, kNever };

// The page's filters, beside the selector of the whole file.
using Scope = Parameters;

Parameters with(Parameters parameters, const Parameters& changes) {
  for (const auto& [name, value] : changes.entries()) {
    parameters.remove(name);
    parameters.add(name, value);
  }
  return parameters;
}

template <typename Row>
std::span<const Row> mainOf(const std::vector<Row>& rows, std::size_t count = kMainRows) {
  return std::span(rows).first(std::min(rows.size(), count));
}

template <typename Routed>
Scope scopeOfRoute(const Routed& row) {
  const auto route =
      row.method.empty() || row.route.empty() ? row.route : row.method + " " + row.route;
  return {{"service", row.service}, {"route", route}};
}

CodePlace placeOfError(const ErrorPlace& error) { return {error.function, error.file, error.line}; }

class Tour {
 public:
  explicit Tour(KeptAnswers& answers) : answers_(answers) {}

  std::string run(bool isOfDaemon) {
    const Scope all;
    auto note = overview(all, Rank::kMain);
    routes(all, Rank::kMain);
    calls(all, Rank::kMain, "", "");
    calls(all, Rank::kMain, "", "1");
    errors(all, Rank::kMain, "");
    memory(all, Rank::kMain, "retained", "line");
    flame(all);
    if (isOfDaemon && !get<HostsAnswer>("hosts", {}).rows.empty()) {
      hosts(all, Rank::kOfRoute);
    }
    later(Rank::kEvidence, [=, this] { mainFunctions(all, Rank::kMain); });
    later(Rank::kMain, [=, this] { otherChoices(all); });
    while (!pending_.empty() && answers_.mayGoOn()) {
      pending_.extract(pending_.begin()).mapped()();
    }
    return note;
  }

 private:
  // An answer that is missing has no rows to follow.
  template <typename T>
  T get(std::string_view endpoint, const Parameters& question) {
    const auto* json = answers_.keep(endpoint, question);
    return json != nullptr ? fromJson<T>(*json) : T{};
  }

  // Those of one rank keep their order.
  void later(Rank rank, std::function<void()> visit) {
    if (rank != Rank::kNever) {
      pending_.emplace(rank, std::move(visit));
    }
  }

  // Many links lead to one route or request.
  bool isFirstVisit(const Parameters& place) { return seen_.insert(place.entries()).second; }

  static Rank after(Rank rank) { return rank < Rank::kMinor ? Rank::kMinor : Rank::kNever; }

  // Each view. The rank is that of its links.

  std::string overview(const Scope& scope, Rank rank) {
    answers_.keep("activity", scope);
    answers_.keep("releases", scope);
    const auto findings = get<FindingsAnswer>("findings", with(scope, {{"limit", "0"}}));
    for (const auto& finding : mainOf(findings.rows, kMainFindings)) {
      later(rank == Rank::kMain ? Rank::kEvidence : Rank::kNever,
            [=, this] { evidence(scope, finding); });
    }
    answers_.keep("routes", with(scope, {{"limit", kOverviewRows}}));
    TopAnswer top;
    for (const auto* sort : {"", "total"}) {
      top = get<TopAnswer>("top", with(scope, {{"sort", sort}, {"limit", kOverviewRows}}));
      linkFunctions(scope, rank, top.rows);
    }
    return top.rows.empty() ? top.note : "";
  }

  void routes(const Scope& scope, Rank rank) {
    const auto all = get<RoutesAnswer>("routes", with(scope, {{"route", ""}, {"limit", "0"}}));
    const auto kept = get<RequestsAnswer>("requests", with(scope, {{"limit", kRequestRows}}));
    linkRequests(rank, mainOf(kept.rows, scope.has("route") ? kFewRows : kMainRows));
    if (scope.entries().empty()) {
      const bool hasServices = std::ranges::any_of(
          all.rows, [&](const RouteRow& row) { return row.service != all.rows.front().service; });
      for (const auto& row : mainOf(all.rows)) {
        linkRoute(rank, scopeOfRoute(row));
        linkRoute(rank, with(scopeOfRoute(row), {{"service", hasServices ? row.service : ""}}));
      }
    }
  }

  void calls(const Scope& scope, Rank rank, const std::string& kind, const std::string& repeated) {
    const auto found = get<CallsAnswer>(
        "calls", with(scope, {{"kind", kind}, {"repeated", repeated}, {"limit", kRankedRows}}));
    for (const auto& row : mainOf(found.rows)) {
      linkLine(scope, rank, row.loop, "repeated_call_time");
      linkLine(scope, rank, row.caller, row.kind + "_time");
      linkRoute(after(rank), scopeOfRoute(row));
    }
  }

  void errors(const Scope& scope, Rank rank, const std::string& kind) {
    const auto found =
        get<ErrorsAnswer>("errors", with(scope, {{"kind", kind}, {"limit", kRankedRows}}));
    for (const auto* outcome : {"error", "out_of_memory", "timeout", "killed"}) {
      failed(scope, rank, outcome);
    }
    for (const auto& row : mainOf(found.rows)) {
      linkLine(scope, rank, placeOfError(row.error), "counted_errors");
      for (const auto& route : mainOf(row.routes, 3)) {
        linkRoute(after(rank), scopeOfRoute(route));
      }
    }
  }

  // The slowest, and the slowest of each cause.
  void failed(const Scope& scope, Rank rank, const char* outcome) {
    const auto kept = get<RequestsAnswer>(
        "requests", with(scope, {{"outcome", outcome}, {"limit", kFailedRows}}));
    linkRequests(rank, mainOf(kept.rows, kFewRows));
    std::set<ErrorPlace> causes;
    for (const auto& row : kept.rows) {
      if (row.error && causes.insert(*row.error).second) {
        linkRequests(rank, {&row, 1});
        linkLine(scope, rank, placeOfError(*row.error), "counted_errors");
      }
    }
  }

  void memory(const Scope& scope, Rank rank, const char* measure, const char* by) {
    const auto measured = with(scope, {{"measure", measure}});
    const auto top = get<TopAnswer>("top", with(measured, {{"by", by}, {"limit", kRankedRows}}));
    linkFunctions(measured, rank, mainOf(top.rows));
    failed(with(scope, {{"own", ""}}), rank, "out_of_memory");
    auto rows = get<RoutesAnswer>("routes", with(scope, {{"own", ""}, {"limit", "0"}})).rows;
    const auto linkLargest = [&](auto size) {
      std::ranges::stable_sort(rows, std::greater(), size);
      for (const auto& row : mainOf(rows, kMemoryRoutes)) {
        linkRoute(after(rank), scopeOfRoute(row));
      }
    };
    linkLargest(&RouteRow::peakMemoryBytes);
    linkLargest([](const RouteRow& row) {
      return row.memoryGrowthBytes / std::max(1.0, static_cast<double>(row.requests));
    });
    later(rank, [=, this] { flame(measured); });
  }

  void flame(const Scope& scope) {
    answers_.keep("flame", scope);
    answers_.keep("activity", scope);
  }

  CallersAnswer callers(const Scope& scope, const CodePlace& function) {
    const auto file = function.file.empty() ? ":0" : function.file;
    return get<CallersAnswer>(
        "callers", with(scope, {{"function", function.name}, {"file", file}, {"limit", "0"}}));
  }

  // Of a function without lines, the view has those that call it.
  void lines(const Scope& scope, Rank rank, const CodePlace& function) {
    const auto question = with(scope, {{"function", function.name}, {"file", function.file}});
    answers_.keep("top", with(scope, {{"limit", "0"}}));
    const auto found = get<LinesAnswer>("lines", question);
    if (!found.rows.empty() || found.function.name.empty()) {
      return;
    }
    const auto calling = callers(scope, function).callers;
    for (const auto& row : mainOf(calling, kFewRows)) {
      later(rank, [=, this] { lines(scope, Rank::kNever, {row.name, row.file}); });
    }
  }

  void hosts(const Scope& scope, Rank rank) {
    const auto totals =
        get<HostTotalsAnswer>("host-totals", with(scope, {{"label", ""}, {"limit", "0"}}));
    answers_.keep("routes", with(scope, {{"limit", "0"}}));
    for (const auto& row : mainOf(totals.rows)) {
      const auto question = with(scope, {{"label", "host=" + row.host}, {"limit", "0"}});
      later(rank, [=, this] { answers_.keep("routes", question); });
    }
  }

  void request(const std::string& key, Rank rank) {
    if (!isFirstVisit({{"request", key}})) {
      return;
    }
    const auto found = get<TimelineAnswer>("request", {{"id", key}});
    const Scope scope{{"service", found.request.service}, {"route", found.request.route}};
    later(rank, [=, this] { answers_.keep("request", {{"id", key}, {"own", "1"}}); });
    if (const auto& error = found.request.error) {
      linkLine(scope, rank, placeOfError(*error), "counted_errors");
    }
    linkLine(scope, rank, found.denied ? found.denied->caller : found.request.errorCaller,
             "errors");
    for (const auto& growth : mainOf(found.heapGrowth, kFewRows)) {
      linkLine(scope, rank, growth.caller.value_or(growth.frames.at(0)), "allocated");
    }
    for (const auto& row : mainOf(found.functions, kFewRows)) {
      linkFunction(scope, rank, row.function);
    }
    for (const auto& row : mainOf(found.calls, kFewRows)) {
      linkLine(scope, rank, row.caller, row.kind + "_time");
    }
    for (const auto& row : mainOf(found.errors, kFewRows)) {
      linkLine(scope, rank, placeOfError(row.error), "counted_errors");
    }
  }

  // As in ../src/views/overview/evidence.ts.
  void evidence(Scope scope, const Finding& finding) {
    const auto& found = finding.evidence;
    const auto narrow = [&](const char* name, const std::string& start, const std::string& value) {
      scope = value.empty() ? scope : with(scope, {{name, start + value}});
    };
    narrow("service", "", found.service);
    narrow("route", found.method.empty() ? "" : found.method + " ", found.route);
    narrow("label", "host=", found.host);
    if (found.place && !found.place->file.empty()) {
      lines(with(scope, {{"measure", found.measure}}), Rank::kMain, *found.place);
    }
    linkRoute(Rank::kMain, scope);
    if (found.view == "compare") {
      answers_.keep("flame-diff", with(scope, {{"base", found.base}, {"new", found.next}}));
    } else if (found.view == "calls") {
      calls(scope, Rank::kOfRoute, found.callKind, finding.kind == "repeated_call" ? "1" : "");
    } else if (found.view == "errors") {
      errors(scope, Rank::kOfRoute, found.error ? found.error->kind : "");
    } else if (found.view == "request") {
      request(found.request, Rank::kMain);
    } else if (found.view == "memory") {
      memory(scope, Rank::kOfRoute, "retained", "line");
    } else if (found.view == "hosts") {
      hosts(scope, Rank::kMinor);
    } else if (found.view == "flame") {
      flame(scope);
    }
  }

  // The lines and the callers of those with the most self time and the most total time.
  void mainFunctions(const Scope& scope, Rank rank) {
    auto rows = get<TopAnswer>("top", with(scope, {{"limit", "0"}})).rows;
    const auto link = [&](const TopRow& row) {
      const CodePlace function{row.name, row.file, row.line};
      later(rank, [=, this] { lines(scope, after(rank), function); });
      later(rank, [=, this] { callers(scope, function); });
    };
    // Lines opens on this one.
    if (const auto first = std::ranges::find_if(rows, [](auto& row) { return !row.file.empty(); });
        first != rows.end()) {
      lines(scope, rank, {first->name, first->file});
    }
    std::ranges::for_each(mainOf(rows), link);
    std::ranges::stable_sort(rows, std::greater(), &TopRow::totalSeconds);
    std::ranges::for_each(mainOf(rows), link);
  }

  // What the switches of the views lead to.
  void otherChoices(const Scope& scope) {
    for (const auto* kind : {"sql", "http", "cache"}) {
      for (const auto* repeated : {"", "1"}) {
        later(Rank::kMain, [=, this] { calls(scope, Rank::kMinor, kind, repeated); });
      }
    }
    for (const auto* kind : {"exception", "fatal", "warning", "notice", "deprecation"}) {
      later(Rank::kMain, [=, this] { errors(scope, Rank::kMinor, kind); });
    }
    for (const auto* measure : {"retained", "allocated"}) {
      for (const auto* by : {"line", "function"}) {
        later(Rank::kMain, [=, this] { memory(scope, Rank::kMinor, measure, by); });
      }
    }
    later(Rank::kMinor, [=, this] {
      const auto own = with(scope, {{"own", "1"}});
      flame(own);
      memory(own, Rank::kNever, "retained", "line");
    });
  }

  // Links, as in ../src/parts/links.tsx.

  void linkLine(const Scope& scope, Rank rank, const std::optional<CodePlace>& place,
                const std::string& measure) {
    if (place && !place->file.empty() && !place->name.empty()) {
      const auto measured = with(scope, {{"measure", measure}});
      later(rank, [=, this] { lines(measured, after(rank), *place); });
    }
  }

  void linkFunction(const Scope& scope, Rank rank, const CodePlace& function) {
    for (const std::string kind : {"sql", "http", "cache"}) {
      if (function.name.starts_with(fmt::format("[{}] ", kind))) {
        const auto ofCalls = with(scope, {{"own", ""}, {"measure", ""}});
        later(rank, [=, this] { calls(ofCalls, after(rank), kind, ""); });
        return;
      }
    }
    later(rank, [=, this] { lines(scope, after(rank), function); });
  }

  void linkFunctions(const Scope& scope, Rank rank, std::span<const TopRow> rows) {
    for (const auto& row : rows) {
      linkFunction(scope, rank, {row.name, row.file, row.line});
    }
  }

  void linkRequests(Rank rank, std::span<const RequestRow> rows) {
    for (const auto& row : rows) {
      later(rank, [=, this, key = row.key] { request(key, after(rank)); });
    }
  }

  // The route stays chosen when the reader goes on to another view.
  void linkRoute(Rank rank, const Scope& scope) {
    if (scope.get("route") == "") {
      return;
    }
    later(rank, [=, this] {
      if (!isFirstVisit(scope)) {
        return;
      }
      routes(scope, rank == Rank::kMain ? Rank::kOfRoute : Rank::kNever);
      flame(scope);
      later(after(rank), [=, this] {
        overview(scope, Rank::kNever);
        calls(scope, Rank::kNever, "", "");
        calls(scope, Rank::kNever, "", "1");
        errors(scope, Rank::kNever, "");
        memory(scope, Rank::kNever, "retained", "line");
        mainFunctions(scope, Rank::kNever);
      });
    });
  }

  KeptAnswers& answers_;
  std::multimap<Rank, std::function<void()>> pending_;
  std::set<std::vector<Parameters::Entry>> seen_;
};

}  // namespace

std::string keepViews(KeptAnswers& answers, bool isOfDaemon) {
  return Tour(answers).run(isOfDaemon);
}

void keepOneRequest(KeptAnswers& answers, const std::string& key) {
  answers.keep("request", {{"id", key}});
  answers.keep("request", {{"id", key}, {"own", "1"}});
}

}  // namespace hotframe
