// The file that "hotframe web -i" shows. It may be recorded again while the page is open.
#pragma once

#include <memory>
#include <mutex>

#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

// Any thread may call it.
class ServedFile {
 public:
  struct Version {
    std::shared_ptr<const Source> source;
    Second written = Second::max();  // unknown for a pipe
  };

  // Takes the command's options. Throws if the file is no good.
  explicit ServedFile(const Parameters& options);

  // Reads the file again if it has changed.
  void renew();
  // Throws if the last renewal could not read it.
  Version current() const;

 private:
  // Its inode, its size, and when it was written, in seconds and nanoseconds.
  using Stamp = std::array<std::int64_t, 4>;

  // None for a pipe, or for a file that is gone.
  std::optional<Stamp> stamp() const;
  Version read(const std::optional<Stamp>& stamp) const;

  const Parameters& options_;
  std::mutex renewing_;
  std::optional<Stamp> stamp_;
  mutable std::mutex mutex_;
  Version version_;
  std::string failure_;
};

}  // namespace hotframe
