#include "daemon/cli/recording/agent_setup.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>

#include "daemon/os/file_descriptor.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

namespace fs = std::filesystem;

// A socket's path is short, and PHP splits its list of folders at colons.
fs::path makeFolder() {
  const char* variable = std::getenv("TMPDIR");
  const std::string parent = variable != nullptr ? variable : "";
  const bool usable =
      parent.starts_with('/') && parent.size() < 80 && parent.find(':') == std::string::npos;
  auto name = (usable ? parent : "/tmp") + "/hotframe-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throwErrno(fmt::format("cannot create {} (set TMPDIR to another folder)", quote(name)));
  }
  return name;
}

std::string iniString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    quoted.append(c == '"' || c == '\\' || c == '$' ? "\\" : "").push_back(c);
  }
  return quoted + '"';
}

// An empty entry stands for PHP's built-in folder, but an empty list means no folder at all.
std::string withScanFolder(const char* list, const std::string& folder) {
  if (list == nullptr) {
    return ":" + folder;
  }
  return *list == '\0' ? folder : list + (":" + folder);
}

}  // namespace

fs::path findExtension(const std::optional<std::string>& given) {
  const auto bin = fs::read_symlink("/proc/self/exe").parent_path();
  const auto installed = (bin / HOTFRAME_INSTALLED_EXTENSION).lexically_normal();
  const auto built = bin.parent_path() / "lib/hotframe.so";
  const auto path = given ? fs::path(*given) : fs::exists(built) ? built : installed;
  if (!fs::is_regular_file(path)) {
    throw std::runtime_error(fmt::format("the PHP extension is not at {}: name it with --extension",
                                         quote(path.c_str())));
  }
  return fs::absolute(path);
}

// The modes let in children that change to another user.
AgentSetup::AgentSetup() : folder_(makeFolder()) {
  if (::chmod(folder_.c_str(), 0755) != 0) {
    throwErrno("cannot change the mode of " + quote(folder_.c_str()));
  }
  ::setenv("PERF_SOCKET", socket().c_str(), 1);
}

void AgentSetup::loadExtension(const fs::path& extension,
                               std::chrono::microseconds interval) const {
  const auto ini = folder_ / "hotframe.ini";
  if (!(std::ofstream(ini) << "extension=" << iniString(extension.string()) << std::endl) ||
      ::chmod(ini.c_str(), 0644) != 0) {
    throwErrno("cannot write " + quote(ini.c_str()));
  }
  ::setenv("PHP_INI_SCAN_DIR", withScanFolder(std::getenv("PHP_INI_SCAN_DIR"), folder_).c_str(), 1);
  ::setenv("PERF_INTERVAL", std::to_string(interval.count()).c_str(), 1);
  ::setenv("PERF_BUDGET", "off", /*replace=*/0);
}

AgentSetup::~AgentSetup() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace hotframe
