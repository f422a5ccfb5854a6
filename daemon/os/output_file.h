// A file that takes the place of an earlier one only once it is complete.
#pragma once

#include <string>
#include <string_view>

#include "daemon/os/file_descriptor.h"

namespace hotframe {

class OutputFile {
 public:
  // Throws at once if the path cannot be written. A device or pipe is written directly.
  explicit OutputFile(std::string path);
  // Without a commit, leaves nothing behind.
  ~OutputFile();

  // In a regular file, a write that fails leaves none of its bytes.
  void write(std::string_view bytes);
  void commit();

  bool replacesFile() const { return replacesFile_; }

 private:
  [[noreturn]] void fail() const;
  std::string ownPath() const;

  std::string path_;
  std::string target_;  // the path, with links resolved
  std::string temporary_;
  FileDescriptor fd_;
  off_t size_ = 0;
  bool replacesFile_ = false;
  bool isNameless_ = false;
};

}  // namespace hotframe
