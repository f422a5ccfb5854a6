// Bytes to gzip, and a file that may be gzipped to bytes.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "daemon/formats/byte_sink.h"
#include "daemon/os/file_descriptor.h"

struct z_stream_s;

namespace hotframe {

class GzipWriter {
 public:
  explicit GzipWriter(ByteSink sink);
  ~GzipWriter();

  void write(std::string_view bytes, bool isLast);

 private:
  ByteSink sink_;
  std::unique_ptr<z_stream_s> stream_;
};

std::string gzip(std::string_view bytes);

// Throws if the file cannot be read, is damaged, or gives more than `limit` bytes.
std::string readUnzipped(FileDescriptor file, std::size_t limit);

}  // namespace hotframe
