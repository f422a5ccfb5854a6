#include "daemon/cli/recording/php_watch.h"

#include <filesystem>
#include <fstream>

namespace hotframe {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> readList(const fs::path& file, char separator) {
  std::vector<std::string> list;
  std::ifstream stream(file);
  for (std::string item; std::getline(stream, item, separator);) {
    list.push_back(item);
  }
  return list;
}

// php, php8.2, php-fpm8.2 and php-cgi, but not phpunit.
bool isPhp(const std::string& program) {
  const auto name = fs::path(program).filename().string();
  const auto stem = name.substr(0, name.find_first_of("0123456789"));
  return stem == "php" || stem == "php-fpm" || stem == "php-cgi";
}

// PHP's own options end at the script's name. Short ones may be joined, as in -nr.
bool skipsIniFiles(const std::vector<std::string>& arguments) {
  for (std::size_t i = 1; i < arguments.size() && arguments[i].starts_with('-'); ++i) {
    const auto& word = arguments[i];
    if (word.starts_with("--")) {
      if (word == "--" || word == "--no-php-ini") {
        return word != "--";
      }
      continue;
    }
    const auto takesValue = word.find_first_of("cdfrtyzBEFRS");
    if (word.find('n') < takesValue) {
      return true;
    }
    i += takesValue == word.size() - 1 ? 1 : 0;
  }
  return false;
}

}  // namespace

void PhpWatch::lookAtTree(pid_t root) {
  for (std::vector<std::string> pids{std::to_string(root)}; !pids.empty();) {
    const auto process = fs::path("/proc") / pids.back();
    pids.pop_back();
    lookAtArguments(readList(process / "cmdline", '\0'));
    std::error_code gone;
    for (fs::directory_iterator task(process / "task", gone); !gone && task != end(task);
         task.increment(gone)) {
      const auto children = readList(task->path() / "children", ' ');
      pids.insert(pids.end(), children.begin(), children.end());
    }
  }
}

void PhpWatch::lookAtArguments(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && isPhp(arguments.front())) {
    sawPhp_ = true;
    sawNoIni_ = sawNoIni_ || skipsIniFiles(arguments);
  }
}

std::string PhpWatch::explainSilence() const {
  if (sawNoIni_) {
    return "\"php -n\" reads no ini files, so it did not load the extension: leave out -n, or add "
           "\"-d extension=\" and the path of hotframe.so";
  }
  if (sawPhp_) {
    return "PHP started but never connected: it ran no script, could not load the extension, or "
           "was started without PHP_INI_SCAN_DIR and PERF_SOCKET, as by sudo or \"env -i\"";
  }
  return "no PHP process was seen among the command's: PHP that was already running, or that runs "
         "in a container, needs hotframed";
}

}  // namespace hotframe
