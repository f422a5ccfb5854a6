// hotframe top --live: top, asked again every second, with keys to sort, filter and open a
// function.
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <string.h>

#include "daemon/cli/queries/answer_tables.h"
#include "daemon/cli/queries/top_screen.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

class LiveTop {
 public:
  explicit LiveTop(Parameters parameters) : parameters_(std::move(parameters)) {
    parameters_.remove("live");
    if (!parameters_.has("since") && !parameters_.has("until") && !parameters_.has("input")) {
      parameters_.add("since", "1m");
    }
    // Before the screen is taken over, so that a mistake is reported in the usual way.
    askTop();
  }

  void run() {
    using std::chrono::steady_clock;
    constexpr int kRestPerWork = 4;  // so that a long range does not keep the daemon busy
    const Screen screen;
    for (auto due = steady_clock::now(); !quit_;) {
      const auto start = steady_clock::now();
      const bool refreshes = !paused_ && !parameters_.has("input");
      if (std::exchange(changed_, false) || (refreshes && start >= due)) {
        refresh();
        const auto now = steady_clock::now();
        due = now + std::max<Duration>(std::chrono::seconds(1), kRestPerWork * (now - start));
      }
      room_ = std::max<std::size_t>(screen.height(), kFixedLines + 1) - kFixedLines;
      screen.draw(content());
      press(screen.waitForKey(
          refreshes ? std::chrono::ceil<std::chrono::milliseconds>(due - steady_clock::now())
                    : std::chrono::seconds(1)));
    }
  }

 private:
  static constexpr std::size_t kFixedLines = 4;

  Parameters without(std::initializer_list<const char*> names) const {
    auto parameters = parameters_;
    for (const auto* name : names) {
      parameters.remove(name);
    }
    return parameters;
  }

  void askTop() {
    auto question = without({"source-root"});
    if (!question.has("limit")) {
      question.add("limit", typing_ || !filter_.empty() ? "0" : "500");
    }
    answer_ = fromJson<TopAnswer>(ask("top", top, question));
    status_ = answer_.partial ? whyPartial<TopAnswer>(question) : answer_.note;
  }

  void askOpened(const TopRow& row) {
    auto question = without({"by", "sort", "limit"});
    question.add("function", row.name);
    // Only a file can have namesakes, and an older daemon would not understand the line.
    question.add("file", question.has("input") ? location(row.file, row.line) : row.file);
    const auto source = askLines(question);
    question.remove("source-root");
    const auto neighbours = fromJson<CallersAnswer>(ask("callers", callers, question));
    headline_ = linesHeadline(source);
    status_ = !source.sourceNote.empty() || source.rows.empty() ? source.sourceNote : source.note;
    page_ = linesTable(source).lines();
    page_.resize(page_.empty() ? 0 : page_.size() + 1);
    const auto more = callersTable(neighbours).lines();
    page_.insert(page_.end(), more.begin(), more.end());
  }

  // A daemon that restarts is no reason to leave.
  void refresh() {
    try {
      if (opened_) {
        askOpened(*opened_);
      } else {
        askTop();
      }
    } catch (const std::exception& error) {
      status_ = error.what();
    }
  }

  std::vector<TopRow> filteredRows() const {
    auto rows = answer_.rows;
    std::erase_if(rows, [&](const TopRow& row) {
      return ::strcasestr(row.name.c_str(), filter_.c_str()) == nullptr &&
             ::strcasestr(row.file.c_str(), filter_.c_str()) == nullptr;
    });
    return rows;
  }

  // The selection stays on its row when the order changes.
  std::size_t selectedIn(const std::vector<TopRow>& rows) const {
    const auto found = std::find_if(rows.begin(), rows.end(), [&](const TopRow& row) {
      return selected_ && row.name == selected_->name && row.file == selected_->file &&
             (answer_.by != "line" || row.line == selected_->line);
    });
    return found == rows.end() ? 0 : found - rows.begin();
  }

  std::vector<ScreenLine> content() {
    using Look = ScreenLine::Look;
    std::vector<ScreenLine> shown{{printable(opened_                ? headline_
                                             : answer_.rows.empty() ? ""
                                                                    : topHeadline(answer_)),
                                   Look::kBold},
                                  {printable(status_.empty() ? settings() : status_)}};
    if (opened_) {
      scroll_ = std::min(scroll_, std::max(page_.size(), room_ + 1) - room_ - 1);
      for (auto i = scroll_; i < std::min(page_.size(), scroll_ + room_ + 1); ++i) {
        shown.push_back({page_[i]});
      }
    } else {
      const auto rows = filteredRows();
      const auto selected = selectedIn(rows);
      const auto first = selected / room_ * room_;
      auto visible = answer_;
      visible.rows.assign(rows.begin() + first,
                          rows.begin() + std::min(rows.size(), first + room_));
      for (std::size_t i = 0; auto& line : topTable(visible).lines()) {
        const auto look = i == 0                      ? Look::kBold
                          : first + i - 1 == selected ? Look::kReversed
                                                      : Look::kPlain;
        shown.push_back({std::move(line), look});
        ++i;
      }
    }
    shown.resize(room_ + kFixedLines - 1);
    shown.push_back({typing_   ? "filter: " + printable(filter_) + "_"
                     : opened_ ? "Esc back  arrows scroll  t time  p pause  q quit"
                               : "Enter open  / filter  s sort  b by  t time  p pause  q quit",
                     Look::kReversed});
    return shown;
  }

  std::string settings() const {
    const auto since = parameters_.get("since");
    return fmt::format("{} time{}{}{}{}",
                       parameters_.get("time").value_or(answer_.by == "engine" ? "cpu" : "wall"),
                       since ? " since " + *since : "",
                       opened_ ? "" : ", sorted by " + parameters_.get("sort").value_or("self"),
                       filter_.empty() || opened_ ? "" : ", filtered by " + quote(filter_),
                       paused_ ? ", paused" : "");
  }

  void cycle(const char* name, const std::vector<std::string_view>& values) {
    // No key leads to a label, so the first choice follows it.
    const bool byLabel = absl::StartsWithIgnoreCase(parameters_.get(name).value_or(""), "label:");
    const auto next = byLabel ? 0 : parameters_.choice(name, values).value_or(0) + 1;
    parameters_.remove(name);
    parameters_.add(name, std::string(values[next % values.size()]));
    selected_.reset();
    changed_ = true;
  }

  void moveBy(std::ptrdiff_t lines) {
    if (opened_) {
      scroll_ = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(scroll_) + lines, 0);
    } else if (const auto rows = filteredRows(); !rows.empty()) {
      selected_ = rows[std::clamp<std::ptrdiff_t>(
          static_cast<std::ptrdiff_t>(selectedIn(rows)) + lines, 0, std::ssize(rows) - 1)];
    }
  }

  void openSelected() {
    const auto rows = filteredRows();
    if (answer_.by != "function" && answer_.by != "line") {
      status_ = "only a function can be opened: press b until the rows are functions";
    } else if (!opened_ && !rows.empty()) {
      opened_ = rows[selectedIn(rows)];
      headline_ = opened_->name;
      page_.clear();
      scroll_ = 0;
      changed_ = true;
    }
  }

  void type(int key) {
    if (key == kErase) {
      const auto start =
          std::find_if(filter_.rbegin(), filter_.rend(), [](char c) { return (c & 0xc0) != 0x80; });
      filter_.resize(start == filter_.rend() ? 0 : filter_.rend() - start - 1);
    } else if (key == kBack) {
      filter_.clear();
    } else if (key >= ' ' && key < kUp) {
      filter_ += static_cast<char>(key);
    }
    typing_ = key != kEnter && key != kBack;
  }

  void press(int key) {
    const auto page = static_cast<std::ptrdiff_t>(room_);
    if (typing_) {
      type(key);
      return;
    }
    switch (key) {
      case 'q':
        quit_ = true;
        return;
      case kUp:
      case 'k':
        return moveBy(-1);
      case kDown:
      case 'j':
        return moveBy(1);
      case kPageUp:
        return moveBy(-page);
      case kPageDown:
        return moveBy(page);
      case kEnter:
        return openSelected();
      case kBack:
        filter_.resize(opened_ ? filter_.size() : 0);
        opened_.reset();
        changed_ = true;
        return;
      case '/':
        typing_ = !opened_;
        changed_ = typing_ && !paused_;
        return;
      case 's':
        return cycle("sort", {"self", "total"});
      case 'b':
        return cycle("by", {"function", "line", "opcode", "file", "class", "engine", "host",
                            "route", "service"});
      case 't':
        return cycle("time", {"wall", "cpu", "blocked", "runnable"});
      case 'p':
        paused_ = !paused_;
        return;
      default:
        return;
    }
  }

  Parameters parameters_;
  TopAnswer answer_;
  std::string status_;
  std::string filter_;
  std::optional<TopRow> selected_;
  std::size_t room_ = 1;  // for rows

  std::optional<TopRow> opened_;
  std::string headline_;
  std::vector<std::string> page_;
  std::size_t scroll_ = 0;

  bool typing_ = false;
  bool paused_ = false;
  bool changed_ = false;
  bool quit_ = false;
};

}  // namespace

int runLiveTop(const Parameters& parameters) {
  if (parameters.has("json")) {
    throw UsageError("--live is for people and --json for programs: give one");
  }
  LiveTop(parameters).run();
  return 0;
}

}  // namespace hotframe
