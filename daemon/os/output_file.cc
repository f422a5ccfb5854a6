#include "daemon/os/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "daemon/text/escape.h"

namespace hotframe {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat earlier {};
  const bool exists = ::stat(path_.c_str(), &earlier) == 0;
  replacesFile_ = exists && S_ISREG(earlier.st_mode);
  if (replacesFile_ ? ::access(path_.c_str(), W_OK) != 0 : !exists && errno != ENOENT) {
    fail();
  }
  if (path_.empty() || (exists && !replacesFile_)) {
    fd_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    const auto target = std::filesystem::weakly_canonical(path_);
    target_ = target;
    temporary_ = target.parent_path() / fmt::format(".hotframe-{:08x}", std::random_device{}());
    const mode_t mode = replacesFile_ ? earlier.st_mode & 0666 : 0666;
    constexpr int kFlags = O_WRONLY | O_APPEND | O_CLOEXEC;
    // A file without a name goes with a process that is killed. Not every file system has those.
    const auto folder = std::filesystem::absolute(target).parent_path();
    fd_ = FileDescriptor(::open(folder.c_str(), kFlags | O_TMPFILE, mode));
    isNameless_ = fd_ && ::access(ownPath().c_str(), F_OK) == 0;
    if (!isNameless_) {
      fd_ = FileDescriptor(::open(temporary_.c_str(), kFlags | O_CREAT | O_EXCL, mode));
    }
  }
  if (!fd_) {
    fail();
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

void OutputFile::write(std::string_view bytes) {
  for (auto rest = bytes; !rest.empty();) {
    const auto written = ::write(fd_.get(), rest.data(), rest.size());
    if (written < 0) {
      const int cause = errno;
      std::ignore = ::ftruncate(fd_.get(), size_);
      errno = cause;
      fail();
    }
    rest.remove_prefix(written);
  }
  size_ += std::ssize(bytes);
}

std::string OutputFile::ownPath() const { return fmt::format("/proc/self/fd/{}", fd_.get()); }

void OutputFile::commit() {
  if (std::exchange(isNameless_, false) &&
      ::linkat(AT_FDCWD, ownPath().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  if (!temporary_.empty() &&
      (::fsync(fd_.get()) != 0 || ::rename(temporary_.c_str(), target_.c_str()) != 0)) {
    fail();
  }
  temporary_.clear();
}

void OutputFile::fail() const { throwErrno("cannot write " + quote(path_)); }

}  // namespace hotframe
