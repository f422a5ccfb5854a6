#include "daemon/query/code/source_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "daemon/os/file_descriptor.h"
#include "daemon/text/errors.h"
#include "daemon/text/escape.h"
#include "daemon/text/reader.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

namespace fs = std::filesystem;

constexpr off_t kLargestSource = 16 << 20;

struct SourceText {
  std::string text;
  Second changed;
};

// Nobody named the place, so a sample must not get a key or a password shown.
bool looksLikeSource(const fs::path& path, std::string_view text) {
  const std::array kEndings{".php", ".twig", ".phtml", ".js", ".mjs", ".cjs", ".ts", ".java",
                            ".go",  ".py",   ".c",     ".cc", ".cpp", ".h",   ".rs"};
  return std::count(kEndings.begin(), kEndings.end(), path.extension()) > 0 ||
         text.substr(0, 200).find("<?php") != std::string_view::npos;
}

bool isInsideFolder(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

// The text of a regular file whose real path is inside the root, or that looks like source if there
// is no root. O_PATH opens no device or FIFO, and the checks are made on what was opened, so that
// the path cannot be switched after them.
std::optional<SourceText> readSource(const fs::path& path, const std::optional<fs::path>& root) {
  const FileDescriptor handle(::open(path.c_str(), O_PATH | O_CLOEXEC));
  const auto link = fmt::format("/proc/self/fd/{}", handle.get());
  std::error_code error;
  const auto real = fs::read_symlink(link, error);
  struct stat status {};
  if (error || ::fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size > kLargestSource || (root && !isInsideFolder(real, *root))) {
    return std::nullopt;
  }
  std::ifstream file(link, std::ios::binary);
  std::string text(status.st_size, '\0');
  text.resize(file.read(text.data(), status.st_size).gcount());
  if (text.empty() || (!root && !looksLikeSource(real, text))) {
    return std::nullopt;
  }
  return SourceText{std::move(text), Second(std::chrono::seconds(status.st_mtime))};
}

// False if the text plainly does not declare it. Scripts and closures have no name to look for.
bool mayDeclare(std::string_view text, const FunctionRow& function) {
  const std::string_view name = function.name;
  return name == function.file || name.ends_with('}') ||
         text.find(name.substr(name.find_last_of(":\\") + 1)) != std::string_view::npos;
}

std::optional<SourceText> findSource(const FunctionRow& function,
                                     const std::optional<fs::path>& root) {
  const auto& file = function.file;
  // Such as phar://tool.phar/src/Work.php.
  const bool isInStream = file.find("://") != std::string::npos;
  if (!isInStream && !(root && file.starts_with('/'))) {
    return readSource(root.value_or(".") / file, root);
  }
  // The path may be that of an archive or another checkout: drop its leading folders until the rest
  // is here. The application that holds an archive may have a file of the same name.
  for (auto slash = file.find('/'); slash != std::string::npos; slash = file.find('/', slash + 1)) {
    auto found = readSource(root.value_or(".").native() + file.substr(slash), root);
    if (found && (!isInStream || mayDeclare(found->text, function))) {
      return found;
    }
  }
  return std::nullopt;
}

const char* adviseRoot() { return forReader("point --source-root at", "serve this page from"); }

// PHP ends a line at LF, CR LF or a lone CR.
std::vector<std::string_view> linesOfSource(std::string_view text, std::size_t most) {
  text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  std::vector<std::string_view> lines;
  while (!text.empty() && lines.size() < most) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

}  // namespace

void addSource(LinesAnswer& answer, const std::optional<std::string>& sourceRoot, Second recorded) {
  constexpr std::size_t kAround = 3;
  constexpr std::size_t kLongestLine = 1000;
  std::error_code error;
  const auto root = sourceRoot ? std::optional(fs::canonical(*sourceRoot, error)) : std::nullopt;
  if (root && !fs::is_directory(*root, error)) {
    throw UsageError(fmt::format("--source-root: {} is not a folder", quote(*sourceRoot)));
  }
  if (answer.rows.empty()) {
    return;
  }
  const auto& file = answer.function.file;
  // A site that is deployed in place has its folder for a release.
  auto found = !root && answer.release.starts_with('/')
                   ? readSource(fs::path(answer.release) / file, std::nullopt)
                   : std::nullopt;
  found = found ? found : findSource(answer.function, root);
  if (!found) {
    answer.sourceNote = fmt::format("no source for {} {}: {} a checkout", quote(file),
                                    root ? "in " + quote(root->native()) : "here", adviseRoot());
    return;
  }
  std::map<std::uint32_t, LineRow> rows;
  for (const auto& row : answer.rows) {
    rows.emplace(row.line, row);
  }
  const auto lines =
      linesOfSource(found->text, std::max(rows.rbegin()->first, answer.function.line) + kAround);
  // PHP puts a file's closing return on the empty line after its last line break.
  if (rows.rbegin()->first > lines.size() + 1) {
    answer.sourceNote = fmt::format("{} here has no line {}: {} a checkout of the release that ran",
                                    quote(file), rows.rbegin()->first, adviseRoot());
    return;
  }
  if (found->changed > recorded) {
    answer.sourceNote =
        quote(file) +
        " was changed after this profile was made, so the times may stand beside the wrong lines";
  }
  const auto show = [&](std::size_t from, std::size_t to) {
    for (auto line = std::max<std::size_t>(from, 1); line <= std::min(to, lines.size()); ++line) {
      auto& row = rows[static_cast<std::uint32_t>(line)];
      row.line = static_cast<std::uint32_t>(line);
      row.source = cutText(lines[line - 1], kLongestLine);
    }
  };
  // Of a long function, only its head and what is near a line with samples.
  constexpr std::size_t kLongestGap = 20;
  const std::size_t first = answer.function.line;
  auto shownTo = std::max<std::size_t>(first, 1);
  show(first, first);
  for (const auto& row : answer.rows) {
    show(row.line <= shownTo + kLongestGap ? shownTo : row.line - kAround, row.line);
    show(row.line, row.line == 0 ? 0 : row.line + kAround);
    shownTo = std::max<std::size_t>(shownTo, row.line);
  }
  answer.rows.clear();
  for (auto& [line, row] : rows) {
    answer.rows.push_back(std::move(row));
  }
}

}  // namespace hotframe
