// Prints src/api/answers.ts: the answers' types in TypeScript. It reads the same lists of members
// that write the JSON, and those are only in the answers' source files.
#include <boost/core/demangle.hpp>
#include <set>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "daemon/query/answers.cc"
#include "daemon/query/code/answers.cc"
#include "daemon/query/diff/answers.cc"
#include "daemon/query/findings/answers.cc"
#include "daemon/query/host/answers.cc"
#include "daemon/query/views/answers.cc"
#include "daemon/web/file/index.cc"
// NOLINTEND(bugprone-suspicious-include)

namespace hotframe {
namespace {

// TopAnswer is "Top".
template <typename T>
std::string interfaceName() {
  constexpr std::string_view kSuffix = "Answer";
  auto name = boost::core::demangle(typeid(T).name());
  name.erase(0, name.rfind(':') + 1);
  name.resize(name.size() - (name.ends_with(kSuffix) ? kSuffix.size() : 0));
  return name;
}

class TypeScript {
 public:
  // Prints the interfaces that it needs and that are not yet printed.
  template <typename T>
  std::string typeOf(std::string_view base = std::is_base_of_v<Answer, T> ? "Answer" : "") {
    if constexpr (std::is_same_v<T, bool>) {
      return "boolean";
    } else if constexpr (std::is_arithmetic_v<T>) {
      return "number";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return "string";
    } else if constexpr (kIs<T, std::optional>) {
      return typeOf<typename T::value_type>() + " | null";
    } else if constexpr (kIs<T, std::vector>) {
      const auto element = typeOf<typename T::value_type>();
      return element.ends_with("null") ? "(" + element + ")[]" : element + "[]";
    } else if constexpr (kIs<T, std::map>) {
      return "Record<string, " + typeOf<typename T::mapped_type>() + ">";
    } else {
      auto name = interfaceName<T>();
      if (printed_.insert(name).second) {
        T value{};
        Members list{*this};
        members(value, list);
        fmt::print("\nexport interface {}{}{} {{\n{}}}\n", name, base.empty() ? "" : " extends ",
                   base, list.text);
      }
      return name;
    }
  }

 private:
  struct Members {
    TypeScript& script;
    std::string text;

    template <typename T>
    Members& operator()(std::string_view name, T& /*value*/) {
      text += fmt::format("  {}: {};\n", name, script.typeOf<T>());
      return *this;
    }
  };

  std::set<std::string> printed_;
};

void printTypes() {
  fmt::print(
      "// Generated from the answers' C++ definitions by ../../answer_types.cc. To change it, run\n"
      "// ninja -C build update_answer_types\n\n"
      "export interface Answer {{\n  partial: boolean;\n  note: string;\n"
      "  estimated_from?: number;\n}}\n");
  TypeScript script;
  script.typeOf<StateSeconds>();
  script.typeOf<FileIndex>();
  const auto diff = script.typeOf<DiffAnswer>();
  const std::vector<std::pair<std::string, std::string>> endpoints{
      {"top", script.typeOf<TopAnswer>()},
      {"flame", script.typeOf<FlameAnswer>()},
      {R"("flame-diff")", script.typeOf<FlameDiff>(diff)},
      {"activity", script.typeOf<ActivityAnswer>()},
      {"findings", script.typeOf<FindingsAnswer>()},
      {"releases", script.typeOf<ReleasesAnswer>()},
      {R"("host-totals")", script.typeOf<HostTotalsAnswer>()},
      {"hosts", script.typeOf<HostsAnswer>()},
      {"choices", script.typeOf<ChoicesAnswer>()},
      {"lines", script.typeOf<LinesAnswer>()},
      {"callers", script.typeOf<CallersAnswer>()},
      {"calls", script.typeOf<CallsAnswer>()},
      {"errors", script.typeOf<ErrorsAnswer>()},
      {"routes", script.typeOf<RoutesAnswer>()},
      {"requests", script.typeOf<RequestsAnswer>()},
      {"request", script.typeOf<TimelineAnswer>()},
      {"range", script.typeOf<RangeAnswer>()},
      {"ps", script.typeOf<ProcessesAnswer>()},
      {"dump", script.typeOf<ProcessesAnswer>()}};
  fmt::print("\n/** By endpoint. */\nexport interface Answers {{\n");
  for (const auto& [endpoint, type] : endpoints) {
    fmt::print("  {}: {};\n", endpoint, type);
  }
  fmt::print("}}\n");
}

}  // namespace
}  // namespace hotframe

int main() { hotframe::printTypes(); }
