#include "daemon/cli/queries/served_file.h"

#include <sys/stat.h>

#include "daemon/cli/ask.h"

namespace hotframe {

ServedFile::ServedFile(const Parameters& options)
    : options_(options), stamp_(stamp()), version_(read(stamp_)) {}

std::optional<ServedFile::Stamp> ServedFile::stamp() const {
  const auto path = options_.get("input").value_or("");
  struct stat status {};
  if (path == "-" || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return Stamp{static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
               status.st_mtim.tv_nsec};
}

ServedFile::Version ServedFile::read(const std::optional<Stamp>& stamp) const {
  return {openInput(options_), stamp ? Second(std::chrono::seconds((*stamp)[2])) : Second::max()};
}

void ServedFile::renew() {
  const std::lock_guard alone(renewing_);
  const auto now = stamp();
  if (!now || now == stamp_) {
    return;
  }
  Version version;
  std::string failure;
  try {
    version = read(now);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  stamp_ = version.source ? now : std::nullopt;
  const std::lock_guard lock(mutex_);
  std::swap(version_, version);
  failure_ = std::move(failure);
}

ServedFile::Version ServedFile::current() const {
  const std::lock_guard lock(mutex_);
  if (!version_.source) {
    throw std::runtime_error(failure_);
  }
  return version_;
}

}  // namespace hotframe
