#include "daemon/cli/doctor/processes.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "daemon/cli/doctor/socket_access.h"
#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

namespace fs = std::filesystem;

// How far a process has got, in order.
enum class Stage { kHidden, kNotLoaded, kLoaded, kSampling, kConnected };

// Empty if the process has gone or is not ours to read.
std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

std::vector<fs::path> entries(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> found;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    found.push_back(*entry);
  }
  return found;
}

Stage stageOf(const fs::path& process) {
  const auto isTicker = [](const fs::path& task) {
    return contents(task / "comm") == "hotframe-tick\n";
  };
  if (std::ranges::any_of(entries(process / "task"), isTicker)) {
    return Stage::kSampling;
  }
  const std::string maps = contents(process / "maps");
  if (maps.empty()) {
    return Stage::kHidden;
  }
  return maps.find("/hotframe.so") != std::string::npos ? Stage::kLoaded : Stage::kNotLoaded;
}

// The pool's title for an FPM worker, the program's name for other PHP, and else empty.
std::string titleOf(const fs::path& process) {
  std::string command = contents(process / "cmdline");
  command = command.substr(0, command.find('\0'));
  if (command.starts_with("php-fpm: ")) {
    return command.starts_with("php-fpm: pool ") ? command.substr(0, command.find("  ")) : "";
  }
  std::string name = contents(process / "comm");
  name = name.substr(0, name.find('\n'));
  const bool apache = (name.starts_with("apache") || name == "httpd") &&
                      contents(process / "maps").find("/libphp") != std::string::npos;
  return !command.empty() && (name.starts_with("php") || apache) ? name : "";
}

Credentials credentialsOf(const fs::path& process) {
  Credentials who;
  std::istringstream status(contents(process / "status"));
  for (std::string line; std::getline(status, line);) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    // Of the four ids in a line, the last is the one used for files.
    const std::vector<unsigned> ids{std::istream_iterator<unsigned>(fields), {}};
    if (name == "Uid:" && !ids.empty()) {
      who.user = ids.back();
    } else if (name == "Gid:" && !ids.empty()) {
      who.groups.insert(ids.back());
    } else if (name == "Groups:") {
      who.groups.insert(ids.begin(), ids.end());
    }
  }
  return who;
}

void explain(Stage stage, const fs::path& process, const std::string& socket, Findings findings) {
  switch (stage) {
    case Stage::kHidden:
      findings.note("it is not sampling, and its details are hidden from this user",
                    "run hotframe doctor as root");
      break;
    case Stage::kNotLoaded:
      findings.problem("the extension is not loaded", std::string(kHowToLoad) + ", and restart it");
      break;
    case Stage::kLoaded:
      findings.problem(
          "the extension is loaded but not sampling: PERF_INTERVAL is unset, no request has come "
          "yet, or PHP's error log names a bad setting, a tight limit or a build for another PHP",
          std::string(kHowToSwitchOn) + ", and restart it");
      break;
    case Stage::kSampling: {
      // Only its own user and root may look into a process's mount namespace.
      const fs::path root = process / "root";
      if (examineSocketAccess(::access(root.c_str(), F_OK) == 0 ? root : "", socket,
                              credentialsOf(process), findings)) {
        findings.problem("it is sampling, but not connected to the daemon",
                         fmt::format("check that its PERF_SOCKET is {}; an idle worker connects "
                                     "again at its next request",
                                     socket));
      }
      break;
    }
    case Stage::kConnected:
      findings.fine("it is sampling and connected");
      break;
  }
}

}  // namespace

std::size_t examineProcesses(std::optional<pid_t> only, const std::set<pid_t>& connected,
                             const std::string& agentSocket, DoctorAnswer& answer) {
  // Workers start sampling at their first request, so a pool is judged by its furthest.
  struct Group {
    std::size_t size = 0;
    std::pair<Stage, fs::path> furthest;
  };
  std::map<std::string, Group> groups;
  for (const fs::path& process : entries("/proc")) {
    const pid_t pid = std::atoi(process.filename().c_str());
    const std::string title = pid > 0 && only.value_or(pid) == pid ? titleOf(process) : "";
    if (!title.empty()) {
      const bool server = title.starts_with("php-fpm: ") || !title.starts_with("php");
      Group& group = groups[server ? title : fmt::format("{} {}", title, pid)];
      ++group.size;
      const Stage stage = connected.contains(pid) ? Stage::kConnected : stageOf(process);
      group.furthest = std::max(group.furthest, {stage, process});
    }
  }
  for (const auto& [title, group] : groups) {
    const auto subject =
        group.size == 1 ? title : fmt::format("{} ({})", title, counted(group.size, "process"));
    explain(group.furthest.first, group.furthest.second, agentSocket, {answer, subject});
  }
  return groups.size();
}

}  // namespace hotframe
